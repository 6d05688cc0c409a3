//! shdrift finds shell code that behaves differently under the shell that really runs it.

mod finding;
mod rule;
mod shell;
mod source;

fn main() {}
