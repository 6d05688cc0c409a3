//! The parser's own source files, so that fuzzing builds no more than it needs.

#[path = "../src/base"]
pub mod base {
    pub mod source;
    pub mod source_map;
}
#[path = "../src/syntax/soundness.rs"]
pub mod soundness;
#[path = "../src/syntax/mod.rs"]
pub mod syntax;
#[path = "../src/targets/mod.rs"]
pub mod targets;
