//! Drills in an audit: the commands to run, and the findings that their results confirm.

mod commands;
mod join;
mod results;

pub use self::commands::{Launcher, typed};
pub use self::join::join;
pub use self::results::{Confirmed, Outcome, Results};
