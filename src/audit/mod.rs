//! What `audit` adds to a check: launchers in other languages, history, and an order of harm.

pub mod harm;
pub mod history;
pub mod launchers;
pub mod report;
