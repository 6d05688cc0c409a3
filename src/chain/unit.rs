//! One script: a file, or text inside a file that a shell is handed.

use std::sync::{Arc, OnceLock};

use super::Translation;
use super::allowance::Allowance;
use super::code::{Code, Shelf};
use super::flow::{OptionChange, Origin, Piece};
use super::graph::Reason;
use super::index::NodeId;
use crate::directive::Directives;
use crate::discover::{Script, Shebang};
use crate::settings::Settings;
use crate::shell::{Shell, Shells};
use crate::source::{Source, Span};
use crate::syntax::{Tree, Unparsed};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitId(pub u32);

pub struct Unit {
    pub id: UnitId,
    /// For embedded text, the text itself under the path of its file.
    pub source: Arc<Source>,
    pub unparsed: Vec<Unparsed>,
    /// Where the script ends. What follows is an installer's payload.
    pub end: u32,
    /// If it has ignore directives: the spans of all commands, nested ones too, by their start.
    pub statements: Vec<Span>,
    pub directives: Directives,
    pub shebang: Option<Shebang>,
    pub written_for: Option<Shell>,
    pub runs_under: Shells,
    pub embedding: Option<Embedding>,
    /// For a script that stands in for a launcher in another language.
    pub translation: Option<Translation>,
    pub is_reported: bool,
    pub(super) reasons: [Option<Reason>; Shell::ALL.len()],
    pub(super) allowance: Allowance,
    pub(super) shelf: Shelf,
    pub(super) option_changes: OnceLock<Box<[OptionChange]>>,
    pub(super) outgoing: Vec<usize>,
    pub(super) incoming: Vec<usize>,
}

/// How embedded text lies in the script around it.
pub struct Embedding {
    pub host: Host,
    /// The command that hands the text over.
    pub site: (UnitId, NodeId),
    /// The pieces of the text, each with its offset in it. A piece that is not known text stands
    /// there as a placeholder name.
    pub pieces: Vec<(u32, Piece)>,
    /// Where the text of variables was joined to other text, in a way that may never come about.
    pub doubtful_joints: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    /// `sh -c`, or a here-document that a shell reads.
    Shell,
    /// The script writes the text to a file, which it then runs or sources.
    WrittenFile,
    Eval,
    Trap,
    /// The command of a tmux pane.
    Pane,
    /// Keys that tmux types at a pane's prompt.
    Keys,
    /// The tmux commands of a hook, which tmux splits and quotes much as a shell does.
    Hook,
}

impl Unit {
    pub(super) fn of_script(script: Script, settings: &Settings) -> Unit {
        let Script { mut source, shebang, named_for } = script;
        if let Some(draft) = settings.drafts.get(&source.real_path) {
            source =
                Source::new(source.path.clone(), source.real_path.clone(), draft.clone()).into();
        }
        let claim = (settings.written_for(&source.real_path))
            .or(shebang.as_ref().map(|shebang| shebang.shell))
            .or(named_for);
        let mut directives = Directives::default();
        let mut unit = Unit::reading(source.clone(), claim, |tree| {
            directives = Directives::read(&source.text, &tree.comments);
        });
        if let Some((shell, _)) = directives.shell.filter(|it| Some(it.0) != claim) {
            unit = Unit::new(source, Some(shell));
        }
        if !directives.ignores.is_empty() {
            let commands =
                unit.shelf.code_if_held().into_iter().flat_map(|code| &code.index().nodes);
            unit.statements = commands.map(|node| node.command.extent()).collect();
            unit.statements.sort_by_key(|span| span.start);
        }
        Unit { directives, shebang, ..unit }
    }

    pub(super) fn new(source: Arc<Source>, written_for: Option<Shell>) -> Unit {
        Unit::reading(source, written_for, |_| ())
    }

    fn reading(source: Arc<Source>, written_for: Option<Shell>, read: impl FnOnce(&Tree)) -> Unit {
        let (mut unparsed, mut end) = Default::default();
        let code = Code::parse(&source, written_for, |tree| {
            (unparsed, end) = (tree.unparsed.clone(), tree.end);
            read(tree);
        });
        Unit {
            id: UnitId::default(),
            source,
            unparsed,
            end,
            statements: Vec::new(),
            directives: Directives::default(),
            shebang: None,
            written_for,
            runs_under: Shells::NONE,
            embedding: None,
            translation: None,
            is_reported: false,
            reasons: Default::default(),
            allowance: Allowance::default(),
            shelf: Shelf::holding(code),
            option_changes: OnceLock::new(),
            outgoing: Vec::new(),
            incoming: Vec::new(),
        }
    }

    pub fn is_file(&self) -> bool {
        self.embedding.is_none()
    }

    /// Whether its text is that of a file on disk.
    pub fn is_shell_file(&self) -> bool {
        self.is_file() && self.translation.is_none()
    }

    pub fn host(&self) -> Option<Host> {
        self.embedding.as_ref().map(|embedding| embedding.host)
    }

    pub fn text(&self, span: Span) -> std::borrow::Cow<'_, str> {
        span.of(&self.source.text)
    }

    /// Whether the span is code that the script may never put together.
    pub fn is_doubtful(&self, span: Span) -> bool {
        let mut joints = self.embedding.iter().flat_map(|it| &it.doubtful_joints);
        joints.any(|&joint| span.start < joint && joint < span.end)
    }

    /// Whether the span begins in a placeholder, and so is not the user's code.
    pub fn is_placeholder(&self, span: Span) -> bool {
        let piece = self.embedding.as_ref().and_then(|embedding| embedding.piece_at(span.start));
        piece.is_some_and(|(_, piece)| !piece.is_text())
    }
}

impl Embedding {
    pub(super) fn piece_at(&self, offset: u32) -> Option<&(u32, Piece)> {
        self.pieces.get(self.pieces.partition_point(|(start, _)| *start <= offset).checked_sub(1)?)
    }

    /// Where the script around it spells a span of the text. Of text that is put together from
    /// several places, this gives the first.
    pub(super) fn origin_of(&self, span: Span) -> Option<Origin> {
        let locate = |offset: u32| {
            let (start, piece) = self.piece_at(offset)?;
            let Origin { unit, span } = piece.origin;
            let is_verbatim = piece.is_text() && piece.text.len() == span.len();
            let at = (span.start + (offset - start)).min(span.end.saturating_sub(1));
            let byte = if is_verbatim { Span { start: at, end: at + 1 } } else { span };
            Some((unit, byte, span))
        };
        let (unit, first, whole_piece) = locate(span.start)?;
        let (last_unit, last, _) = locate(span.end.saturating_sub(1).max(span.start))?;
        let is_one_stretch = last_unit == unit
            && last.end > first.start
            && (last.end - first.start) as usize <= 4 * span.len() + 80;
        Some(Origin { unit, span: first.to(if is_one_stretch { last } else { whole_piece }) })
    }
}
