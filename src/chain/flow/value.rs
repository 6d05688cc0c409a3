//! Text that is partly known.

use compact_str::CompactString;

use crate::chain::{NodeId, UnitId};
use crate::source::Span;

/// Where the script spells something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    pub unit: UnitId,
    pub span: Span,
}

/// One of the things that a word may expand to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Value {
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub kind: PieceKind,
    /// The text or the path; for a variable, its name.
    pub text: CompactString,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    Text,
    /// A path that comes from where the script lies, not from anything that it says.
    Path,
    /// A pattern or brace list that the shell has expanded, so that the value is one of its matches.
    Glob,
    /// A variable that no script in sight sets to anything known.
    Variable,
    /// What this command prints.
    Output(UnitId, NodeId),
    /// What this command, such as `read`, takes from its input.
    Input(UnitId, NodeId),
    /// `$*`, or a whole array, joined into one string.
    Joined,
    Number,
    Unknown,
}

impl Piece {
    pub fn is_text(&self) -> bool {
        self.kind == PieceKind::Text
    }

    pub fn is_known(&self) -> bool {
        matches!(self.kind, PieceKind::Text | PieceKind::Path | PieceKind::Glob)
    }
}

impl Value {
    pub fn of(kind: PieceKind, text: &str, origin: Origin) -> Value {
        Value { pieces: vec![Piece { kind, text: text.into(), origin }] }
    }

    pub fn followed_by(&self, next: &Value) -> Value {
        Value { pieces: [&self.pieces[..], &next.pieces].concat() }
    }

    /// The whole text, if the script spells all of it.
    pub fn constant(&self) -> Option<String> {
        self.pieces.iter().all(Piece::is_text).then(|| self.with_unknowns_as(""))
    }

    /// The text, with `filler` for each piece that is not known.
    pub fn with_unknowns_as(&self, filler: &str) -> String {
        self.pieces.iter().map(|it| if it.is_known() { it.text.as_str() } else { filler }).collect()
    }

    /// The text with unknown variables by name, such as `$state/run.pid`. Two values with the
    /// same outline are probably the same string.
    pub fn outline(&self) -> String {
        let spell = |piece: &Piece| match piece.kind {
            PieceKind::Text | PieceKind::Path | PieceKind::Glob => piece.text.to_string(),
            _ if piece.text.is_empty() => "$(…)".to_owned(),
            _ => format!("${}", piece.text),
        };
        self.pieces.iter().map(spell).collect()
    }

    /// Whether the text that the script spells holds such a character.
    pub fn has_text(&self, test: impl Fn(char) -> bool) -> bool {
        self.pieces.iter().any(|piece| piece.is_text() && piece.text.contains(&test))
    }
}
