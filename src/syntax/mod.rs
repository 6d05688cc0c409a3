//! Bytes to a tree of commands and words.
//!
//! One grammar covers bash, zsh and sh together, because the point is to recognise code that
//! the running shell lacks. The dialect only settles the few spellings that two shells read
//! in different ways.

pub mod arithmetic;
mod command;
mod condition;
mod flags;
mod parser;
#[cfg(test)]
mod properties;
#[cfg(test)]
mod second_opinion;
mod semicolons;
mod slices;
#[cfg(test)]
mod soundness;
mod word;

use bumpalo::Bump;
pub use command::*;
pub use condition::*;
pub use flags::*;
pub use semicolons::split_at_semicolons;
use slices::{Few, Rare};
pub use word::*;

use crate::base::source::Span;
use crate::targets::Dialect;

/// How deeply commands and expansions may nest. It bounds every recursion over a tree.
pub const MAX_NESTING: usize = 200;

#[derive(Debug)]
pub struct Tree<'t> {
    pub body: List<'t>,
    pub comments: Vec<Span>,
    pub unparsed: Vec<Unparsed>,
    /// Where the script ends. What follows is an installer's payload.
    pub end: u32,
    /// About how many commands it has, nested ones too.
    pub commands: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Unparsed {
    pub span: Span,
    pub obstacle: Obstacle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Expected(&'static str),
    Unexpected,
    NestedTooDeeply,
}

/// Parses any bytes into the arena. What cannot be read is listed in [`Tree::unparsed`].
pub fn parse<'t>(text: &'t [u8], written_for: Option<Dialect>, arena: &'t Bump) -> Tree<'t> {
    let text = without_binary_tail(text);
    let dialect = written_for.unwrap_or(Dialect::Bash);
    let tree = parser::parse(text, dialect, written_for, arena);
    if tree.unparsed.is_empty() {
        return tree;
    }
    // A file's claim can be wrong: that is the very fault that we look for.
    let other_dialect = match dialect {
        Dialect::Bash | Dialect::Sh => Dialect::Zsh,
        Dialect::Zsh => Dialect::Bash,
    };
    let other = parser::parse(text, other_dialect, written_for, arena);
    if other.unparsed.len() < tree.unparsed.len() { other } else { tree }
}

fn without_binary_tail(text: &[u8]) -> &[u8] {
    let Some(nul) = memchr::memchr(0, text) else { return text };
    &text[..memchr::memrchr(b'\n', &text[..nul]).map_or(0, |feed| feed + 1)]
}
