//! Dropping the findings that a comment ignores, or that a baseline records.

mod baseline;
mod filter;
mod ignores;

pub use baseline::Baseline;
pub use filter::Filter;
