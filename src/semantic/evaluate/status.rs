//! The exit status of one command.

use super::arithmetic::NoNumber;
use super::condition::search;
use super::value::sole_constant;
use super::{Evaluator, Value};
use crate::semantic::{Site, Slot};
use crate::syntax::arithmetic::{Operand, OperandKind, Symbol};
use crate::syntax::{CommandKind, Condition, Primary, Word};
use crate::targets::{self, Feature, Shells};

const NOT_FOUND: Status = Status::Code(127);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Status {
    Code(i32),
    /// Some code other than 0.
    Failure,
    #[default]
    Unknown,
}

impl Status {
    pub fn of(is_success: bool) -> Status {
        Status::Code(i32::from(!is_success))
    }

    pub fn is_success(self) -> Option<bool> {
        match self {
            Status::Code(code) => Some(code == 0),
            Status::Failure => Some(false),
            Status::Unknown => None,
        }
    }

    /// What is known of a status that is one or the other.
    pub fn or(self, other: Status) -> Status {
        match (self.is_success(), other.is_success()) {
            _ if self == other => self,
            (Some(false), Some(false)) => Status::Failure,
            _ => Status::Unknown,
        }
    }
}

impl<'p> Evaluator<'p> {
    /// For a `case`, whether it can pick each arm and then none; for any other command, whether it
    /// can succeed and whether it can fail.
    pub fn outcomes(&self, site: Site<'p>) -> Vec<bool> {
        if let CommandKind::Case { subject, .. } = site.kind() {
            return self.arms(site, &self.word(site, subject));
        }
        let is_success = self.status(site).is_success();
        vec![is_success != Some(false), is_success != Some(true)]
    }

    /// Of a command that the graph does not take apart.
    pub(super) fn status(&self, site: Site<'p>) -> Status {
        let command = site.command();
        // A redirection can fail, unless it is to `/dev/null` or to another descriptor.
        let is_safe =
            |word: &Word| word.plain().is_some_and(|it| it == "/dev/null" || it.len() == 1);
        let may_fail =
            !command.redirects.iter().all(|it| it.symbol.starts_with("<<") || is_safe(&it.target));
        let status = match (site.kind(), command.condition()) {
            (CommandKind::Test(_), Some(condition)) if !self.has(site, Feature::DoubleBrackets) => {
                self.missing_brackets(site, condition)
            }
            (_, Some(condition)) => {
                // A script that silences `[[` is asking whether the shell has it.
                self.ask_shell_if(command.simple().is_none() && !command.redirects.is_empty());
                self.test(site, condition)
            }
            (CommandKind::Arithmetic(expression), _) => self.arithmetic_command(site, expression),
            (CommandKind::Simple(_), _) => self.simple(site),
            (CommandKind::Subshell(_), _) => self.run_subshell(site, Slot::Body(0)).status,
            (CommandKind::Pipeline(_), _) => self
                .search_of_version(site)
                .unwrap_or_else(|| site.last_child().map_or(Status::Unknown, |it| self.grep(it))),
            (CommandKind::Function(function), _) if !function.names.is_empty() => Status::Code(0),
            _ => Status::Unknown,
        };
        if may_fail { status.or(Status::Failure) } else { status }
    }

    pub(super) fn ask_shell_if(&self, asks: bool) {
        self.has_asked_shell.set(self.has_asked_shell.get() || asks);
        self.has_seen_shell.set(self.has_seen_shell.get() || asks);
    }

    /// `[[` is then a command that is not found, and what follows its `||` is another command.
    fn missing_brackets(&self, site: Site<'p>, condition: &Condition) -> Status {
        self.ask_shell_if(!site.command().redirects.is_empty());
        let may_name_program = |value: &Value| {
            let names = |c: char| c.is_alphabetic() || "/.:_".contains(c);
            value.constant().is_none_or(|it| it.starts_with(names))
        };
        let (mut count, mut may_succeed) = (0, false);
        condition.each_primary(&mut |primary, is_negated| {
            count += 1;
            may_succeed |= is_negated;
            if let (Primary::Word(first) | Primary::Binary { left: first, .. }, Condition::Any(_)) =
                (primary, condition)
            {
                may_succeed |= count > 1 && self.word(site, first).iter().any(may_name_program);
            }
        });
        if count > 1 && may_succeed { Status::Unknown } else { Status::Failure }
    }

    fn arithmetic_command(&self, site: Site<'p>, word: &Word) -> Status {
        if self.has(site, Feature::ArithmeticCommand) {
            return match self.arithmetic(site, word) {
                Ok(number) => Status::of(number != 0.0),
                Err(NoNumber::Error) => Status::Failure,
                Err(NoNumber::Unknown) => Status::Unknown,
            };
        }
        // It is then a command in two subshells, and is not found unless it reads as more than that.
        let expression = word.arithmetic();
        let is_command = |operand: &Operand| match &operand.kind {
            OperandKind::Number(_) | OperandKind::Variable { .. } => true,
            OperandKind::Expansion(part) => {
                self.part(site, part).iter().all(|it| it.is_filled() == Some(true))
            }
            _ => false,
        };
        let stays_missing = |(operator, next): (&Symbol, &Operand)| match operator.text {
            "||" | "|" | "&" | ";" => is_command(next) && next.prefixes.is_empty(),
            symbol => symbol != "<<" && !operator.assigns(),
        };
        let (first, rest) = (&expression.operands[0], &expression.operands[1..]);
        match &first.prefixes[..] {
            _ if !is_command(first)
                || !expression.operators.iter().zip(rest).all(stays_missing) =>
            {
                Status::Unknown
            }
            [] => Status::Failure,
            [not] if not.text == "!" && rest.is_empty() && !self.may_stop(site) => {
                Status::of(not.span.end < first.span.start)
            }
            _ => Status::Unknown,
        }
    }

    fn simple(&self, site: Site<'p>) -> Status {
        let code = |word| sole_constant(&self.word(site, word))?.parse::<u8>().ok();
        if let Some(function) = site.callee() {
            return self.run_function(site, function).status;
        }
        match (site.name(), site.arguments()) {
            ("true" | ":" | "echo" | "break" | "continue", _) => Status::Code(0),
            ("false", _) => Status::Code(1),
            ("return" | "exit", []) => {
                self.state_at(site, |state| state.status).unwrap_or_default()
            }
            ("return" | "exit", [word]) => {
                code(word).map_or(Status::Unknown, |it| Status::Code(it.into()))
            }
            ("", _) => match site.words() {
                [] if site.subtree().len() == 1 => Status::Code(0),
                [flag] => {
                    let status = |value: &Value| match value.constant().as_deref() {
                        Some("true" | ":") => Status::Code(0),
                        Some("false") => Status::Code(1),
                        _ => Status::Unknown,
                    };
                    self.word(site, flag).iter().map(status).reduce(Status::or).unwrap_or_default()
                }
                _ => Status::Unknown,
            },
            ("command" | "type" | "which" | "hash", _) => self.look_up(site).unwrap_or_default(),
            ("grep", _) => self.search_of_release(site).unwrap_or_else(|| self.grep(site)),
            ("shopt" | "declare" | "typeset" | "local", _) if self.is_too_new(site) => {
                Status::Failure
            }
            // A missing `source` is reported as such, and is never meant as a test.
            (name, _) => match self.has_builtin(site, name).filter(|_| name != "source") {
                Some(false) => NOT_FOUND,
                Some(true) => Status::Unknown,
                None if self.has_program(site, name) == Some(false) => NOT_FOUND,
                None => self.version_query(site).unwrap_or_default(),
            },
        }
    }

    /// Whether a builtin has an option that came with a later bash than this one.
    fn is_too_new(&self, site: Site) -> bool {
        let Some(shell) = self.viewpoint.map(|it| it.shell).filter(|it| Shells::BASH.contains(*it))
        else {
            return false;
        };
        let flags = site.flags("");
        let names = flags.operands.iter().filter(|_| site.name() == "shopt");
        let of_letter =
            |letter| targets::uneven_option(site.name(), letter).map(|it| it.shells).collect();
        let mut having = (names.filter_map(|it| targets::shopt_option(it.plain()?)))
            .chain(flags.flags.iter().map(|it| of_letter(it.letter)));
        let is_later = |it: Shells| !(it & Shells::BASH).is_empty() && !it.contains(shell);
        let is_too_new = having.any(is_later);
        self.ask_shell_if(is_too_new);
        is_too_new
    }

    /// `None` for a name that is no builtin of only some shells.
    fn has_builtin(&self, site: Site, name: &str) -> Option<bool> {
        let shells = targets::uneven_builtin(name)
            .filter(|_| site.definitions(name).next().is_none())?
            .shells;
        self.ask_shell_if(name != "source");
        Some(shells.contains(self.viewpoint?.shell))
    }

    /// `command -v name`, and its like.
    fn look_up(&self, site: Site<'p>) -> Option<Status> {
        let flags = site.flags("");
        let [word] = flags.operands else { return None };
        let name = sole_constant(&self.word(site, word))?;
        let Some(has_it) = self.has_builtin(site, &name) else {
            let has_it = self.has_program(site, &name).or_else(|| self.has_utility(site, &name));
            return has_it.map(Status::of);
        };
        self.ask_shell_if(true);
        let sees_builtins = match site.name() {
            "which" | "hash" => self.has(site, Feature::WhichBuiltin) == (site.name() == "which"),
            "type" if flags.has('t') => self.has(site, Feature::TypeWord),
            _ => !flags.has_any("pP"),
        };
        if has_it { sees_builtins.then_some(Status::Code(0)) } else { Some(Status::Failure) }
    }

    /// `… | grep -q pattern`
    fn grep(&self, site: Site<'p>) -> Status {
        let flags = site.flags("");
        let is_modelled =
            site.name() == "grep" && flags.flags.iter().all(|it| "qiEvs".contains(it.letter));
        let ([pattern], true) = (flags.operands, is_modelled) else { return Status::Unknown };
        // In a basic expression, these characters are operators only after a backslash.
        let extended = |basic: &str| {
            basic
                .chars()
                .map(|it| if "(){}+?|".contains(it) { format!("[{it}]") } else { it.to_string() })
                .collect()
        };
        let pattern = pattern.constant().filter(|it| flags.has('E') || !it.contains('\\'));
        let pattern: Option<String> =
            pattern.map(|it| if flags.has('E') { it.into() } else { extended(&it) });
        let status = |input: &Value| {
            let text = input.constant()?;
            let line = text.strip_suffix('\n').filter(|it| !it.contains('\n'))?;
            Some(Status::of(search(pattern.as_ref()?, flags.has('i'), line)? != flags.has('v')))
        };
        self.piped_into(site)
            .iter()
            .map(|it| status(it).unwrap_or_default())
            .reduce(Status::or)
            .unwrap_or_default()
    }
}
