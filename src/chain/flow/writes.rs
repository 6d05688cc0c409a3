//! Every way in which a command sets a variable.

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use crate::chain::{NodeId, Project, Site, Unit};
use crate::source::Span;
use crate::syntax::arithmetic::{self, TokenKind};
use crate::syntax::{
    self, Assigned, CommandKind, Element, OperatorKind, PartKind, Role, Word, is_name,
};

#[derive(Clone, Debug)]
pub struct Write {
    /// `@` stands for the positional parameters.
    pub name: CompactString,
    pub node: NodeId,
    pub span: Span,
    pub what: Written,
    pub appends: bool,
    pub is_local: bool,
    /// The option letters of its declaration, such as `A` for `local -A`.
    pub attributes: CompactString,
}

#[derive(Clone, Copy, Debug)]
pub enum Written {
    Scalar(&'static Word),
    Array(&'static [Element]),
    /// `name[subscript]=value`
    Element(&'static Word, Option<&'static Word>),
    /// The items of a loop; `None` for the positional parameters.
    Item(Option<&'static [Word]>),
    /// `set -- words`, or zsh's `set -A name words`
    Words(&'static [Word]),
    /// `${name:=word}`
    Fallback(&'static Word),
    /// `local name`
    Declared,
    /// By `read`, `getopts`, `printf -v` or `shift`.
    Input,
    /// By `read -a` or `mapfile`.
    InputArray,
    Number,
    Unset,
}

pub(super) type Writes = FxHashMap<CompactString, Vec<Write>>;

impl Project {
    /// The writes of a variable in one unit, in order.
    pub fn writes<'p>(&'p self, unit: &'p Unit, name: &str) -> &'p [Write] {
        self.write_table(unit).get(name).map_or(&[], Vec::as_slice)
    }

    pub(in crate::chain) fn written_names<'p>(
        &'p self,
        unit: &'p Unit,
    ) -> impl Iterator<Item = &'p str> {
        self.write_table(unit).keys().map(CompactString::as_str)
    }

    fn write_table<'p>(&'p self, unit: &'p Unit) -> &'p Writes {
        unit.tables.writes.get_or_init(|| {
            let mut writes = Writes::default();
            for write in self.sites(unit).flat_map(writes_of) {
                writes
                    .entry(write.name.clone())
                    .or_insert_with(|| Vec::with_capacity(1))
                    .push(write);
            }
            writes
        })
    }
}

/// What this command itself sets; the commands inside it are not looked at.
pub fn writes_of(site: Site) -> Vec<Write> {
    let mut found = Collector { site, writes: Vec::new() };
    match site.kind() {
        CommandKind::Simple(simple) => {
            // In front of a command, an assignment lasts for that command only.
            if simple.words.is_empty() {
                simple.assignments.iter().for_each(|assignment| found.assignment(assignment));
            }
            found.builtin(simple);
        }
        CommandKind::For(each) => {
            each.names
                .iter()
                .for_each(|name| found.named(name, Written::Item(each.items.as_deref())));
        }
        _ => {}
    }
    site.command().each_word(&mut |word, role| found.expansions(word, role));
    found.writes
}

struct Collector<'p> {
    site: Site<'p>,
    writes: Vec<Write>,
}

impl Collector<'_> {
    fn add(&mut self, name: &str, span: Span, what: Written) -> &mut Write {
        let (name, node, attributes) = (name.into(), self.site.node, CompactString::default());
        self.writes.push(Write {
            name,
            node,
            span,
            what,
            appends: false,
            is_local: false,
            attributes,
        });
        self.writes.last_mut().expect("one was just added")
    }

    fn named(&mut self, word: &Word, what: Written) {
        // zsh's `read 'name?prompt'` and `unset 'name[1]'` carry more than the name.
        let (text, _) = word.leading_text();
        let name = text.split(['?', '=']).next().unwrap_or_default();
        if is_name(name) {
            self.add(name, word.span, what);
        }
    }

    fn assignment(&mut self, assignment: &'static syntax::Assignment) {
        let what = match (&assignment.subscript, &assignment.value) {
            (Some(subscript), Assigned::Scalar(value)) => Written::Element(subscript, Some(value)),
            (Some(subscript), Assigned::Array(_)) => Written::Element(subscript, None),
            (None, Assigned::Scalar(value)) => Written::Scalar(value),
            (None, Assigned::Array(elements)) => Written::Array(elements),
        };
        self.add(&assignment.name, assignment.span, what).appends = assignment.appends;
    }

    fn builtin(&mut self, simple: &'static syntax::Simple) {
        let site = self.site;
        match site.name() {
            "read" => self.read(),
            "mapfile" | "readarray" => match site.flags("dnOsuCc").operands.first() {
                Some(name) => self.named(name, Written::InputArray),
                None => _ = self.add("MAPFILE", site.span(), Written::InputArray),
            },
            "printf" | "print" => {
                let name = site.flags("vfuC").value('v');
                name.into_iter().for_each(|name| self.named(name, Written::Input));
            }
            "getopts" => site
                .arguments()
                .iter()
                .skip(1)
                .take(1)
                .for_each(|name| self.named(name, Written::Input)),
            "unset" if !site.flags("").has('f') => {
                site.flags("").operands.iter().for_each(|name| self.named(name, Written::Unset));
            }
            "let" => site.arguments().iter().for_each(|word| self.arithmetic(word)),
            "shift" => _ = self.add("@", site.span(), Written::Input),
            "set" => {
                let flags = site.flags("oA");
                let has_dashes = site.arguments().iter().any(|word| word.plain() == Some("--"));
                if let Some(name) = flags.value('A') {
                    self.named(name, Written::Words(flags.operands));
                } else if has_dashes || !flags.operands.is_empty() {
                    self.add("@", site.span(), Written::Words(flags.operands));
                }
            }
            name if syntax::is_declaration(name) => self.declaration(simple),
            _ => {}
        }
    }

    fn read(&mut self) {
        let flags = self.site.flags("adinNptu");
        // In `read $flag name`, the variable picks between bash's `-a` and zsh's `-A`.
        let has_hidden_flag = matches!(flags.operands, [first, _] if first.constant().is_none());
        let what =
            if flags.has('A') || has_hidden_flag { Written::InputArray } else { Written::Input };
        flags.operands.iter().for_each(|name| self.named(name, what));
        match flags.value('a') {
            Some(name) => self.named(name, Written::InputArray),
            None if flags.operands.is_empty() => {
                self.add(if flags.has('A') { "reply" } else { "REPLY" }, self.site.span(), what);
            }
            None => {}
        }
    }

    fn declaration(&mut self, simple: &'static syntax::Simple) {
        let (keyword, flags) = (self.site.name(), self.site.flags(""));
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
        let is_local = self.site.function().is_some() && !only_marks && !flags.has('g');
        simple.declared.iter().for_each(|assignment| self.assignment(assignment));
        for word in flags.operands {
            if word.leading_text().0.contains('=') {
                self.named(word, Written::Input);
            } else if !only_marks {
                self.named(word, Written::Declared);
            }
        }
        for write in &mut self.writes {
            (write.is_local, write.attributes) = (is_local, attributes.clone());
        }
    }

    fn expansions(&mut self, word: &'static Word, role: Role) {
        if role == Role::Arithmetic {
            self.arithmetic(word);
        }
        word.each_part(&mut |part| match &part.kind {
            PartKind::Arithmetic { expression, .. } => self.arithmetic(expression),
            PartKind::Parameter(parameter) => {
                let operator = parameter.operator.as_ref();
                if let Some(operator) = operator.filter(|it| it.kind == OperatorKind::AssignDefault)
                {
                    self.add(&parameter.name, part.span, Written::Fallback(&operator.operand));
                }
            }
            _ => {}
        });
    }

    fn arithmetic(&mut self, expression: &'static Word) {
        let tokens = arithmetic::tokens(expression);
        for (position, token) in tokens.iter().enumerate() {
            let TokenKind::Name(name) = token.kind else { continue };
            let before = position.checked_sub(1).and_then(|it| tokens[it].operator());
            if tokens.get(position + 1).is_some_and(|it| it.assigns())
                || matches!(before, Some("++" | "--"))
            {
                self.add(name, token.span, Written::Number);
            }
        }
    }
}
