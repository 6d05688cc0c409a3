//! One script: a file, a snippet of a host, or text inside one of those that a shell is handed.

use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use self_cell::{MutBorrow, self_cell};

use super::budget::{self, Limit};
use super::cfg::Graphs;
use super::evaluate::Piece;
use super::index::{Index, NodeId};
use super::links::Reason;
use super::options::{OptionChange, OptionMemo};
use super::systems::program_system;
use super::targets::{HomeMemo, home_of_words};
use super::trace::OutlineMemo;
use super::variables::Variables;
use super::visits::Whereabouts;
use crate::base::directive::Directives;
use crate::base::settings::Settings;
use crate::base::source::{Location, Source, Span};
use crate::discover::hosts::Snippet;
use crate::discover::{HostFile, Script, Shebang};
use crate::syntax::{self, Unparsed};
use crate::targets::{Dialect, Placement, Shell, Shells, System, Targets, may_ask_for_shell};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitId(pub u32);

/// An arena grows by doubling, so it starts with room for most trees.
const ARENA_FOR_A_BYTE: usize = 7;

pub struct Unit {
    pub id: UnitId,
    /// For embedded text, the text itself under the path of its file.
    pub source: Arc<Source>,
    pub unparsed: Vec<Unparsed>,
    /// Where the script ends. What follows is an installer's payload.
    pub end: u32,
    pub directives: Directives,
    pub shebang: Option<Shebang>,
    /// The dialect that its name gives.
    pub named_for: Option<Dialect>,
    pub written_for: Option<Dialect>,
    pub runs_under: Shells,
    /// Those of them that rest on a guess.
    pub guessed_under: Shells,
    /// Why it runs under each.
    pub reasons: Vec<(Shell, Reason)>,
    /// The targets that it is judged on, each with the shells that run it there, guards aside.
    pub placements: Vec<Placement>,
    /// With no target, the bash that the configuration has run it beside the usual one.
    pub oldest_bash: Option<Shell>,
    /// The system of the container images that hold it.
    pub image: Option<System>,
    /// The system that most scripts of its project are for, if its `sh` is not dash.
    pub project_system: Option<System>,
    pub embedding: Option<Embedding>,
    /// For a script that was cut out of a file in another language.
    pub host: Option<Arc<HostFile>>,
    /// How its host runs it.
    pub snippet: Option<Arc<Snippet>>,
    pub whereabouts: Whereabouts,
    pub is_reported: bool,
    pub(super) passed_limit: OnceLock<Limit>,
    pub(super) option_changes: OnceLock<Box<[OptionChange]>>,
    /// The commands that look like calls of tmux.
    pub(super) tmux_lookalikes: OnceLock<Vec<NodeId>>,
    pub(super) mentioned_options: OnceLock<Vec<String>>,
    pub(super) is_template: OnceLock<bool>,
    pub(super) names_system_program: OnceLock<bool>,
    pub(super) names_home_program: OnceLock<bool>,
    pub(super) may_stop_a_shell: OnceLock<bool>,
    pub(super) memo: Memo,
    pub(super) code: Code,
}

/// What depends on the links, and so is forgotten when they change.
#[derive(Default)]
pub(super) struct Memo {
    pub graphs: Graphs,
    pub options: OptionMemo,
    pub outlines: OutlineMemo,
    pub homes: HomeMemo,
    pub names_gnu_folder: OnceLock<bool>,
    pub puts_gnu_first: OnceLock<bool>,
    pub may_test_version: OnceLock<bool>,
    pub version_tests: OnceLock<Vec<NodeId>>,
}

self_cell!(
    pub(super) struct Code {
        owner: (Arc<Source>, MutBorrow<Bump>),
        #[not_covariant]
        dependent: Tables,
    }
);

pub(super) struct Tables<'t> {
    index: Index<'t>,
    variables: OnceLock<Variables<'t>>,
}

/// How embedded text lies in the script around it.
pub struct Embedding {
    pub kind: EmbeddedAs,
    /// The command that hands the text over.
    pub site: (UnitId, NodeId),
    /// The pieces of the text, each with its offset in it. A piece that is not known text stands
    /// there as a placeholder name.
    pub pieces: Vec<(u32, Piece)>,
    /// Where the text of variables was joined to other text, in a way that may never come about.
    pub doubtful_joints: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmbeddedAs {
    /// `sh -c`, or a here-document that a shell reads.
    Shell,
    /// The script writes the text to a file, which it then runs or sources.
    WrittenFile,
    /// The script prints the text, for a shell that it does not start.
    Emitted,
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
    pub fn of_script(script: Script, settings: &Settings) -> Unit {
        let Script { source, shebang, named_for, host, snippet } = script;
        let claim = (settings.written_for(&source.real_path))
            .or(shebang.as_ref().map(|shebang| shebang.dialect))
            .or(named_for);
        let mut unit = Unit::parse(source.clone(), claim, Directives::read);
        let is_stand_in = unit.directives.is_shell_for_shellcheck
            && [claim, named_for].contains(&Some(Dialect::Zsh));
        if let Some((dialect, _)) =
            unit.directives.shell.filter(|it| Some(it.0) != claim && !is_stand_in)
        {
            unit = Unit { directives: unit.directives, ..Unit::new(source, Some(dialect)) };
        }
        Unit { shebang, named_for, host, snippet, ..unit }
    }

    /// Its comments are not read for directives.
    pub fn new(source: Arc<Source>, written_for: Option<Dialect>) -> Unit {
        Unit::parse(source, written_for, |_, _| Directives::default())
    }

    fn parse(
        source: Arc<Source>,
        written_for: Option<Dialect>,
        read_comments: fn(&[u8], &[Span]) -> Directives,
    ) -> Unit {
        let (mut unparsed, mut end, mut directives) = Default::default();
        let arena = MutBorrow::new(Bump::with_capacity(source.text.len() * ARENA_FOR_A_BYTE));
        let code = Code::new((source.clone(), arena), |(source, arena)| {
            let arena = &*arena.borrow_mut();
            let tree = syntax::parse(&source.text, written_for, arena);
            let index = Index::of(&tree, arena);
            directives = read_comments(&source.text, &tree.comments);
            (unparsed, end) = (tree.unparsed, tree.end);
            Tables { index, variables: OnceLock::new() }
        });
        Unit {
            id: UnitId::default(),
            source,
            unparsed,
            end,
            directives,
            shebang: None,
            named_for: None,
            written_for,
            runs_under: Shells::NONE,
            guessed_under: Shells::NONE,
            reasons: Vec::new(),
            placements: Vec::new(),
            oldest_bash: None,
            image: None,
            project_system: None,
            embedding: None,
            host: None,
            snippet: None,
            whereabouts: Whereabouts::default(),
            is_reported: false,
            passed_limit: OnceLock::new(),
            option_changes: OnceLock::new(),
            tmux_lookalikes: OnceLock::new(),
            mentioned_options: OnceLock::new(),
            is_template: OnceLock::new(),
            names_system_program: OnceLock::new(),
            names_home_program: OnceLock::new(),
            may_stop_a_shell: OnceLock::new(),
            memo: Memo::default(),
            code,
        }
    }

    pub(super) fn index(&self) -> &Index<'_> {
        self.code.with_dependent(|_, tables| &tables.index)
    }

    pub(super) fn variables(&self) -> &Variables<'_> {
        self.code.with_dependent(|_, Tables { index, variables }| {
            variables.get_or_init(|| budget::shared(|| Variables::of(index)))
        })
    }

    /// Whether it has a command of this name.
    pub fn calls(&self, name: &str) -> bool {
        self.index().calls.contains_key(name)
    }

    pub(super) fn names_system_program(&self) -> bool {
        let mut systems = self.index().nodes.iter().filter_map(|it| program_system(it.launched()));
        *self.names_system_program.get_or_init(|| systems.any(|it| it.other_sh().is_some()))
    }

    pub(super) fn names_home_program(&self) -> bool {
        let mut homes = self.index().nodes.iter().filter_map(|it| home_of_words(it.launched()));
        *self.names_home_program.get_or_init(|| homes.next().is_some())
    }

    /// Whether it may end the run of some shells and not of others.
    pub(super) fn may_stop_a_shell(&self) -> bool {
        *self.may_stop_a_shell.get_or_init(|| {
            (self.calls("exec") || self.calls("exit")) && may_ask_for_shell(&self.source.text)
        })
    }

    /// What a directive can cover: all commands, nested ones too, by their start.
    pub fn statements(&self) -> Vec<Span> {
        let mut spans: Vec<Span> =
            self.index().nodes.iter().map(|it| it.command.extent()).collect();
        spans.sort_by_key(|span| span.start);
        spans
    }

    /// The place in a file that spells this span.
    pub fn location(&self, span: Span) -> Location {
        let location = Location { source: self.source.clone(), span };
        // Of text that a variable of make's begins, the part in the recipe tells more.
        let statement = self
            .snippet
            .as_ref()
            .map(|it| Location { source: self.file().clone(), span: it.statement });
        statement.and_then(|it| location.origin_within(&it)).unwrap_or(location).in_file()
    }

    /// The shell whose reading its author had in mind.
    pub fn intended_shell(&self) -> Option<Shell> {
        self.written_for.map(Dialect::usual_shell)
    }

    pub fn reason(&self, shell: Shell) -> Option<Reason> {
        self.reasons.iter().find(|it| it.0 == shell.usual()).map(|it| it.1)
    }

    /// What the shells of [`Self::runs_under`] are on its targets.
    pub fn real_shells(&self) -> Shells {
        match self.placements.is_empty() {
            true => self.runs_under | self.oldest_bash.into_iter().collect(),
            false => self.placements.iter().map(|it| it.shell).collect(),
        }
    }

    pub fn targets(&self) -> Targets {
        self.placements.iter().map(|it| it.target).collect()
    }

    pub fn is_file(&self) -> bool {
        self.embedding.is_none()
    }

    /// Whether its text is that of a file on disk.
    pub fn is_shell_file(&self) -> bool {
        self.is_file() && self.host.is_none()
    }

    pub fn is_launcher(&self) -> bool {
        self.host.is_some() && self.snippet.is_none()
    }

    /// The file that holds it, as that is saved.
    pub fn file(&self) -> &Arc<Source> {
        self.host.as_ref().map_or(&self.source, |it| &it.source)
    }

    /// The variables that stand for what its host fills in.
    pub fn holes(&self) -> &[Span] {
        self.snippet.as_ref().map_or(&[], |it| &it.holes)
    }

    pub fn embedded_as(&self) -> Option<EmbeddedAs> {
        self.embedding.as_ref().map(|embedding| embedding.kind)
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
            || self.holes().iter().any(|it| it.contains(span))
    }
}

impl Embedding {
    fn piece_at(&self, offset: u32) -> Option<&(u32, Piece)> {
        self.pieces.get(self.pieces.partition_point(|(start, _)| *start <= offset).checked_sub(1)?)
    }
}
