//! Lists, `&&` and `||` chains, pipelines, and resuming after an error.

use super::{Checkpoint, Gathered, Parsed, Parser};
use crate::base::source::Span;
use crate::syntax::{
    Command, CommandKind, Connector, Form, FormKind, List, Obstacle, Rare, Unparsed,
};

/// What closes a list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Until {
    End,
    Parenthesis,
    Brace,
    Keywords(&'static [&'static str]),
    /// This keyword, or the body of one of zsh's short forms.
    Condition(&'static str),
    /// The end of a `case` arm; the keyword closes the whole `case`.
    Arm(&'static str),
}

impl<'t> Parser<'t> {
    pub(super) fn list(&mut self, until: Until) -> Parsed<List<'t>> {
        let mut commands: Gathered<Command> = Gathered::new();
        let mut has_exited = false;
        loop {
            self.skip_lines()?;
            if self.closes(until) || self.peek() == 0 {
                return Ok(self.keep_all(&commands));
            }
            if self.sees_lone_semicolon() {
                self.at += 1;
                let form =
                    Form { kind: FormKind::StraySemicolon, span: self.span_from(self.at - 1) };
                match commands.last_mut() {
                    Some(last) if last.has_form(FormKind::StraySemicolon) => {}
                    Some(last) => {
                        last.forms = Rare::new(&[&last.forms[..], &[form]].concat(), self.arena)
                    }
                    None if until == Until::End => commands.push(self.empty_command(form)),
                    None => self.forms.push(form),
                }
                continue;
            }
            let point = self.checkpoint();
            match self.statement(until) {
                Ok((command, terminated)) => {
                    has_exited |= self.depth == 0 && exits(&command);
                    commands.push(command);
                    if !terminated {
                        return Ok(self.keep_all(&commands));
                    }
                }
                // The shell never reads past its `exit`, so installers keep their payload there.
                Err(_) if has_exited => {
                    self.rewind(point);
                    self.text = &self.text[..self.at];
                }
                Err(obstacle) => self.recover(point, obstacle, until)?,
            }
        }
    }

    /// Marks the failed statement as unparsed, and moves on to the next line.
    fn recover(&mut self, point: Checkpoint, obstacle: Obstacle, until: Until) -> Parsed<()> {
        let failed_at = self.at;
        let may_resume = self.rewind(point) && obstacle != Obstacle::NestedTooDeeply;
        let ran_off_the_end = failed_at >= self.text.len();
        let end = self.line_end(if ran_off_the_end { point.at } else { failed_at });
        // Skipping the line would skip what closes this list too.
        let shares_line = self.text[..point.at].iter().rev().find(|b| !b" \t".contains(b));
        let is_inline = shares_line.is_some_and(|&byte| byte != b'\n');
        if until != Until::End && (!may_resume || is_inline) {
            self.at = failed_at;
            return Err(obstacle);
        }
        self.at = if may_resume { end } else { self.text.len() };
        self.unparsed.push(Unparsed { span: self.span_from(point.at), obstacle });
        Ok(())
    }

    fn closes(&self, until: Until) -> bool {
        let sees_closer =
            |closer| if closer == "}" { self.sees("}") } else { self.sees_keyword(closer) };
        match until {
            Until::End => false,
            Until::Parenthesis => self.peek() == b')',
            Until::Brace => self.peek() == b'}',
            Until::Keywords(keywords) => keywords.iter().any(|keyword| self.sees_keyword(keyword)),
            Until::Condition(keyword) => self.sees_keyword(keyword) || self.sees_omission(),
            Until::Arm(closer) => self.sees_arm_end() || sees_closer(closer),
        }
    }

    fn sees_arm_end(&self) -> bool {
        self.peek() == b';' && matches!(self.peek_at(1), b';' | b'&' | b'|')
    }

    pub(super) fn sees_lone_semicolon(&self) -> bool {
        self.peek() == b';' && !self.sees_arm_end()
    }

    /// One command with its terminator, and whether it had one.
    fn statement(&mut self, until: Until) -> Parsed<(Command<'t>, bool)> {
        let forms = self.forms.len();
        let mut command = self.and_or()?;
        self.skip_blanks();
        match self.peek() {
            b'&' => {
                let operator = self.at;
                self.at += 1;
                if self.sees_disown_mark() {
                    let is_bang = self.peek() == b'!';
                    self.at += 1;
                    self.form(FormKind::Disown, operator);
                    if is_bang {
                        self.form(FormKind::DisownBang, operator);
                    }
                    if self.peek() == b';' {
                        self.form(FormKind::DisownSemicolon, operator);
                    }
                }
                let span = command.span.to(self.span_from(operator));
                let is_disowned = self.forms.len() > forms;
                command = self.node(span, CommandKind::Background(self.keep(command)), forms);
                self.skip_blanks();
                if is_disowned && self.sees_lone_semicolon() {
                    self.at += 1;
                }
            }
            b';' if self.sees_lone_semicolon() => self.at += 1,
            b'\n' | 0 => {}
            _ if self.closes(until) || matches!(until, Until::Condition(_)) => {
                return Ok((command, false));
            }
            _ => return Err(Obstacle::Unexpected),
        }
        Ok((command, true))
    }

    /// To bash, `a &! b` is `a & ! b`.
    fn sees_disown_mark(&self) -> bool {
        let after = self.peek_at(1 + self.count_ahead(1, |byte| byte == b' '));
        self.peek() == b'|'
            || self.peek() == b'!'
                && (self.is_zsh() || matches!(after, 0 | b'\n' | b';' | b')' | b'}' | b'#'))
    }

    pub(super) fn and_or(&mut self) -> Parsed<Command<'t>> {
        let first = self.pipeline()?;
        let Some(connector) = self.connector() else { return Ok(first) };
        let mut span = first.span;
        let (mut commands, mut connectors) =
            (Gathered::from_slice(&[first]), Gathered::from_slice(&[connector]));
        while commands.len() == connectors.len() {
            self.skip_lines()?;
            let next = if self.sees_omission() || self.allows_omissions && self.peek() == b';' {
                let span = self.span_from(self.at);
                self.empty_command(Form { kind: FormKind::EmptyBody, span })
            } else {
                self.pipeline()?
            };
            span = span.to(next.span);
            commands.push(next);
            connectors.extend(self.connector());
        }
        let kind = CommandKind::AndOr {
            commands: self.keep_all(&commands),
            connectors: self.keep_all(&connectors),
        };
        Ok(self.node(span, kind, self.forms.len()))
    }

    fn connector(&mut self) -> Option<Connector> {
        self.skip_blanks();
        if self.eat_token("&&") {
            Some(Connector::And)
        } else {
            self.eat_token("||").then_some(Connector::Or)
        }
    }

    fn pipeline(&mut self) -> Parsed<Command<'t>> {
        let (start, forms) = (self.at, self.forms.len());
        let wrap: Option<fn(&'t Command<'t>) -> CommandKind<'t>> = match self.peek() {
            b'!' if self.eat_keyword("!") => Some(CommandKind::Not),
            b't' if !self.sees_function_named("time") && self.eat_keyword("time") => {
                self.skip_blanks();
                self.eat_keyword("-p");
                Some(CommandKind::Time)
            }
            _ => None,
        };
        if let Some(wrap) = wrap {
            let keyword = self.span_from(start);
            self.skip_blanks();
            let inner = if matches!(self.peek(), 0 | b'\n' | b';' | b')') {
                self.node(keyword, CommandKind::Simple(Default::default()), forms)
            } else {
                self.nested(Parser::pipeline)?
            };
            return Ok(self.node(keyword.to(inner.span), wrap(self.keep(inner)), forms));
        }
        let first = self.command()?;
        if !self.eat_pipe() {
            return Ok(first);
        }
        let mut stages = Gathered::from_slice(&[first]);
        loop {
            self.skip_lines()?;
            stages.push(self.command()?);
            if !self.eat_pipe() {
                let span = stages[0].span.to(stages[stages.len() - 1].span);
                return Ok(self.node(span, CommandKind::Pipeline(self.keep_all(&stages)), forms));
            }
        }
    }

    fn eat_pipe(&mut self) -> bool {
        self.skip_blanks();
        if self.eat("|&") {
            self.form(FormKind::PipeBoth, self.at - 2);
            return true;
        }
        self.token_length("||").is_none() && self.eat("|")
    }

    /// A command that owns the forms noted since there were `forms` of them.
    pub(super) fn node(&mut self, span: Span, kind: CommandKind<'t>, forms: usize) -> Command<'t> {
        self.commands += 1;
        let owned = Rare::new(&self.forms[forms..], self.arena);
        self.forms.truncate(forms);
        Command { span, kind, redirects: Rare::default(), forms: owned }
    }

    fn empty_command(&self, form: Form) -> Command<'t> {
        let (kind, forms) =
            (CommandKind::Simple(Default::default()), Rare::new(&[form], self.arena));
        Command { span: form.span, kind, redirects: Rare::default(), forms }
    }
}

fn exits(command: &Command) -> bool {
    let words = command.simple().map_or(&[][..], |simple| simple.words);
    match words.first().and_then(|word| word.plain()) {
        Some("exit") => true,
        Some("exec") => words.len() > 1,
        _ => false,
    }
}
