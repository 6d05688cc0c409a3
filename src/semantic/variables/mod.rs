//! Who writes and who reads each variable, and which writes reach a command.

mod arguments;
mod emptiness;
mod reaching;
mod reads;
mod table;
mod writes;

pub use self::reaching::{Assignment, Shape};
pub use self::reads::variables_in;
pub(super) use self::table::Variables;
pub use self::writes::{Write, Written, writes_of};
