//! What a run found, and one renderer for each format.

mod output;
mod progress;
mod side_by_side;
pub mod style;
mod text;

pub use output::{complain, print, print_bytes, print_json, terminal_width};
pub use progress::progress_bar;
pub use side_by_side::side_by_side;
pub use text::{counted, visible, visible_path};
