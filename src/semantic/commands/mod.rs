//! Models of outside commands: the wrappers around a program, and tmux.

pub mod launch;
pub mod tmux;
