//! Models of outside commands: the wrappers around a program, its arguments, and tmux.

pub mod arguments;
pub mod launch;
pub mod tmux;
