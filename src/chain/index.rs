//! A tree's commands in one list, with the links that the tree itself lacks.

use rustc_hash::FxHashMap;

use crate::syntax::{Command, CommandKind, Tree, Word};

/// A command's place in the order in which commands begin to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

/// Which part of its parent a command is in. Commands with one parent and one slot form a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

pub(super) struct Node {
    pub command: &'static Command,
    pub slot: Slot,
    pub parent: Option<NodeId>,
    /// The command before it in its list.
    pub previous: Option<NodeId>,
    /// The nearest definition around it.
    pub function: Option<NodeId>,
    /// One past its last descendant.
    pub end: u32,
    /// Whether it is, or holds, an `exit`, `return`, `exec`, `break` or `continue`.
    pub may_leave: bool,
    /// The nearest command before it in its list that `may_leave`.
    pub previous_leaver: Option<NodeId>,
    /// The name of a simple command, after any `builtin` or `command`; empty if not constant.
    pub name: &'static str,
    pub arguments: &'static [Word],
}

#[derive(Default)]
pub(super) struct Index {
    pub nodes: Vec<Node>,
    pub definitions: FxHashMap<&'static str, Vec<NodeId>>,
    pub calls: FxHashMap<&'static str, Vec<NodeId>>,
}

impl Index {
    pub fn of(tree: &'static Tree) -> Index {
        let mut index = Index::default();
        index.add_list(&tree.body, None, Slot::Top);
        index.nodes.shrink_to_fit();
        index
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }

    fn add_list(&mut self, commands: &'static [Command], parent: Option<NodeId>, slot: Slot) {
        let mut previous = None;
        for command in commands {
            previous = Some(self.add(command, parent, slot, previous));
        }
    }

    fn add(
        &mut self,
        command: &'static Command,
        parent: Option<NodeId>,
        slot: Slot,
        previous: Option<NodeId>,
    ) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        let function = parent.and_then(|parent| match self.node(parent).command.kind {
            CommandKind::Function(_) if matches!(slot, Slot::Body(_)) => Some(parent),
            _ => self.node(parent).function,
        });
        let previous_leaver = previous.and_then(|previous| {
            let node = self.node(previous);
            if node.may_leave { Some(previous) } else { node.previous_leaver }
        });
        let (name, arguments) = command.simple().map_or(("", &[][..]), |it| name_of(&it.words));
        let may_leave = matches!(name, "exit" | "return" | "exec" | "break" | "continue");
        self.nodes.push(Node {
            command,
            slot,
            parent,
            previous,
            function,
            end: 0,
            may_leave,
            previous_leaver,
            name,
            arguments,
        });
        if !name.is_empty() {
            self.calls.entry(name).or_default().push(id);
        }
        command.each_word(&mut |word, _| {
            word.each_part(&mut |part| {
                if let Some(body) = part.commands() {
                    self.add_list(body, Some(id), Slot::Substitution(part.span.start));
                }
            });
        });
        self.add_children(command, id);
        self.nodes[id.0 as usize].end = self.nodes.len() as u32;
        let is_definition = matches!(command.kind, CommandKind::Function(_));
        if let Some(parent) = parent.filter(|_| self.node(id).may_leave && !is_definition) {
            self.nodes[parent.0 as usize].may_leave |= !matches!(slot, Slot::Substitution(_));
        }
        if is_definition {
            self.nodes[id.0 as usize].may_leave = false;
        }
        id
    }

    fn add_children(&mut self, command: &'static Command, id: NodeId) {
        let mut add = |list, slot| self.add_list(list, Some(id), slot);
        let alone = std::slice::from_ref;
        match &command.kind {
            CommandKind::Simple(_) | CommandKind::Test(_) | CommandKind::Arithmetic(_) => {}
            CommandKind::Pipeline(stages) => {
                (0..).zip(stages).for_each(|(n, stage)| add(alone(stage), Slot::Stage(n)));
            }
            CommandKind::AndOr { commands, .. } => {
                (0..).zip(commands).for_each(|(n, operand)| add(alone(operand), Slot::Operand(n)));
            }
            CommandKind::Not(inner)
            | CommandKind::Time(inner)
            | CommandKind::Background(inner)
            | CommandKind::Coprocess(inner) => add(alone(inner), Slot::Body(0)),
            CommandKind::Subshell(body)
            | CommandKind::Group(body)
            | CommandKind::Counted { body, .. } => add(body, Slot::Body(0)),
            CommandKind::For(each) => add(&each.body, Slot::Body(0)),
            CommandKind::While { branch, .. } => {
                add(&branch.condition, Slot::Condition(0));
                add(&branch.body, Slot::Body(0));
            }
            CommandKind::If { branches, otherwise } => {
                for (n, branch) in (0..).zip(branches) {
                    add(&branch.condition, Slot::Condition(n));
                    add(&branch.body, Slot::Body(n));
                }
                add(otherwise, Slot::Body(branches.len() as u32));
            }
            CommandKind::Case { arms, .. } => {
                (0..).zip(arms).for_each(|(n, arm)| add(&arm.body, Slot::Body(n)));
            }
            CommandKind::Function(function) => {
                add(alone(&function.body), Slot::Body(0));
                for name in function.names.iter().filter_map(Word::plain) {
                    self.definitions.entry(name).or_default().push(id);
                }
            }
        }
    }
}

fn name_of(mut words: &'static [Word]) -> (&'static str, &'static [Word]) {
    loop {
        let [first, arguments @ ..] = words else { return ("", words) };
        let name: &'static str = match first.constant() {
            Some(std::borrow::Cow::Borrowed(name)) => name,
            Some(std::borrow::Cow::Owned(name)) => name.leak(),
            None => return ("", arguments),
        };
        let next = arguments.first().and_then(Word::constant);
        if !matches!(name, "builtin" | "command") || next.is_none_or(|it| it.starts_with('-')) {
            return (name, arguments);
        }
        words = arguments;
    }
}
