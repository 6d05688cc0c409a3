//! What the utilities of each target accept and do.
//!
//! Apple's programs were run as built from its published sources, on Linux. Each "since macOS N"
//! was read in those sources, by comparing the tags of two releases.

mod behaviours;
mod command_line;
mod find;
mod options;
mod programs;
#[cfg(target_os = "linux")]
#[cfg(test)]
pub mod tests;

pub use behaviours::{Behaviour, GNU_TAR_OPTIONS};
pub use command_line::{CommandLine, Refusal, UNKNOWN, UNKNOWN_WORDS, is_known};
pub use find::primary;
pub use options::{Takes, Utility, utility};
pub use programs::{banner, is_gnu_alias, uneven_program};

use super::Targets;

const GNU: Targets = Targets::LINUX;
const APPLE: Targets = Targets::MACOS;
const BUSYBOX: Targets = Targets::ALPINE;
