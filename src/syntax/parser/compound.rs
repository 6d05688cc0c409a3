//! Compound commands and function definitions, with zsh's short and alternate forms.

use super::list::Until;
use super::word::Mode;
use super::{Gathered, Parsed, Parser, ends_word, is_blank};
use crate::syntax::{
    Arm, Branch, Command, CommandKind, For, Form, FormKind, Function, List, Obstacle, Rare, Word,
    is_name_byte,
};

type Words<'t> = &'t [Word<'t>];

const CLOSERS: &[&str] = &["then", "elif", "else", "fi", "do", "done", "esac"];

impl<'t> Parser<'t> {
    pub(super) fn command(&mut self) -> Parsed<Command<'t>> {
        self.nested(|parser| {
            let (start, forms) = (parser.at, parser.forms.len());
            let mut redirects = Gathered::new();
            while let Some(redirect) = parser.redirect()? {
                redirects.push(redirect);
                parser.skip_blanks();
            }
            let after_redirects = parser.at;
            let Some(kind) = parser.compound()? else {
                return parser.simple(start, &mut redirects, forms);
            };
            if !redirects.is_empty() {
                let span = parser.span(start, after_redirects);
                parser.forms.push(Form { kind: FormKind::LeadingRedirect, span });
            }
            let mut span = parser.span_from(start);
            if let Some(end) = short_body_end(&kind, &parser.forms[forms..]) {
                span.end = end;
            }
            parser.skip_blanks();
            while let Some(redirect) = parser.redirect()? {
                span = span.to(redirect.span);
                redirects.push(redirect);
                parser.skip_blanks();
            }
            Ok(Command {
                redirects: Rare::new(&redirects, parser.arena),
                ..parser.node(span, kind, forms)
            })
        })
    }

    fn compound(&mut self) -> Parsed<Option<CommandKind<'t>>> {
        let start = self.at;
        let kind = match self.peek() {
            b'(' if self.eat_empty_parentheses() => {
                self.form(FormKind::AnonymousFunction, start);
                self.function(&[])?
            }
            b'(' => match self.double_parentheses()? {
                Some(expression) => CommandKind::Arithmetic(self.keep(expression)),
                None => self.subshell()?,
            },
            b'{' if self.sees_open_brace() => self.group()?,
            b'}' if ends_word(self.peek_at(1)) => return Err(Obstacle::Unexpected),
            b'[' if self.eat_keyword("[[") => CommandKind::Test(self.kept(Parser::test)?),
            b'i' if self.eat_keyword("if") => self.conditional()?,
            b'w' if self.eat_keyword("while") => self.while_loop(false)?,
            b'u' if self.eat_keyword("until") => self.while_loop(true)?,
            b'f' if self.eat_keyword("for") => self.for_loop()?,
            b'f' if self.eat_keyword("function") => self.keyword_function(start)?,
            b'c' if self.eat_keyword("case") => self.case()?,
            b'c' if self.eat_keyword("coproc") => self.coprocess()?,
            b's' if self.eat_optional_keyword("select", FormKind::Select) => self.for_loop()?,
            b'f' if self.is_zsh() && self.eat_optional_keyword("foreach", FormKind::Foreach) => {
                self.foreach_loop()?
            }
            b'r' if self.is_zsh() && self.eat_optional_keyword("repeat", FormKind::Repeat) => {
                self.skip_blanks();
                CommandKind::Counted {
                    header: self.kept(Parser::required_word)?,
                    body: self.loop_body()?,
                }
            }
            b't' | b'e' | b'f' | b'd' if CLOSERS.iter().any(|it| self.sees_keyword(it)) => {
                return Err(Obstacle::Unexpected);
            }
            _ => return Ok(None),
        };
        Ok(Some(kind))
    }

    /// A keyword that some shell lacks, and that its scripts may use as a function's name.
    fn eat_optional_keyword(&mut self, keyword: &str, form: FormKind) -> bool {
        let start = self.at;
        let eaten = !self.sees_function_named(keyword) && self.eat_keyword(keyword);
        if eaten {
            self.form(form, start);
        }
        eaten
    }

    pub(super) fn sees_function_named(&self, name: &str) -> bool {
        self.sees(name) && self.rest()[name.len()..].trim_ascii_start().starts_with(b"()")
    }

    pub(super) fn sees_empty_parentheses(&self) -> bool {
        self.peek() == b'(' && self.peek_at(1 + self.count_ahead(1, is_blank)) == b')'
    }

    pub(super) fn eat_empty_parentheses(&mut self) -> bool {
        let seen = self.sees_empty_parentheses();
        if seen {
            self.at += 2 + self.count_ahead(1, is_blank);
        }
        seen
    }

    /// `((` also opens two subshells, so only the closing tells.
    pub(super) fn double_parentheses(&mut self) -> Parsed<Option<Word<'t>>> {
        if !self.sees("((") {
            return Ok(None);
        }
        self.attempt(|parser| {
            parser.at += 2;
            let expression = parser.word(Mode::Arithmetic)?;
            parser.expect("))")?;
            Ok(expression)
        })
    }

    fn subshell(&mut self) -> Parsed<CommandKind<'t>> {
        self.at += 1;
        let body = self.body(Until::Parenthesis)?;
        self.expect(")")?;
        Ok(CommandKind::Subshell(body))
    }

    fn sees_open_brace(&self) -> bool {
        self.peek() == b'{' && (self.is_zsh() || ends_word(self.peek_at(1)))
    }

    fn group(&mut self) -> Parsed<CommandKind<'t>> {
        let body = self.braces()?;
        let blanks = self.count_ahead(0, is_blank);
        if !self.rest()[blanks..].starts_with(b"always") {
            return Ok(CommandKind::Group(body));
        }
        self.at += blanks;
        self.form_ahead(FormKind::Always, "always".len());
        self.at += "always".len();
        self.skip_lines()?;
        let cleanup = self.braces()?;
        Ok(CommandKind::Group(self.keep_all(&[body, cleanup].concat())))
    }

    fn braces(&mut self) -> Parsed<List<'t>> {
        if !self.sees_keyword("{") && self.peek_at(1) != b'}' {
            self.form_ahead(FormKind::UnspacedBrace, 1);
        }
        self.expect("{")?;
        self.open_braces += 1;
        let body = self.body(Until::Brace)?;
        self.open_braces -= 1;
        if let Some(last) = body.last().filter(|last| needs_terminator(last)) {
            let gap = self.text[..self.at].iter().rev().find(|byte| !b" \t".contains(byte));
            let is_terminated = matches!(gap, Some(b';' | b'\n'));
            if !is_terminated || last.span.end == self.span_from(self.at).start {
                self.form_ahead(FormKind::UnterminatedBrace, 1);
            }
        }
        self.expect("}")?;
        Ok(body)
    }

    /// A list that bash and sh require to hold a command.
    fn body(&mut self, until: Until) -> Parsed<List<'t>> {
        let unparsed = self.unparsed.len();
        let body = self.list(until)?;
        if body.is_empty() && self.unparsed.len() == unparsed {
            self.form_ahead(FormKind::EmptyBody, self.count_ahead(0, is_name_byte).max(1));
        }
        Ok(body)
    }

    /// The body of zsh's `if [[ a ]] { b }` or `if [[ a ]] b`.
    fn short_body(&mut self, braced: FormKind) -> Parsed<List<'t>> {
        if self.peek() == b'{' {
            self.form_ahead(braced, 1);
            return self.braces();
        }
        if self.sees_omission() {
            self.form_ahead(FormKind::ShortBody, 0);
            return Ok(List::default());
        }
        let start = self.at;
        let command = self.and_or()?;
        let span = self.span_from(start).to(command.span);
        self.forms.push(Form { kind: FormKind::ShortBody, span });
        Ok(self.keep_all(&[command]))
    }

    fn conditional(&mut self) -> Parsed<CommandKind<'t>> {
        let mut branches = Gathered::new();
        let mut needs_fi;
        loop {
            let condition = self.body(Until::Condition("then"))?;
            needs_fi = self.eat_keyword("then");
            let body = match self.peek() {
                _ if needs_fi => self.body(Until::Keywords(&["elif", "else", "fi"]))?,
                0 => return Err(Obstacle::Expected("then")),
                _ => self.short_body(FormKind::BracedBody)?,
            };
            branches.push(Branch { condition, body });
            self.at += self.count_ahead(0, is_blank);
            if !self.eat_keyword("elif") {
                break;
            }
        }
        let mut otherwise = List::default();
        if self.eat_keyword("else") {
            self.skip_lines()?;
            needs_fi |= self.peek() != b'{';
            otherwise =
                if needs_fi { self.body(Until::Keywords(&["fi"]))? } else { self.braces()? };
        }
        if needs_fi {
            self.expect_keyword("fi")?;
        }
        Ok(CommandKind::If { branches: self.keep_all(&branches), otherwise })
    }

    fn while_loop(&mut self, until: bool) -> Parsed<CommandKind<'t>> {
        let condition = self.body(Until::Condition("do"))?;
        let body = match self.peek() {
            0 => return Err(Obstacle::Expected("do")),
            b'{' => self.short_body(FormKind::BracedBody)?,
            _ => self.loop_body()?,
        };
        Ok(CommandKind::While { until, branch: Branch { condition, body } })
    }

    fn loop_body(&mut self) -> Parsed<List<'t>> {
        self.skip_blanks();
        if self.sees_lone_semicolon() {
            self.at += 1;
        }
        self.skip_lines()?;
        if !self.eat_keyword("do") {
            return self.short_body(FormKind::BracedLoopBody);
        }
        let body = self.body(Until::Keywords(&["done"]))?;
        self.expect_keyword("done")?;
        Ok(body)
    }

    fn for_loop(&mut self) -> Parsed<CommandKind<'t>> {
        self.skip_blanks();
        let start = self.at;
        if let Some(header) = self.double_parentheses()? {
            self.form(FormKind::ArithmeticFor, start);
            return Ok(CommandKind::Counted { header: self.keep(header), body: self.loop_body()? });
        }
        let (names, items) = self.loop_header()?;
        let body = self.loop_body()?;
        Ok(CommandKind::For(self.keep(For { names, items, body })))
    }

    fn foreach_loop(&mut self) -> Parsed<CommandKind<'t>> {
        let forms = self.forms.len();
        self.skip_blanks();
        let (names, items) = self.loop_header()?;
        self.eat(";");
        self.skip_lines()?;
        self.forms.truncate(forms);
        let body = if self.sees_keyword("do") || self.peek() == b'{' {
            self.loop_body()?
        } else {
            let body = self.list(Until::Keywords(&["end"]))?;
            self.expect_keyword("end")?;
            body
        };
        Ok(CommandKind::For(self.keep(For { names, items, body })))
    }

    fn loop_header(&mut self) -> Parsed<(Words<'t>, Option<Words<'t>>)> {
        let mut names = vec![self.name_word()?];
        self.skip_blanks();
        while is_name_byte(self.peek()) && !self.sees_keyword("in") && !self.sees_keyword("do") {
            let start = self.at;
            names.push(self.name_word()?);
            if names.len() == 2 {
                self.form(FormKind::SeveralLoopNames, start);
            }
            self.skip_blanks();
        }
        let start = self.at;
        if self.eat("(") {
            let items: Vec<Word> = self.elements()?.iter().map(|element| element.value).collect();
            self.form(FormKind::ParenthesisedItems, start);
            return Ok((self.keep_all(&names), Some(self.keep_all(&items))));
        }
        self.skip_lines()?;
        let items = if self.eat_keyword("in") { Some(self.words()?) } else { None };
        Ok((self.keep_all(&names), items))
    }

    fn case(&mut self) -> Parsed<CommandKind<'t>> {
        self.skip_blanks();
        let subject = self.kept(Parser::required_word)?;
        self.skip_stray_semicolons()?;
        let closer = if self.peek() == b'{' {
            self.form_ahead(FormKind::BracedBody, 1);
            self.at += 1;
            "}"
        } else {
            self.expect_keyword("in")?;
            "esac"
        };
        let braces = usize::from(closer == "}");
        self.open_braces += braces;
        let mut arms = Gathered::new();
        loop {
            self.skip_stray_semicolons()?;
            if self.eat_keyword(closer) {
                self.open_braces -= braces;
                return Ok(CommandKind::Case { subject, arms: self.keep_all(&arms) });
            }
            if self.peek() == 0 {
                return Err(Obstacle::Expected(closer));
            }
            arms.push(self.arm(closer)?);
        }
    }

    fn skip_stray_semicolons(&mut self) -> Parsed<()> {
        self.skip_lines()?;
        while self.sees_lone_semicolon() {
            self.form_ahead(FormKind::StraySemicolon, 1);
            self.at += 1;
            self.skip_lines()?;
        }
        Ok(())
    }

    fn arm(&mut self, closer: &'static str) -> Parsed<Arm<'t>> {
        // A leading `(` is zsh's grouping, as in `(a|b)c)`, or else the optional one.
        let grouped = if self.peek() == b'(' { self.attempt(Parser::patterns)? } else { None };
        let patterns = match grouped {
            Some(patterns) => patterns,
            None => self.arm_head()?,
        };
        let body = self.list(Until::Arm(closer))?;
        let end = self.at;
        if self.eat(";;&") {
            self.form(FormKind::CaseRetestBash, end);
        } else if self.eat(";&") {
            self.form(FormKind::CaseFallThrough, end);
        } else if self.eat(";|") {
            self.form(FormKind::CaseRetestZsh, end);
        } else {
            self.eat(";;");
        }
        Ok(Arm { patterns, body })
    }

    fn arm_head(&mut self) -> Parsed<&'t [Word<'t>]> {
        if self.peek() == b'(' && self.is_zsh() {
            // zsh reads `(a b|c)` as one word, blanks and all.
            if let Some(patterns) =
                self.attempt(|parser| parser.expect("(").and(parser.patterns()))?
            {
                return Ok(patterns);
            }
            return Ok(std::slice::from_ref(self.kept(Parser::required_word)?));
        }
        self.eat("(");
        self.patterns()
    }

    fn patterns(&mut self) -> Parsed<&'t [Word<'t>]> {
        let mut patterns = Gathered::new();
        loop {
            self.at += self.count_ahead(0, is_blank);
            if self.eat("\\\n") {
                continue;
            }
            let pattern = self.word(Mode::Pattern)?;
            if pattern.parts.is_empty() && !self.is_zsh() {
                return Err(Obstacle::Unexpected);
            }
            patterns.push(pattern);
            self.skip_blanks();
            if !self.eat("|") {
                self.expect(")")?;
                return Ok(self.keep_all(&patterns));
            }
        }
    }

    fn keyword_function(&mut self, start: usize) -> Parsed<CommandKind<'t>> {
        let keyword = self.span_from(start);
        let mut names = Gathered::new();
        self.skip_blanks();
        while !ends_word(self.peek()) && self.peek() != b'{' {
            names.push(self.word(Mode::FunctionName)?);
            self.skip_blanks();
            if !self.is_zsh() {
                break;
            }
        }
        self.eat_empty_parentheses();
        let kind =
            if names.is_empty() { FormKind::AnonymousFunction } else { FormKind::FunctionKeyword };
        self.forms.push(Form { kind, span: keyword });
        self.function(&names)
    }

    /// The rest of a definition, after the names and the `()`.
    pub(super) fn function(&mut self, names: &[Word<'t>]) -> Parsed<CommandKind<'t>> {
        if let [first, .., last] = names {
            let span = first.span.to(last.span);
            self.forms.push(Form { kind: FormKind::SeveralFunctionNames, span });
        }
        self.skip_lines()?;
        if self.allows_omissions && self.sees_lone_semicolon() {
            self.at += 1;
            self.skip_lines()?;
        }
        let body = self.command()?;
        if body.simple().is_some() && !names.is_empty() {
            let span = body.span;
            self.forms.push(Form { kind: FormKind::SimpleFunctionBody, span });
        }
        let arguments = if names.is_empty() { self.words()? } else { &[] };
        Ok(CommandKind::Function(self.keep(Function {
            names: self.keep_all(names),
            body,
            arguments,
        })))
    }

    fn coprocess(&mut self) -> Parsed<CommandKind<'t>> {
        self.skip_blanks();
        let name = self.count_ahead(0, is_name_byte);
        let start = self.at;
        let opens = |it: &Self| {
            ["{", "(", "while ", "until ", "for ", "if ", "case "].iter().any(|word| it.sees(word))
        };
        if name > 0 && !opens(self) {
            self.at += name;
            self.skip_blanks();
            let body = opens(self).then_some(self.at);
            self.at = start;
            if let Some(body) = body {
                self.form_ahead(FormKind::NamedCoprocess, name);
                self.at = body;
            }
        }
        Ok(CommandKind::Coprocess(self.kept(Parser::command)?))
    }
}

/// Where a command ends that has no closing word. The cursor is past any comment by then.
fn short_body_end(kind: &CommandKind, forms: &[Form]) -> Option<u32> {
    let short = forms.last().filter(|form| form.kind == FormKind::ShortBody).map(|it| it.span.end);
    match kind {
        CommandKind::Function(function) => {
            Some(function.arguments.last().map_or(function.body.span.end, |last| last.span.end))
        }
        CommandKind::Coprocess(inner) => Some(inner.span.end),
        // A branch in the long form may follow the short one.
        CommandKind::If { branches, otherwise } => short.filter(|&end| {
            let inside = branches.iter().flat_map(|it| it.condition.iter().chain(it.body));
            inside.chain(*otherwise).all(|command| command.span.end <= end)
        }),
        _ => short,
    }
}

/// bash takes `}` for the end of a group only where a command could begin.
fn needs_terminator(command: &Command) -> bool {
    match &command.kind {
        CommandKind::Simple(_) => true,
        CommandKind::Pipeline(commands) | CommandKind::AndOr { commands, .. } => {
            commands.last().is_some_and(needs_terminator)
        }
        CommandKind::Not(inner) | CommandKind::Time(inner) => needs_terminator(inner),
        _ => !command.redirects.is_empty(),
    }
}
