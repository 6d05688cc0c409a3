//! `shdrift man`: one man page for all commands, made from their help.

use std::io;

use anyhow::Result;
use bstr::ByteSlice;
use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::Exit;
use super::arguments::Cli;
use crate::report;

const EXAMPLES: &str = "\
Examples:
  shdrift man | man -l -                          Read it
  shdrift man >~/.local/share/man/man1/shdrift.1  Install it";

/// Print the man page
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(_: Args) -> Result<Exit> {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    let mut page = Vec::new();
    let man = Man::new(program.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    examples(&program, &mut page)?;
    for command in program.get_subcommands().filter(|command| !command.is_hide_set()) {
        let heading = format!("SHDRIFT {}", command.get_name().to_uppercase());
        Roff::new().control("SH", [heading.as_str()]).to_writer(&mut page)?;
        page.extend(sections(command)?.replace("\n.SH ", "\n.SS "));
    }
    report::print_bytes(&page)?;
    Ok(Exit::Clean)
}

fn sections(command: &Command) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    let man = Man::new(command.clone());
    man.render_synopsis_section(&mut text)?;
    man.render_description_section(&mut text)?;
    man.render_options_section(&mut text)?;
    examples(command, &mut text)?;
    Ok(text)
}

/// clap_mangen would run the aligned lines together into a paragraph.
fn examples(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let Some(help) = command.get_after_help().map(ToString::to_string) else { return Ok(()) };
    let mut roff = Roff::new();
    roff.control("SH", ["EXAMPLES"]).control("nf", []);
    for line in help.lines().filter(|&line| line != "Examples:") {
        roff.text([roman(line.trim_start())]);
    }
    roff.control("fi", []).to_writer(page)
}
