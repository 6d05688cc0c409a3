//! How a test comes out in each shell, where the shell alone decides it.

use std::cell::Cell;

use super::pattern_matches;
use crate::semantic::{Site, Slot};
use crate::syntax::arithmetic::{self, TokenKind};
use crate::syntax::{CommandKind, Condition, Connector, Word};
use crate::targets::{self, Builtin};
use crate::targets::{Shell, Shells};

/// Predicates that call predicates are followed this far.
const MOST_DEPTH: usize = 3;
pub const LARGEST_PREDICATE: usize = 30;
/// Longer `&&` chains and `elif` ladders are not searched for guards past this point.
const LONGEST_CHAIN: usize = 64;

/// The shells in which a command can succeed, and those in which it can fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Truth {
    pub yes: Shells,
    pub no: Shells,
}

impl Truth {
    pub const UNKNOWN: Truth = Truth { yes: Shells::ALL, no: Shells::ALL };
    const TRUE: Truth = Truth { yes: Shells::ALL, no: Shells::NONE };

    fn only_in(shells: Shells) -> Truth {
        Truth { yes: shells, no: Shells::ALL - shells }
    }

    fn not(self) -> Truth {
        Truth { yes: self.no, no: self.yes }
    }

    pub fn then(self, connector: Connector, next: Truth) -> Truth {
        match connector {
            Connector::And => Truth { yes: self.yes & next.yes, no: self.no | self.yes & next.no },
            Connector::Or => self.not().then(Connector::And, next.not()).not(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Judge<'p> {
    pub level: usize,
    pub depth: usize,
    /// The call of the predicate being judged, for its `$1`.
    pub call: Option<Site<'p>>,
}

impl<'p> Judge<'p> {
    pub fn new(level: usize) -> Judge<'p> {
        Judge { level, depth: 0, call: None }
    }

    /// The shells that `parent` lets into one of its lists.
    pub fn entering(self, parent: Site<'p>, slot: Slot) -> Shells {
        match (parent.kind(), slot) {
            (_, Slot::Body(n) | Slot::Condition(n) | Slot::Operand(n))
                if n as usize > LONGEST_CHAIN =>
            {
                Shells::ALL
            }
            (CommandKind::If { .. } | CommandKind::Case { .. }, Slot::Body(n)) => {
                self.choices(parent).get(n as usize).copied().unwrap_or(Shells::ALL)
            }
            (CommandKind::If { .. }, Slot::Condition(n)) => {
                (0..n).fold(Shells::ALL, |left, n| left & self.list(parent, Slot::Condition(n)).no)
            }
            (CommandKind::AndOr { connectors, .. }, Slot::Operand(n @ 1..)) => {
                let before = self.chain(parent, n as usize);
                match connectors[n as usize - 1] {
                    Connector::And => before.yes,
                    Connector::Or => before.no,
                }
            }
            _ => Shells::ALL,
        }
    }

    /// For an `if` or a `case`: who takes each branch, and last who takes none of the tested ones.
    pub fn choices(self, site: Site<'p>) -> Vec<Shells> {
        let tests: Vec<Truth> = match site.kind() {
            CommandKind::If { branches, .. } => {
                let tested = 0..branches.len().min(LONGEST_CHAIN) as u32;
                tested.map(|n| self.list(site, Slot::Condition(n))).collect()
            }
            CommandKind::Case { subject, arms } => {
                let told = Cell::new(false);
                self.text(site, subject, Shell::Bash, &told);
                let fits = |shell: Shell, patterns: &[Word]| {
                    let text = &told.get().then(|| {
                        self.text(site, subject, shell.dialect().usual_shell(), &told)
                    })??;
                    patterns.iter().try_fold(false, |any, it| {
                        Some(any || pattern_matches(&it.constant()?, text))
                    })
                };
                arms.iter().map(|arm| by_shell(|shell| fits(shell, arm.patterns))).collect()
            }
            _ => Vec::new(),
        };
        let mut left = Shells::ALL;
        let mut choices = Vec::with_capacity(tests.len() + 1);
        for test in tests {
            choices.push(left & test.yes);
            left = left & test.no;
        }
        choices.push(left);
        choices
    }

    fn list(self, parent: Site<'p>, slot: Slot) -> Truth {
        parent.children_in(slot).last().map_or(Truth::UNKNOWN, |last| self.command(last))
    }

    /// The first `length` operands of an `&&` and `||` chain.
    fn chain(self, site: Site<'p>, length: usize) -> Truth {
        let CommandKind::AndOr { connectors, .. } = site.kind() else { return Truth::UNKNOWN };
        let connectors = std::iter::once(&Connector::And).chain(*connectors);
        let operands = connectors.zip(site.children()).take(length);
        operands
            .fold(Truth::TRUE, |truth, (&connector, it)| truth.then(connector, self.command(it)))
    }

    pub fn command(self, site: Site<'p>) -> Truth {
        match site.kind() {
            CommandKind::Simple(_) => self.simple(site),
            CommandKind::Test(condition) if site.command().redirects.is_empty() => {
                self.condition(site, condition)
            }
            // sh has no `[[`, and a script that silences it is asking just that.
            CommandKind::Test(condition) => Truth::only_in(Shells::BASH_ZSH)
                .then(Connector::And, self.condition(site, condition)),
            CommandKind::Arithmetic(expression) => self.arithmetic(site, expression),
            CommandKind::Not(_) => self.list(site, Slot::Body(0)).not(),
            CommandKind::Group(_) | CommandKind::Subshell(_) => self.list(site, Slot::Body(0)),
            CommandKind::AndOr { commands, .. } => self.chain(site, commands.len()),
            _ => Truth::UNKNOWN,
        }
    }

    fn simple(self, site: Site<'p>) -> Truth {
        let arguments = site.arguments();
        let asked_for = || {
            let name = site.flags("").operands.first()?.constant()?;
            let shells = targets::uneven_builtin(&name)?.shells;
            let is_defined = site.definitions(&name).next().is_some();
            (!is_defined).then(|| Truth { yes: shells, no: Shells::ALL - shells })
        };
        match site.name() {
            "[" => self.test(site, &arguments[..arguments.len().saturating_sub(1)]),
            "test" => self.test(site, arguments),
            // A variable in front holds `builtin` or `command`.
            "" if arguments.len() > 1 && arguments[0].plain() == Some("[") => {
                self.test(site, &arguments[1..arguments.len() - 1])
            }
            "command" | "type" | "which" | "hash" => asked_for().unwrap_or(Truth::UNKNOWN),
            "" if site.words().is_empty() && site.children().next().is_none() => Truth::TRUE,
            "" => self.decided(|shell, told| {
                match &*self.text(site, site.words().first()?, shell, told)? {
                    "true" | ":" => Some(true),
                    "false" => Some(false),
                    _ => None,
                }
            }),
            name => match (site.callee(), targets::uneven_builtin(name)) {
                (Some(function), _) => self.predicate(site, function),
                (None, Some(Builtin { shells, .. })) if name != "source" => {
                    Truth { yes: shells, no: Shells::ALL }
                }
                (None, _) => Truth::UNKNOWN,
            },
        }
    }

    fn predicate(self, call: Site<'p>, function: Site<'p>) -> Truth {
        if self.depth >= MOST_DEPTH || function.subtree().len() > LARGEST_PREDICATE {
            return Truth::UNKNOWN;
        }
        let judge = Judge { depth: self.depth + 1, call: Some(call), ..self };
        let mut truth = Truth { yes: Shells::NONE, no: Shells::NONE };
        for body in function.children_in(Slot::Body(0)) {
            judge.gather_results(body, Shells::ALL, true, &mut truth);
        }
        if truth.yes.is_empty() || truth.no.is_empty() || truth.yes | truth.no != Shells::ALL {
            return Truth::UNKNOWN;
        }
        truth
    }

    /// Adds the statuses with which the function can end in `site`; gives the shells that go on.
    fn gather_results(
        self,
        site: Site<'p>,
        shells: Shells,
        is_last: bool,
        truth: &mut Truth,
    ) -> Shells {
        let list = |slot, mut shells: Shells, truth: &mut Truth| {
            if is_last && site.children_in(slot).next().is_none() {
                truth.yes = truth.yes | shells;
            }
            for child in site.children_in(slot) {
                let is_last = is_last && child.later_siblings().next().is_none();
                shells = self.gather_results(child, shells, is_last, truth);
            }
            shells
        };
        let (result, going_on) = match site.kind() {
            CommandKind::Group(_) => return list(Slot::Body(0), shells, truth),
            CommandKind::If { .. } | CommandKind::Case { .. } => {
                let choices = (0..).zip(self.choices(site));
                return choices.fold(Shells::NONE, |on, (n, it)| {
                    on | list(Slot::Body(n), shells & it, truth)
                });
            }
            CommandKind::AndOr { connectors, .. } if site.data().may_leave => {
                let mut state = Truth { yes: shells, no: Shells::NONE };
                for (&connector, operand) in
                    std::iter::once(&Connector::And).chain(*connectors).zip(site.children())
                {
                    let entering = if connector == Connector::And { state.yes } else { state.no };
                    let on = self.gather_results(operand, entering, false, truth);
                    let own = self.command(operand);
                    state = state.then(connector, Truth { yes: own.yes & on, no: own.no & on });
                }
                (state, state.yes | state.no)
            }
            _ if site.name() == "return" => {
                let result = match site.arguments().first().and_then(Word::plain) {
                    Some("0") => Truth::TRUE,
                    Some(_) => Truth::TRUE.not(),
                    None => {
                        site.earlier_siblings().next().map_or(Truth::UNKNOWN, |it| self.command(it))
                    }
                };
                (result, Shells::NONE)
            }
            _ if site.name() == "true" => (Truth::TRUE, shells),
            _ if site.name() == "false" => (Truth::TRUE.not(), shells),
            _ if is_last => (self.command(site), shells),
            _ => return shells,
        };
        if is_last || site.name() == "return" {
            *truth =
                Truth { yes: truth.yes | shells & result.yes, no: truth.no | shells & result.no };
        }
        going_on
    }

    fn condition(self, site: Site<'p>, condition: &'p Condition<'p>) -> Truth {
        let joined = |parts: &'p [Condition<'p>], connector| {
            let truths = parts.iter().map(|part| self.condition(site, part));
            truths.reduce(|all, next| all.then(connector, next)).unwrap_or(Truth::UNKNOWN)
        };
        match condition {
            Condition::Primary(words) => {
                self.primary(site, &words.words().copied().collect::<Vec<_>>())
            }
            Condition::Not(inner) => self.condition(site, inner).not(),
            Condition::All(parts) => joined(parts, Connector::And),
            Condition::Any(parts) => joined(parts, Connector::Or),
        }
    }

    /// The arguments of `test`, with its `!`, `-a` and `-o`.
    fn test(self, site: Site<'p>, words: &'p [Word<'p>]) -> Truth {
        if words.len() > LONGEST_CHAIN {
            return Truth::UNKNOWN;
        }
        for (symbol, connector) in [("-o", Connector::Or), ("-a", Connector::And)] {
            if let Some(at) = words.iter().skip(1).position(|it| it.plain() == Some(symbol)) {
                return self
                    .test(site, &words[..=at])
                    .then(connector, self.test(site, &words[at + 2..]));
            }
        }
        match words {
            [first, rest @ ..] if first.plain() == Some("!") => self.test(site, rest).not(),
            _ => self.primary(site, words),
        }
    }

    fn primary(self, site: Site<'p>, words: &[Word<'p>]) -> Truth {
        self.decided(|shell, told| {
            let text = |word| self.text(site, word, shell, told);
            match words {
                [word] => Some(!text(word)?.is_empty()),
                [operator, word] => match operator.plain()? {
                    "-n" => Some(!text(word)?.is_empty()),
                    "-z" => Some(text(word)?.is_empty()),
                    "-v" => Some(!self.variable(site, &word.constant()?, shell, told)?.is_empty()),
                    _ => None,
                },
                [left, operator, right] => {
                    let (left, right) = (text(left)?, text(right)?);
                    let number = |text: &str| {
                        if text.is_empty() { Some(0) } else { text.parse::<i64>().ok() }
                    };
                    // `$BASH_SOURCE` has a value in bash, but not one that we know.
                    if [&left, &right].iter().any(|it| *it == "script")
                        && !left.is_empty()
                        && !right.is_empty()
                    {
                        return None;
                    }
                    match operator.plain()? {
                        "=" | "==" => Some(pattern_matches(&right, &left)),
                        "!=" => Some(!pattern_matches(&right, &left)),
                        "=~" => Some(left.contains(right.trim_matches(['^', '$']))),
                        "-eq" => Some(number(&left)? == number(&right)?),
                        "-ne" => Some(number(&left)? != number(&right)?),
                        "-gt" => Some(number(&left)? > number(&right)?),
                        "-ge" => Some(number(&left)? >= number(&right)?),
                        "-lt" => Some(number(&left)? < number(&right)?),
                        "-le" => Some(number(&left)? <= number(&right)?),
                        _ => None,
                    }
                }
                _ => None,
            }
        })
    }

    /// `(( flag ))`, `(( ! flag ))` and `(( flag >= 4 ))`.
    fn arithmetic(self, site: Site<'p>, expression: &'p Word<'p>) -> Truth {
        let mut tokens = arithmetic::tokens(expression);
        if tokens.get(1).and_then(|it| it.operator()) == Some("[") && tokens.len() >= 4 {
            tokens.drain(1..4);
        }
        self.decided(|shell, told| {
            let number = |token: &arithmetic::Token<'p>| {
                let text = match token.kind {
                    TokenKind::Number(digits) => digits.to_owned(),
                    TokenKind::Name(name) => self.variable(site, name, shell, told)?,
                    TokenKind::Expansion(part) => self.part(site, part, shell, told)?,
                    TokenKind::Operator(_) => return None,
                };
                if text.is_empty() { Some(0) } else { text.parse::<i64>().ok() }
            };
            match &tokens[..] {
                [only] => Some(number(only)? != 0),
                [not, only] if not.operator() == Some("!") => Some(number(only)? == 0),
                [left, operator, right] => {
                    let order = number(left)?.cmp(&number(right)?);
                    match operator.operator()? {
                        "==" => Some(order.is_eq()),
                        "!=" => Some(order.is_ne()),
                        ">" => Some(order.is_gt()),
                        ">=" => Some(order.is_ge()),
                        "<" => Some(order.is_lt()),
                        _ => None,
                    }
                }
                _ => None,
            }
        })
    }

    /// An outcome counts only if something `told` the shells apart. `DEBUG=0` guards nothing.
    fn decided(self, outcome: impl Fn(Shell, &Cell<bool>) -> Option<bool>) -> Truth {
        let told = Cell::new(false);
        let first = outcome(Shell::Bash, &told);
        if !told.get() {
            return Truth::UNKNOWN;
        }
        by_shell(|shell| if shell == Shell::Bash { first } else { outcome(shell, &told) })
    }
}

fn by_shell(outcome: impl Fn(Shell) -> Option<bool>) -> Truth {
    let can_be = |wanted| {
        Shells::ALL
            .usual()
            .filter(|shell| outcome(shell).is_none_or(|it| it == wanted))
            .in_any_version()
    };
    Truth { yes: can_be(true), no: can_be(false) }
}
