//! Every way in which a command sets a variable.

use compact_str::CompactString;

use crate::base::source::Span;
use crate::semantic::index::{Index, Node};
use crate::semantic::{NodeId, Site};
use crate::syntax::arithmetic::OperandKind;
use crate::syntax::{
    self, Assigned, CommandKind, Element, Flags, OperatorKind, PartKind, Role, Word, is_name,
};

#[derive(Clone, Debug)]
pub struct Write<'t> {
    /// `@` stands for the positional parameters.
    pub name: CompactString,
    pub node: NodeId,
    /// The definition around it.
    pub(super) function: Option<NodeId>,
    pub span: Span,
    pub what: Written<'t>,
    pub appends: bool,
    pub is_local: bool,
    /// The option letters of its declaration, such as `A` for `local -A`.
    pub attributes: CompactString,
}

#[derive(Clone, Copy, Debug)]
pub enum Written<'t> {
    Scalar(&'t Word<'t>),
    Array(&'t [Element<'t>]),
    /// `name[subscript]=value`
    Element(&'t Word<'t>, Option<&'t Word<'t>>),
    /// The items of a loop; `None` for the positional parameters.
    Item(Option<&'t [Word<'t>]>),
    /// `set -- words`, or zsh's `set -A name words`
    Words(&'t [Word<'t>]),
    /// `${name:=word}`
    Fallback(&'t Word<'t>),
    /// `local name`
    Declared,
    /// By `read`, `getopts`, `printf -v` or `shift`.
    Input,
    /// By `read -a` or `mapfile`.
    InputArray,
    Number,
    Unset,
}

/// What this command itself sets; the commands inside it are not looked at.
pub fn writes_of(site: Site<'_>) -> Vec<Write<'_>> {
    let mut writes = Vec::new();
    collect(site.index(), site.node, &mut writes);
    writes
}

pub(super) fn collect<'t>(index: &Index<'t>, id: NodeId, writes: &mut Vec<Write<'t>>) {
    let node = index.node(id);
    let mut found =
        Collector { id, node, name: index.name_of(node), earlier: writes.len(), writes };
    match &node.command.kind {
        CommandKind::Simple(simple) => {
            // In front of a command, an assignment lasts for that command only.
            if simple.words.is_empty() {
                simple.assignments.iter().for_each(|assignment| found.assignment(assignment));
            }
            found.builtin(simple);
        }
        CommandKind::For(each) => {
            each.names.iter().for_each(|name| found.named(name, Written::Item(each.items)));
        }
        _ => {}
    }
    if !node.command.has_inert_words() {
        node.command.each_word(&mut |word, role| found.expansions(word, role));
    }
}

struct Collector<'i, 't> {
    id: NodeId,
    node: &'i Node<'t>,
    /// The command's name.
    name: &'i str,
    writes: &'i mut Vec<Write<'t>>,
    /// How many of them belong to other commands.
    earlier: usize,
}

impl<'t> Collector<'_, 't> {
    fn flags(&self, with_value: &str) -> Flags<'t> {
        Flags::read(self.node.arguments(), with_value)
    }

    fn add(&mut self, name: &str, span: Span, what: Written<'t>) -> &mut Write<'t> {
        let (name, node, attributes) = (name.into(), self.id, CompactString::default());
        self.writes.push(Write {
            name,
            node,
            function: self.node.function.get(),
            span,
            what,
            appends: false,
            is_local: false,
            attributes,
        });
        self.writes.last_mut().expect("one was just added")
    }

    fn named(&mut self, word: &Word, what: Written<'t>) {
        // zsh's `read 'name?prompt'` and `unset 'name[1]'` carry more than the name.
        let (text, _) = word.leading_text();
        let name = text.split(['?', '=']).next().unwrap_or_default();
        if is_name(name) {
            self.add(name, word.span, what);
        }
    }

    fn assignment(&mut self, assignment: &'t syntax::Assignment<'t>) {
        let what = match (&assignment.subscript, &assignment.value) {
            (Some(subscript), Assigned::Scalar(value)) => Written::Element(subscript, Some(value)),
            (Some(subscript), Assigned::Array(_)) => Written::Element(subscript, None),
            (None, Assigned::Scalar(value)) => Written::Scalar(value),
            (None, Assigned::Array(elements)) => Written::Array(elements),
        };
        self.add(assignment.name, assignment.span, what).appends = assignment.appends;
    }

    fn builtin(&mut self, simple: &'t syntax::Simple<'t>) {
        let (span, arguments) = (self.node.command.span, self.node.arguments());
        match self.name {
            "read" => self.read(),
            "mapfile" | "readarray" => match self.flags("dnOsuCc").operands.first() {
                Some(name) => self.named(name, Written::InputArray),
                None => _ = self.add("MAPFILE", span, Written::InputArray),
            },
            "printf" | "print" => {
                let name = self.flags("vfuC").value('v');
                name.into_iter().for_each(|name| self.named(name, Written::Input));
            }
            "getopts" => {
                arguments.iter().skip(1).take(1).for_each(|name| self.named(name, Written::Input))
            }
            "unset" if !self.flags("").has('f') => {
                self.flags("").operands.iter().for_each(|name| self.named(name, Written::Unset));
            }
            "let" => arguments.iter().for_each(|word| self.arithmetic(word)),
            "shift" => _ = self.add("@", span, Written::Input),
            "set" => {
                let flags = self.flags("oA");
                let has_dashes = arguments.iter().any(|word| word.plain() == Some("--"));
                if let Some(name) = flags.value('A') {
                    self.named(name, Written::Words(flags.operands));
                } else if has_dashes || !flags.operands.is_empty() {
                    self.add("@", span, Written::Words(flags.operands));
                }
            }
            name if syntax::is_declaration(name) => self.declaration(simple),
            _ => {}
        }
    }

    fn read(&mut self) {
        let flags = self.flags("adinNptu");
        // In `read $flag name`, the variable picks between bash's `-a` and zsh's `-A`.
        let has_hidden_flag = matches!(flags.operands, [first, _] if first.constant().is_none());
        let what =
            if flags.has('A') || has_hidden_flag { Written::InputArray } else { Written::Input };
        flags.operands.iter().for_each(|name| self.named(name, what));
        match flags.value('a') {
            Some(name) => self.named(name, Written::InputArray),
            None if flags.operands.is_empty() => {
                self.add(
                    if flags.has('A') { "reply" } else { "REPLY" },
                    self.node.command.span,
                    what,
                );
            }
            None => {}
        }
    }

    fn declaration(&mut self, simple: &'t syntax::Simple<'t>) {
        let (keyword, flags) = (self.name, self.flags(""));
        if flags.has_any("fp") || keyword == "declare" && flags.has('F') {
            return;
        }
        let mut attributes: CompactString =
            flags.flags.iter().filter(|flag| !flag.is_plus).map(|flag| flag.letter).collect();
        attributes.push_str(match keyword {
            "integer" => "i",
            "float" => "E",
            "readonly" => "r",
            "export" => "x",
            _ => "",
        });
        let only_marks = matches!(keyword, "export" | "readonly");
        let is_local = self.node.function.get().is_some() && !only_marks && !flags.has('g');
        simple.declared.iter().for_each(|assignment| self.assignment(assignment));
        for word in flags.operands {
            if word.leading_text().0.contains('=') {
                self.named(word, Written::Input);
            } else if !only_marks {
                self.named(word, Written::Declared);
            }
        }
        for write in &mut self.writes[self.earlier..] {
            (write.is_local, write.attributes) = (is_local, attributes.clone());
        }
    }

    fn expansions(&mut self, word: &'t Word<'t>, role: Role) {
        if role == Role::Arithmetic {
            self.arithmetic(word);
        }
        word.each_part(&mut |part| match &part.kind {
            PartKind::Arithmetic { expression, .. } => self.arithmetic(expression),
            PartKind::Parameter(parameter) => {
                let operator = parameter.operator.as_ref();
                if let Some(operator) = operator.filter(|it| it.kind == OperatorKind::AssignDefault)
                {
                    self.add(parameter.name, part.span, Written::Fallback(&operator.operand));
                }
            }
            _ => {}
        });
    }

    fn arithmetic(&mut self, expression: &'t Word<'t>) {
        expression.arithmetic().each_operand(&mut |operand, next| {
            if let OperandKind::Variable { name, subscript: None } = operand.kind
                && operand.is_assigned(next)
            {
                self.add(name, operand.span, Written::Number);
            }
        });
    }
}
