//! `shdrift explain`: one rule's page, or the list of rules.

use anyhow::{Context, Result};

use super::Exit;
use crate::report;
use crate::rule::Rule;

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
        Some(name) => {
            Rule::named(name).with_context(|| format!("unknown rule `{name}`"))?.page.to_owned()
        }
        None => Rule::all().iter().map(|rule| format!("{}\n", rule.name)).collect(),
    };
    report::print(&text)?;
    Ok(Exit::Clean)
}
