//! What the lifecycle rules share: what a command runs, where a value comes from, and the tmux
//! calls, kills, jobs and traps of a script.

pub mod control;
pub mod dispatch;
pub mod jobs;
pub mod kills;
pub mod panes;
pub mod reach;
pub mod releases;
pub mod status;
pub mod tmux;
pub mod trace;
pub mod traps;
pub mod walk;
pub mod wording;
