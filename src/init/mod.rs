//! The `shdrift.toml` that a project's own files suggest.

mod plan;
mod render;

pub use self::plan::Plan;
