//! A progress bar for long runs.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Draws on standard error, only when that is a terminal, and vanishes when dropped.
pub fn progress_bar(activity: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{bar:30}] {pos}/{len} {wide_msg}")
        .expect("the template is valid")
        .progress_chars("=> ");
    ProgressBar::new(steps as u64)
        .with_style(style)
        .with_prefix(activity)
        .with_finish(ProgressFinish::AndClear)
}
