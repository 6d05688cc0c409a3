//! The report of a drill: a verdict, the processes around each fault, a table, and advice.

mod advice;
mod html;
mod markdown;
mod outline;
mod terminal;
mod tree;

pub use self::html::html;
pub use self::markdown::markdown;
pub use self::terminal::{failure, pretty, title};
