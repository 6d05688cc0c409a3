//! `shdrift explain`: one rule's page, or the list of rules.

use anyhow::{Context, Result};

use super::Exit;
use crate::base::rule::Rule;
use crate::base::spelling;
use crate::report::{self, page};

const EXAMPLES: &str = "\
Examples:
  shdrift explain               List the rules
  shdrift explain zsh-modifier  Read one rule's page";

/// Show one rule's page, or the list of rules
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The rule's name, as a finding shows it
    rule: Option<String>,
}

pub fn run(args: Args) -> Result<Exit> {
    let text = match &args.rule {
        Some(name) => page::rule(rule_named(name)?, report::terminal_width().min(100)),
        None => page::index(),
    };
    report::print(&text)?;
    Ok(Exit::Clean)
}

fn rule_named(name: &str) -> Result<Rule> {
    let names = Rule::all().map(|rule| rule.name);
    Rule::named(name).with_context(|| spelling::unknown("rule", name, names))
}
