//! Dialects, the shells that implement them, targets, and the tables of who has what.
//!
//! Other folders ask these tables, and name no shell. Tests replay the tables in the real shells.

mod builtins;
mod changes;
mod dialect;
mod features;
mod identity;
mod machines;
mod names;
mod options;
mod platforms;
mod releases;
mod shell;
mod systems;
mod target;
#[cfg(test)]
pub mod tests;
pub mod utilities;
mod variables;
mod volatile;

pub use builtins::*;
pub use changes::{Installed, Mismatch, Use};
pub use dialect::Dialect;
pub use features::Feature;
pub use identity::{Identity, identity, may_ask_for_shell, tells_version};
pub use machines::home_of_program;
pub use names::*;
pub use options::*;
pub use platforms::{Platform, is_telling_package, packages_with};
pub use releases::{Program, version_in};
pub use shell::{Shell, Shells};
pub use systems::{System, kernel_of};
pub use target::{Placement, Target, Targets, Userland};
pub use variables::*;
pub use volatile::{Volatile, is_called_by_shell, is_unrepeatable, volatile};
