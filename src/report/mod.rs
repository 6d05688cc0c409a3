//! One renderer for each format.

pub mod chain;
pub mod document;
pub mod drill;
mod excerpt;
#[cfg(test)]
pub mod fixture;
mod github;
pub mod json;
mod log_commands;
pub mod markdown;
pub mod outline;
mod output;
pub mod page;
pub mod pretty;
mod progress;
mod sarif;
mod short;
mod side_by_side;
pub mod step_summary;
pub mod style;
pub mod summary;
#[cfg(test)]
mod tests;
pub mod text;
pub mod uses;

use anyhow::Result;

pub use self::log_commands::disarmed;
pub use self::output::{
    complain, print, print_bytes, print_code, print_document, tell, terminal_width,
};
pub use self::progress::progress_bar;
pub use self::side_by_side::side_by_side;
pub use self::text::{counted, visible, visible_path};
use crate::pipeline::Report;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Pretty,
    Short,
    Json,
    Github,
    Sarif,
}

/// How much the formats for people show. The formats for programs always hold everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Brief,
    Full,
}

impl Report {
    pub fn print(&self, format: Format, detail: Detail) -> Result<()> {
        match format {
            Format::Pretty => print(&pretty::render(self, detail)),
            Format::Short => print(&short::render(self, detail)),
            Format::Json => json::print(self),
            Format::Github => github::print(self, detail),
            Format::Sarif => output::print_json(&sarif::log(self)),
        }
    }
}
