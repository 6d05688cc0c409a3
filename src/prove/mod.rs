//! Runs suspect code under the real shells, and says whether they differ.

pub mod compare;
pub mod sandbox;
