//! Dropping the findings that a comment ignores, or that a baseline records.

mod baseline;
mod ignores;

pub use baseline::Baseline;
pub use ignores::Ignores;
