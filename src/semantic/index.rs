//! A tree's commands in one list, with the links that the tree itself lacks.

use std::borrow::Cow;
use std::num::NonZeroU32;

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::commands::launch;
use crate::syntax::{self, Command, CommandKind, Tree, Word};

/// A list that starts within this many nodes of its parent is found by stepping there.
const NEAR: u32 = 64;

/// A command's place in the order in which commands begin to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

/// Which part of its parent a command is in. Commands with one parent and one slot form a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Top,
    /// Of the nth branch of an `if`, or of a `while`.
    Condition(u32),
    /// The nth branch or arm, or the only body. An `else` comes after the last branch.
    Body(u32),
    /// Of an `&&` and `||` chain.
    Operand(u32),
    /// Of a pipeline.
    Stage(u32),
    /// The substitution that starts at this offset.
    Substitution(u32),
}

/// An `Option<NodeId>` in half the room.
#[derive(Clone, Copy)]
pub(super) struct MaybeNode(Option<NonZeroU32>);

impl MaybeNode {
    fn of(node: Option<NodeId>) -> MaybeNode {
        MaybeNode(node.and_then(|node| NonZeroU32::new(node.0 + 1)))
    }

    pub fn get(self) -> Option<NodeId> {
        self.0.map(|number| NodeId(number.get() - 1))
    }
}

pub(super) struct Node<'t> {
    pub command: &'t Command<'t>,
    pub slot: Slot,
    pub parent: MaybeNode,
    /// The command before it in its list.
    pub previous: MaybeNode,
    /// The nearest definition around it.
    pub function: MaybeNode,
    /// One past its last descendant.
    pub end: u32,
    /// For a function definition, whether it holds a `return`.
    pub has_return: bool,
    /// Its place in the graph of its function or top level.
    pub vertex: u32,
    /// An index into [`Index::names`].
    name: u32,
    /// How many words of a simple command come before its arguments.
    first_argument: u8,
    /// How many come before the program that it really starts.
    first_launched: u32,
}

/// Most names are used only a few times.
pub(super) type Nodes = SmallVec<[NodeId; 4]>;

#[derive(Default)]
pub(super) struct Index<'t> {
    pub nodes: Vec<Node<'t>>,
    /// Each command name once, after the empty one.
    names: Vec<Cow<'t, str>>,
    /// How many vertices the function or top level under construction has so far.
    vertices: u32,
    /// All definitions, those with no name too.
    pub functions: Vec<NodeId>,
    pub definitions: FxHashMap<&'t str, Nodes>,
    pub calls: FxHashMap<Cow<'t, str>, Nodes>,
    /// The simple commands whose name is not constant.
    pub computed_calls: Vec<NodeId>,
    /// For a program with an argument that ends in `;`, its arguments with each such `;` apart.
    pub split_at_semicolons: FxHashMap<NodeId, &'t [Word<'t>]>,
    /// The first command of each list that is not [`NEAR`] its parent.
    far_lists: FxHashMap<(NodeId, Slot), NodeId>,
}

impl<'t> Node<'t> {
    /// All the words of a simple command.
    pub fn words(&self) -> &'t [Word<'t>] {
        // Asking the index first spares a walk most of its reads of the tree.
        let simple = (self.first_argument > 0).then(|| self.command.simple()).flatten();
        simple.map_or(&[], |simple| simple.words)
    }

    pub fn launched(&self) -> &'t [Word<'t>] {
        &self.words()[self.first_launched as usize..]
    }

    pub fn arguments(&self) -> &'t [Word<'t>] {
        &self.words()[usize::from(self.first_argument)..]
    }
}

impl<'t> Index<'t> {
    pub fn of(tree: &Tree<'t>, arena: &'t Bump) -> Index<'t> {
        let nodes = Vec::with_capacity(tree.commands);
        let mut index = Index { nodes, names: vec!["".into()], ..Index::default() };
        index.add_list(tree.body, None, Slot::Top);
        let split = |(id, node): (u32, &Node<'t>)| {
            Some((NodeId(id), syntax::split_at_semicolons(node.launched().get(1..)?, arena)?))
        };
        index.split_at_semicolons = (0..).zip(&index.nodes).filter_map(split).collect();
        index
    }

    pub fn len(&self) -> u32 {
        self.nodes.len() as u32
    }

    pub fn node(&self, id: NodeId) -> &Node<'t> {
        &self.nodes[id.0 as usize]
    }

    pub fn name_of(&self, node: &Node) -> &str {
        &self.names[node.name as usize]
    }

    /// Notes a call, and gives its name's place in [`Self::names`].
    fn add_call(&mut self, name: Cow<'t, str>, id: NodeId) -> u32 {
        if name.is_empty() {
            return 0;
        }
        let calls = self.calls.entry(name.clone()).or_default();
        calls.push(id);
        if calls[0] != id {
            return self.nodes[calls[0].0 as usize].name;
        }
        self.names.push(name);
        self.names.len() as u32 - 1
    }

    /// The first command in one slot of `parent`.
    pub fn first_in(&self, parent: NodeId, slot: Slot) -> Option<NodeId> {
        let end = self.node(parent).end;
        let mut child = NodeId(parent.0 + 1);
        while child.0 < end {
            if child.0 - parent.0 > NEAR {
                return self.far_lists.get(&(parent, slot)).copied();
            }
            if self.node(child).slot == slot {
                return Some(child);
            }
            child = NodeId(self.node(child).end);
        }
        None
    }

    fn add_list(&mut self, commands: &'t [Command<'t>], parent: Option<NodeId>, slot: Slot) {
        let first = NodeId(self.nodes.len() as u32);
        if let Some(parent) = parent.filter(|it| first.0 - it.0 > NEAR && !commands.is_empty()) {
            self.far_lists.insert((parent, slot), first);
        }
        let mut previous = None;
        for command in commands {
            previous = Some(self.add(command, parent, slot, previous));
        }
    }

    fn add(
        &mut self,
        command: &'t Command<'t>,
        parent: Option<NodeId>,
        slot: Slot,
        previous: Option<NodeId>,
    ) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        let function = parent.and_then(|parent| match self.node(parent).command.kind {
            CommandKind::Function(_) if matches!(slot, Slot::Body(_)) => Some(parent),
            _ => self.node(parent).function.get(),
        });
        let (name, first_argument) =
            command.simple().map(|it| name_in(it.words)).unwrap_or_default();
        if let Some(function) = function.filter(|_| name == "return") {
            self.nodes[function.0 as usize].has_return = true;
        }
        self.computed_calls.extend((name.is_empty() && first_argument > 0).then_some(id));
        let name = self.add_call(name, id);
        self.nodes.push(Node {
            command,
            slot,
            parent: MaybeNode::of(parent),
            previous: MaybeNode::of(previous),
            function: MaybeNode::of(function),
            end: 0,
            has_return: false,
            vertex: self.vertices,
            name,
            first_argument,
            first_launched: command
                .simple()
                .map_or(0, |it| launch::wrapping_length(it.words) as u32),
        });
        self.vertices += if matches!(command.kind, CommandKind::For(_)) { 2 } else { 1 };
        self.functions.extend(matches!(command.kind, CommandKind::Function(_)).then_some(id));
        if !command.has_inert_words() {
            command.each_word(&mut |word, _| {
                word.each_part(&mut |part| {
                    if let Some(body) = part.commands() {
                        self.add_list(body, Some(id), Slot::Substitution(part.span.start));
                    }
                });
            });
        }
        self.add_children(command, id);
        self.nodes[id.0 as usize].end = self.nodes.len() as u32;
        id
    }

    fn add_children(&mut self, command: &'t Command<'t>, id: NodeId) {
        let mut add = |list, slot| self.add_list(list, Some(id), slot);
        let alone = std::slice::from_ref;
        match &command.kind {
            CommandKind::Simple(_) | CommandKind::Test(_) | CommandKind::Arithmetic(_) => {}
            CommandKind::Pipeline(stages) => {
                (0..).zip(*stages).for_each(|(n, stage)| add(alone(stage), Slot::Stage(n)));
            }
            CommandKind::AndOr { commands, .. } => {
                (0..).zip(*commands).for_each(|(n, operand)| add(alone(operand), Slot::Operand(n)));
            }
            CommandKind::Not(inner)
            | CommandKind::Time(inner)
            | CommandKind::Background(inner)
            | CommandKind::Coprocess(inner) => add(alone(inner), Slot::Body(0)),
            CommandKind::Subshell(body)
            | CommandKind::Group(body)
            | CommandKind::Counted { body, .. } => add(body, Slot::Body(0)),
            CommandKind::For(each) => add(each.body, Slot::Body(0)),
            CommandKind::While { branch, .. } => {
                add(branch.condition, Slot::Condition(0));
                add(branch.body, Slot::Body(0));
            }
            CommandKind::If { branches, otherwise } => {
                for (n, branch) in (0..).zip(*branches) {
                    add(branch.condition, Slot::Condition(n));
                    add(branch.body, Slot::Body(n));
                }
                add(otherwise, Slot::Body(branches.len() as u32));
            }
            CommandKind::Case { arms, .. } => {
                (0..).zip(*arms).for_each(|(n, arm)| add(arm.body, Slot::Body(n)));
            }
            CommandKind::Function(function) => {
                let outer = std::mem::take(&mut self.vertices);
                self.add_list(alone(&function.body), Some(id), Slot::Body(0));
                self.vertices = outer;
                for name in function.names.iter().filter_map(Word::plain) {
                    self.definitions.entry(name).or_default().push(id);
                }
            }
        }
    }
}

/// The name of a simple command, and how many words it takes to say it.
fn name_in<'t>(words: &[Word<'t>]) -> (Cow<'t, str>, u8) {
    let mut found = Default::default();
    for (count, word) in (1..=u8::MAX).zip(words) {
        found = (word.constant().unwrap_or_default(), count);
        let names_next = || {
            let next = words.get(usize::from(count)).and_then(Word::constant);
            next.is_some_and(|it| !it.starts_with('-'))
        };
        if !(matches!(&*found.0, "builtin" | "command") && names_next()) {
            break;
        }
    }
    found
}
