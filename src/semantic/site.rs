//! A command in its place: the handle through which checks ask all their questions.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::iter::successors;

use super::index::{Index, Node, Nodes};
use super::{NodeId, Project, Slot, Unit};
use crate::base::source::{Location, Span};
use crate::semantic::family::Mention;
use crate::syntax::{Command, CommandKind, Flags, Primary, Redirect, Unary, Word};

#[derive(Clone, Copy)]
pub struct Site<'p> {
    pub project: &'p Project,
    pub unit: &'p Unit,
    pub node: NodeId,
}

impl PartialEq for Site<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.unit.id == other.unit.id && self.node == other.node
    }
}

impl Eq for Site<'_> {}

impl Hash for Site<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.unit.id, self.node).hash(state);
    }
}

impl<'p> Site<'p> {
    /// The outermost commands among the nodes `start..end`.
    pub(super) fn run(
        project: &'p Project,
        unit: &'p Unit,
        start: u32,
        end: u32,
    ) -> impl Iterator<Item = Site<'p>> {
        let at = move |node| (node < end).then_some(Site { project, unit, node: NodeId(node) });
        successors(at(start), move |site| at(site.data().end))
    }

    pub(super) fn index(self) -> &'p Index<'p> {
        self.unit.index()
    }

    pub(super) fn data(self) -> &'p Node<'p> {
        super::budget::step();
        self.index().node(self.node)
    }

    pub fn at(self, node: NodeId) -> Site<'p> {
        super::budget::step();
        Site { node, ..self }
    }

    pub fn command(self) -> &'p Command<'p> {
        self.data().command
    }

    pub fn kind(self) -> &'p CommandKind<'p> {
        &self.command().kind
    }

    pub fn span(self) -> Span {
        self.command().span
    }

    pub fn slot(self) -> Slot {
        self.data().slot
    }

    pub fn text(self, span: Span) -> Cow<'p, str> {
        self.unit.text(span)
    }

    pub fn location(self, span: Span) -> Location {
        self.unit.location(span)
    }

    /// The name of a simple command, after any `builtin` or `command`; empty if not constant.
    pub fn name(self) -> &'p str {
        self.index().name_of(self.data())
    }

    pub fn arguments(self) -> &'p [Word<'p>] {
        self.data().arguments()
    }

    /// All the words of a simple command.
    pub fn words(self) -> &'p [Word<'p>] {
        self.data().words()
    }

    /// The word that [`Self::name`] was read from.
    pub fn name_word(self) -> Option<&'p Word<'p>> {
        self.words().get(self.words().len().checked_sub(self.arguments().len() + 1)?)
    }

    pub fn flags(self, with_value: &str) -> Flags<'p> {
        match self.name() {
            // Their first operand is any text or file name.
            "trap" | "eval" | "echo" | "printf" | "source" | "." => {
                Flags::read_dashed(self.arguments(), with_value)
            }
            _ => Flags::read(self.arguments(), with_value),
        }
    }

    pub fn parent(self) -> Option<Site<'p>> {
        self.data().parent.get().map(|node| self.at(node))
    }

    /// This command, then each one around it.
    pub fn lineage(self) -> impl Iterator<Item = Site<'p>> {
        successors(Some(self), |site| site.parent())
    }

    /// Like [`Self::lineage`], but only up to the body of the function around it.
    pub fn lineage_in_scope(self) -> impl Iterator<Item = Site<'p>> {
        let function = self.data().function.get();
        self.lineage().take_while(move |site| Some(site.node) != function)
    }

    /// The commands directly inside, those of substitutions first.
    pub fn children(self) -> impl Iterator<Item = Site<'p>> {
        Site::run(self.project, self.unit, self.node.0 + 1, self.data().end)
    }

    pub fn children_in(self, slot: Slot) -> impl Iterator<Item = Site<'p>> {
        let end = self.data().end;
        let start = self.index().first_in(self.node, slot).map_or(end, |first| first.0);
        Site::run(self.project, self.unit, start, end).take_while(move |it| it.slot() == slot)
    }

    pub fn last_child(self) -> Option<Site<'p>> {
        let last = self.subtree().next_back()?;
        last.lineage().find(|it| it.parent() == Some(self))
    }

    /// This command and all inside it.
    pub fn subtree(self) -> impl DoubleEndedIterator<Item = Site<'p>> + ExactSizeIterator {
        (self.node.0..self.data().end).map(move |node| self.at(NodeId(node)))
    }

    pub fn contains(self, other: Site) -> bool {
        self.unit.id == other.unit.id && (self.node.0..self.data().end).contains(&other.node.0)
    }

    /// The commands before this one in its list, nearest first.
    pub fn earlier_siblings(self) -> impl Iterator<Item = Site<'p>> {
        let previous = |site: &Site<'p>| site.data().previous.get().map(|node| site.at(node));
        successors(previous(&self), previous)
    }

    pub fn later_siblings(self) -> impl Iterator<Item = Site<'p>> {
        let end = self.parent().map_or(self.index().nodes.len() as u32, |it| it.data().end);
        Site::run(self.project, self.unit, self.data().end, end)
            .take_while(move |site| site.slot() == self.slot())
    }

    /// The commands that follow this one, to the end of its function or file.
    pub fn later_in_scope(self) -> impl Iterator<Item = Site<'p>> {
        let end = self.function().map_or(self.index().nodes.len() as u32, |it| it.data().end);
        (self.data().end..end).map(move |node| self.at(NodeId(node)))
    }

    /// The definition of the function that this command is in.
    pub fn function(self) -> Option<Site<'p>> {
        self.data().function.get().map(|node| self.at(node))
    }

    /// The first name of a function definition.
    pub fn function_name(self) -> Option<&'p str> {
        let CommandKind::Function(function) = self.kind() else { return None };
        function.names.first()?.plain()
    }

    pub fn is_loop(self) -> bool {
        matches!(
            self.kind(),
            CommandKind::For(_) | CommandKind::While { .. } | CommandKind::Counted { .. }
        )
    }

    /// Whether bash runs this command in another process than its parent.
    pub fn starts_subshell(self) -> bool {
        match self.slot() {
            Slot::Stage(_) | Slot::Substitution(_) => true,
            Slot::Body(_) => matches!(
                self.parent().map(Site::kind),
                Some(
                    CommandKind::Subshell(_)
                        | CommandKind::Background(_)
                        | CommandKind::Coprocess(_)
                )
            ),
            Slot::Top | Slot::Condition(_) | Slot::Operand(_) => false,
        }
    }

    /// The redirections that apply here, innermost command first.
    pub fn redirects_in_force(self) -> impl Iterator<Item = &'p Redirect<'p>> {
        self.lineage_in_scope().flat_map(|site| &site.command().redirects)
    }

    pub fn diverts_errors(self) -> bool {
        self.redirects_in_force().any(|it| it.diverts(2))
    }

    /// Whether it is a test with a primary such as `-f` or `-d`.
    pub(super) fn has_file_test(self) -> bool {
        let is_on_file = |it: &Primary| matches!(it, Primary::Unary { kind: Unary::File(_), .. });
        self.command().primaries().iter().any(is_on_file)
    }

    /// Definitions of a function in this unit's family, its own first.
    pub fn definitions(self, name: &str) -> impl Iterator<Item = Site<'p>> {
        self.in_family(Mention::Defines, name, move |index| index.definitions.get(name))
    }

    /// Commands of this name in this unit's family, its own first.
    pub fn calls(self, name: &str) -> impl Iterator<Item = Site<'p>> {
        self.in_family(Mention::Calls, name, move |index| index.calls.get(name))
    }

    /// Whether this unit's family defines an alias of this name.
    pub fn has_alias(self, name: &str) -> bool {
        let defines =
            |word: &Word| word.leading_text().0.split_once('=').is_some_and(|it| it.0 == name);
        self.calls("alias").flat_map(Site::arguments).any(defines)
    }

    /// Commands of this name in this unit alone.
    pub fn calls_in_unit(self, name: &str) -> impl DoubleEndedIterator<Item = Site<'p>> + use<'p> {
        let nodes = self.index().calls.get(name).into_iter().flatten();
        nodes.map(move |&node| self.at(node))
    }

    /// The last command of this name that begins before this one, in its unit.
    pub fn last_call_before(self, name: &str) -> Option<Site<'p>> {
        let calls = self.index().calls.get(name)?;
        calls[..calls.partition_point(|&call| call < self.node)].last().map(|&call| self.at(call))
    }

    fn in_family(
        self,
        mention: Mention,
        name: &str,
        find: impl Fn(&'p Index<'p>) -> Option<&'p Nodes>,
    ) -> impl Iterator<Item = Site<'p>> {
        self.project.members_that(self.unit, mention, name).flat_map(move |unit| {
            find(unit.index()).into_iter().flatten().map(move |&node| Site { unit, node, ..self })
        })
    }

    /// The definition of the function that this command calls.
    pub fn callee(self) -> Option<Site<'p>> {
        let skips_functions = self.words().len() > self.arguments().len() + 1;
        if self.name().is_empty() || skips_functions {
            return None;
        }
        self.definitions(self.name()).next()
    }

    /// The commands that call this function definition.
    pub fn callers(self) -> impl Iterator<Item = Site<'p>> {
        let calls = self.function_name().into_iter().flat_map(move |name| self.calls(name));
        // A script with a function of the same name calls its own.
        calls.filter(move |call| {
            call.unit.id == self.unit.id || !call.index().definitions.contains_key(call.name())
        })
    }

    /// For embedded text, the command that hands it over.
    pub fn embedder(self) -> Option<Site<'p>> {
        let (unit, node) = self.unit.embedding.as_ref()?.site;
        Some(self.project.site(unit, node))
    }
}
