//! Dropping the findings that a comment ignores, or that a baseline records.

mod baseline;
mod ignores;

pub use baseline::Baseline;
pub use ignores::Ignores;

/// The one rule whose findings only a probe can make, so that `--no-run` says nothing about them.
const OBSERVED_DIFFERENCE: &str = "observed-difference";
