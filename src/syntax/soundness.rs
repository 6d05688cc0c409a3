//! What later stages rely on in any tree. The property tests and the fuzz target share it.

use crate::base::source::{Source, Span};
use crate::syntax::{
    self, Command, CommandKind, MAX_NESTING, OperatorKind, Part, PartKind, Role, Word,
};
use crate::targets::Dialect;

/// Parses the bytes in every dialect, and panics at a tree that breaks a promise.
pub fn assert_sound(bytes: &[u8]) {
    let source = Source::new(Default::default(), Default::default(), bytes.to_vec());
    for dialect in Dialect::ALL {
        let arena = bumpalo::Bump::new();
        let tree = syntax::parse(&source.text, Some(dialect), &arena);
        let audit = Audit { source: &source, script: Span { start: 0, end: tree.end } };
        assert!(tree.end as usize <= source.text.len());
        assert!(tree.comments.is_sorted(), "comments are out of order");
        for &comment in &tree.comments {
            audit.span(comment);
            assert!(comment.of(&source.text).starts_with('#'));
        }
        tree.unparsed.iter().for_each(|region| audit.span(region.span));
        audit.list(tree.body, 0);
    }
}

struct Audit<'s> {
    source: &'s Source,
    script: Span,
}

impl Audit<'_> {
    fn span(&self, span: Span) {
        assert!(span.start <= span.end && self.script.contains(span), "{span:?} is no span");
        assert!(self.source.line_of(span.start) <= self.source.line_of(span.end));
    }

    fn list(&self, commands: &[Command], depth: usize) {
        let is_ordered = commands.is_sorted_by(|a, b| a.span.end <= b.span.start);
        assert!(is_ordered, "commands overlap: {commands:?}");
        commands.iter().for_each(|command| self.command(command, depth + 1));
    }

    fn command(&self, command: &Command, depth: usize) {
        // `a && b | c &` makes three commands around `b`, at one level of nesting.
        assert!(depth <= 4 * (MAX_NESTING + 1), "the tree is too deep");
        self.span(command.span);
        self.span(command.extent());
        command.forms.iter().for_each(|form| self.span(form.span));
        command.redirects.iter().for_each(|redirect| self.span(redirect.span));
        command.each_word(&mut |word, role| {
            let is_inside = role == Role::HereDocument || command.span.contains(word.span);
            assert!(is_inside, "{word:?} is outside {command:?}");
            let acts = |part: &Part| {
                part.commands().is_some()
                    || matches!(part.kind, PartKind::Arithmetic { .. })
                    || part.parameter().and_then(|it| it.operator_kind())
                        == Some(OperatorKind::AssignDefault)
            };
            assert!(!(command.has_inert_words() && word.any_part(acts)), "{word:?} is not inert");
            self.word(word, depth);
        });
        for list in lists_in(command) {
            let is_inside = list.iter().all(|inner| command.span.contains(inner.span));
            assert!(is_inside, "{list:?} is outside {command:?}");
            self.list(list, depth);
        }
    }

    fn word(&self, word: &Word, depth: usize) {
        self.span(word.span);
        word.arithmetic().each_operand(&mut |operand, _| self.span(operand.span));
        word.each_part(&mut |part: &Part| {
            self.span(part.span);
            assert!(word.span.contains(part.span), "{part:?} is outside {word:?}");
            if let PartKind::Parameter(parameter) = &part.kind {
                parameter.modifiers.iter().for_each(|modifier| self.span(modifier.span));
            }
            part.commands().into_iter().for_each(|body| self.list(body, depth));
        });
    }
}

pub fn lists_in<'t>(command: &'t Command) -> Vec<&'t [Command<'t>]> {
    let alone = std::slice::from_ref;
    match &command.kind {
        CommandKind::Simple(_) | CommandKind::Test(_) | CommandKind::Arithmetic(_) => Vec::new(),
        CommandKind::Pipeline(list)
        | CommandKind::AndOr { commands: list, .. }
        | CommandKind::Subshell(list)
        | CommandKind::Group(list)
        | CommandKind::Counted { body: list, .. } => vec![list],
        CommandKind::Not(inner)
        | CommandKind::Time(inner)
        | CommandKind::Background(inner)
        | CommandKind::Coprocess(inner) => vec![alone(inner)],
        CommandKind::If { branches, otherwise } => {
            let lists = branches.iter().flat_map(|branch| [branch.condition, branch.body]);
            lists.chain([&**otherwise]).collect()
        }
        CommandKind::While { branch, .. } => vec![&branch.condition, &branch.body],
        CommandKind::For(each) => vec![&each.body],
        CommandKind::Case { arms, .. } => arms.iter().map(|arm| arm.body).collect(),
        CommandKind::Function(function) => vec![alone(&function.body)],
    }
}
