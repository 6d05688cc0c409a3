//! Dialects, the shells that implement them, and the tables of which shell has what.
//!
//! Other folders ask these tables, and name no shell. Tests replay the tables in the real shells.

mod builtins;
mod dialect;
mod features;
mod identity;
mod names;
mod options;
mod releases;
mod shell;
mod systems;
#[cfg(test)]
pub mod tests;
mod variables;

pub use builtins::*;
pub use dialect::Dialect;
pub use features::Feature;
pub use identity::{Identity, identity, may_ask_for_shell, tells_version};
pub use names::*;
pub use options::*;
pub use releases::Program;
pub use shell::{Shell, Shells};
pub use systems::{System, kernel_of};
pub use variables::*;
