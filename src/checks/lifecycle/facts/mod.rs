//! What the lifecycle rules share: the tmux calls, kills, jobs and traps of a script.

pub mod comparisons;
pub mod containers;
pub mod dispatch;
pub mod jobs;
pub mod kills;
pub mod panes;
pub mod ports;
pub mod releases;
pub mod sight;
pub mod status;
pub mod tmux;
pub mod traps;
pub mod unused;
pub mod wording;
pub mod workloads;
