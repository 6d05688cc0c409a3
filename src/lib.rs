//! shdrift finds shell code that behaves differently under the shell that really runs it.
//!
//! This library is no public API: it is there for the `shdrift` program, and
//! any release may change it. `docs/architecture.md` describes the folders and their order.

mod audit;
mod base;
mod chain;
mod checks;
mod cli;
mod discover;
mod drill;
mod fix;
mod init;
mod pipeline;
mod prove;
mod report;
mod sandbox;
mod semantic;
mod server;
mod suppress;
mod syntax;
mod targets;

pub use cli::main;
