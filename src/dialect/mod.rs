//! Which shell has which builtin and which special variable.
//!
//! Tests replay these tables in the real shells.

mod builtins;
#[cfg(test)]
mod tests;
mod variables;

pub use builtins::*;
pub use variables::*;
