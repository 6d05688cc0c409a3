//! Text that is partly known.

use compact_str::CompactString;

use crate::base::source::Span;
use crate::semantic::{NodeId, UnitId};

/// Past these limits a value is simply unknown.
pub(super) const MOST_VALUES: usize = 16;
const MOST_PIECES: usize = 400;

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
    /// No value at all. It does not leave the evaluator, which makes an empty value of it.
    Unset,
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

impl Value {
    pub(super) fn unknown() -> Value {
        Value::of(PieceKind::Unknown, "", Origin::default())
    }

    pub(super) fn unset() -> Value {
        Value::of(PieceKind::Unset, "", Origin::default())
    }

    pub(super) fn or_empty(self) -> Value {
        if self.is_set() == Some(false) { Value::default() } else { self }
    }

    pub(super) fn is_set(&self) -> Option<bool> {
        match &self.pieces[..] {
            [Piece { kind: PieceKind::Unset, .. }] => Some(false),
            [Piece { kind: PieceKind::Variable | PieceKind::Unknown, .. }] => None,
            _ => Some(true),
        }
    }

    /// Whether it is not empty.
    pub(super) fn is_filled(&self) -> Option<bool> {
        let is_filled = |it: &Piece| match it.kind {
            PieceKind::Text | PieceKind::Glob => Some(!it.text.is_empty()),
            PieceKind::Path => Some(true),
            PieceKind::Unset => Some(false),
            _ => None,
        };
        let is_empty = self.pieces.iter().all(|it| is_filled(it) == Some(false));
        (is_empty || self.pieces.iter().any(|it| is_filled(it) == Some(true))).then_some(!is_empty)
    }

    pub(super) fn is_full(&self) -> bool {
        self.pieces.len() >= MOST_PIECES
    }

    /// Gives a wholly unknown value the name of the variable that holds it.
    pub(super) fn named(mut self, name: &str) -> Value {
        if let [piece] = &mut self.pieces[..]
            && !piece.is_known()
            && (piece.text.is_empty() || piece.text.starts_with(|c: char| c.is_ascii_digit()))
        {
            piece.text = name.into();
        }
        self
    }

    /// The value around its last slash, if the script shows where that is.
    fn cut_at_last_slash(&self) -> Option<(Value, Value)> {
        let at = self.pieces.iter().rposition(|it| it.is_known() && it.text.contains('/'))?;
        let piece = &self.pieces[at];
        let (head, tail) = piece.text.rsplit_once('/')?;
        let with = |text: &str| [Piece { text: text.into(), ..piece.clone() }];
        let before = Value { pieces: [&self.pieces[..at], &with(head)].concat() };
        Some((before, Value { pieces: [&with(tail), &self.pieces[at + 1..]].concat() }))
    }

    pub(super) fn folder(&self) -> Option<Value> {
        let (folder, last) = self.cut_at_last_slash()?;
        if last.with_unknowns_as("?") != ".." {
            return Some(folder);
        }
        Some(self.followed_by(&Value::of(PieceKind::Text, "/..", last.pieces[0].origin)))
    }

    pub(super) fn last_segment(&self) -> Option<Value> {
        self.cut_at_last_slash()
            .map(|(_, last)| last)
            .or_else(|| self.constant().map(|_| self.clone()))
    }
}

/// Each head followed by each tail. When there are too many, every head and tail still appears.
pub(super) fn joined(mut heads: Vec<Value>, tails: &[Value], most: usize) -> Vec<Value> {
    if let [tail] = tails {
        let short = heads.iter_mut().filter(|head| !head.is_full());
        short.for_each(|head| head.pieces.extend_from_slice(&tail.pieces));
        return heads;
    }
    let join = |head: &Value, tail: &Value| {
        if !head.is_full() { head.followed_by(tail) } else { head.clone() }
    };
    if heads.len() * tails.len() <= most {
        return heads
            .iter()
            .flat_map(|head| tails.iter().map(move |tail| join(head, tail)))
            .collect();
    }
    let pairs = heads.iter().cycle().zip(tails.iter().cycle());
    pairs.take(heads.len().max(tails.len())).map(|(head, tail)| join(head, tail)).collect()
}

/// Without repeats. Past the limit, one unknown value stands for the rest.
pub(super) fn distinct(values: impl IntoIterator<Item = Value>) -> Vec<Value> {
    distinct_up_to(MOST_VALUES, values)
}

pub(super) fn distinct_up_to(most: usize, values: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let alike = |a: &Value, b: &Value| {
        a.pieces.len() == b.pieces.len()
            && a.pieces.iter().zip(&b.pieces).all(|(a, b)| a.kind == b.kind && a.text == b.text)
    };
    let mut kept: Vec<Value> = Vec::new();
    for value in values {
        if kept.len() == most {
            kept[most - 1] = Value::unknown();
            break;
        }
        if !kept.iter().any(|other| alike(other, &value)) {
            kept.push(value);
        }
    }
    kept
}

/// The one text that all the values have.
pub(super) fn sole_constant(values: &[Value]) -> Option<String> {
    let first = values.first()?.constant()?;
    values[1..].iter().all(|it| it.constant().as_ref() == Some(&first)).then_some(first)
}
