//! The parser's and the readers' own source files, so that fuzzing builds no more than it needs.

#[path = "../src/base"]
pub mod base {
    pub mod directive;
    pub mod files;
    pub mod finding;
    pub mod origin;
    pub mod recording;
    pub mod rule;
    pub mod settings;
    pub mod source;
    pub mod source_map;
    pub mod spelling;
}
#[path = "../src/discover/mod.rs"]
pub mod discover;
#[path = "../src/discover/hosts/soundness.rs"]
pub mod host_soundness;
#[path = "../src/base/files/memory.rs"]
pub mod memory;
#[path = "../src/syntax/soundness.rs"]
pub mod soundness;
#[path = "../src/syntax/mod.rs"]
pub mod syntax;
#[path = "../src/targets/mod.rs"]
pub mod targets;

// For `memory`, which the product compiles only into its tests.
use crate::base::files::{Entry, EntryKind, Files, Metadata};
