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
mod writes;

use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;

pub use self::edits::{edited, pattern_matches};
pub use self::options::OptionChange;
pub use self::reaching::{Assignment, Shape};
pub use self::value::{Origin, Piece, PieceKind, Value};
pub use self::writes::{Write, Written, writes_of};

/// What a unit works out about itself when first asked.
#[derive(Default)]
pub(super) struct Tables {
    writes: OnceLock<writes::Writes>,
    option_changes: OnceLock<Vec<OptionChange>>,
    reach: OnceLock<Vec<[AtomicU8; guards::LEVELS]>>,
}
