//! What holds when a command runs: which shells get there, with which options and values.

mod edits;
mod evaluate;
mod guards;
mod options;
mod output;
mod reaching;
mod telltales;
mod truth;
mod value;
mod variables;
mod writes;

pub(super) use self::guards::Memo;
pub(super) use self::variables::Variables;

pub use self::edits::{edited, pattern_matches};
pub use self::options::OptionChange;
pub use self::reaching::{Assignment, Shape};
pub use self::value::{Origin, Piece, PieceKind, Value};
pub use self::writes::{Write, Written, writes_of};
