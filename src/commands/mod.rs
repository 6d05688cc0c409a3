//! One module per command, each with its `Args` and a `run`.

pub mod audit;
pub mod chain;
pub mod check;
pub mod compare;
pub mod completions;
pub mod drill;
pub mod explain;
pub mod man;

/// The exit status, which is the same in every format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// Nothing to report but notes.
    Clean = 0,
    /// Errors or warnings, shells that differ, or processes that a drill left behind.
    Findings = 1,
    /// shdrift could not do the job.
    Failure = 2,
}
