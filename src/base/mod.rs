//! What every stage shares: source text, file access, settings, rules and findings.

pub mod directive;
pub mod disk;
pub mod files;
pub mod finding;
pub mod origin;
pub mod recording;
pub mod rule;
pub mod settings;
pub mod source;
pub mod source_map;
pub mod spelling;
