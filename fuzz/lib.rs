//! The parser's own source files, since shdrift has no library to link against.

#[path = "../src/shell.rs"]
pub mod shell;
#[path = "../src/syntax/soundness.rs"]
pub mod soundness;
#[path = "../src/source.rs"]
pub mod source;
#[path = "../src/syntax/mod.rs"]
pub mod syntax;
