//! Dropping the findings that a comment ignores, or that a baseline records.

mod baseline;
mod filter;
mod ignores;
mod moves;

pub use baseline::{Baseline, Unmatched};
pub use filter::{Filter, Hidden, statements_of};
