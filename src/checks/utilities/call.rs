//! What a check of utilities is given, and what it gives back.

use crate::base::files::last_segment;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::in_backquotes;
use crate::semantic::commands::arguments::{Argument, may_hold, names_utility};
use crate::semantic::commands::launch::wrapper;
use crate::semantic::{Site, Slot, Written, writes_of};
use crate::syntax::{CommandKind, PartKind};
use crate::targets::utilities::{
    Behaviour, CommandLine, UNKNOWN, UNKNOWN_WORDS, Utility, uneven_program, utility,
};
use crate::targets::{Target, Targets};

/// One target for each userland, the most likely to be meant first.
pub const USERLANDS: [Target; 3] = [Target::Linux, Target::Macos, Target::Alpine];

/// One start of a utility, on one target.
pub struct Call<'a, 'p> {
    pub site: Site<'p>,
    pub target: Target,
    pub name: &'a str,
    pub utility: Option<&'static Utility>,
    /// From the name on.
    pub arguments: &'a [Argument<'p>],
    /// Their text.
    pub words: Vec<&'a str>,
    /// As the target's utility reads them.
    pub line: CommandLine<'a>,
    /// Whether the shell looks the name up, and so finds a function or an alias first.
    pub is_shadowable: bool,
    /// Whether xargs or find adds operands.
    pub gets_operands: bool,
}

pub struct Fault<'p> {
    pub rule: Rule,
    /// The argument to blame, and the text in it, if that is known.
    pub at: usize,
    pub excerpt: String,
    /// What happens, to follow "on macos, ".
    pub message: String,
    pub advice: String,
    /// The example of the rule's page that shows it.
    pub example: &'static str,
    pub working: Option<Target>,
    /// Whether the command fails and does no harm, so that a fallback makes up for it.
    pub is_loud: bool,
    pub doubt: Option<String>,
    /// Whether its target is named, in spite of the doubt, beside those that surely break.
    pub is_told_with_others: bool,
    pub related: Option<(Site<'p>, &'static str)>,
    /// Lines for the probe's input.
    pub input: Vec<String>,
    pub setup: String,
    /// The probe's code, where the plain command would not show the fault.
    pub code: Option<String>,
}

impl<'p> Fault<'p> {
    pub fn new(rule: Rule, example: &'static str, at: usize, working: Option<Target>) -> Fault<'p> {
        Fault {
            rule,
            at,
            excerpt: String::new(),
            message: String::new(),
            advice: String::new(),
            example,
            working,
            is_loud: true,
            doubt: None,
            is_told_with_others: false,
            related: None,
            input: Vec::new(),
            setup: String::new(),
            code: None,
        }
    }

    pub fn if_lacking(
        target: Target,
        behaviour: Behaviour,
        rule: Rule,
        example: &'static str,
        at: usize,
    ) -> Option<Fault<'p>> {
        let working = first_of(Targets::ALL - behaviour.lacking());
        behaviour.is_lacked_by(target).then(|| Fault::new(rule, example, at, working))
    }

    pub fn saying(self, message: impl Into<String>, advice: impl Into<String>) -> Fault<'p> {
        Fault { message: message.into(), advice: advice.into(), ..self }
    }

    pub fn silent(self) -> Fault<'p> {
        Fault { is_loud: false, ..self }
    }

    pub fn doubted_if(self, is_guess: bool, doubt: &str) -> Fault<'p> {
        Fault { doubt: is_guess.then(|| doubt.to_owned()).or(self.doubt), ..self }
    }

    pub fn running(self, code: impl Into<String>) -> Fault<'p> {
        Fault { code: Some(code.into()), ..self }
    }

    pub fn after(self, setup: impl Into<String>) -> Fault<'p> {
        Fault { setup: setup.into() + "\n", ..self }
    }
}

impl<'a, 'p> Call<'a, 'p> {
    /// A fault to fill in, if the target lacks the behaviour.
    pub fn lacking(
        &self,
        behaviour: Behaviour,
        rule: Rule,
        example: &'static str,
        at: usize,
    ) -> Option<Fault<'p>> {
        Fault::if_lacking(self.target, behaviour, rule, example, at)
    }

    /// Whether one of the unit's targets has the behaviour. Where either may be meant, only that
    /// suggests that the author counts on it.
    pub fn is_divided_on(&self, behaviour: Behaviour) -> bool {
        !(self.site.unit.targets() - behaviour.lacking()).is_empty()
    }

    pub fn read_on(&self, target: Target) -> CommandLine<'a> {
        self.utility.map(|it| it.read(target, &self.words)).unwrap_or_default()
    }

    pub fn operands(&self) -> Vec<(usize, &'a str)> {
        self.line.operands.iter().map(|&at| (at, self.words[at])).collect()
    }

    /// The stage of its pipeline that is so many places after it.
    pub fn stage(&self, offset: i32) -> Option<Site<'p>> {
        let Slot::Stage(own) = self.site.slot() else { return None };
        self.site.parent()?.children_in(Slot::Stage(own.checked_add_signed(offset)?)).next()
    }

    /// The command that takes its output as it is, and where that substitution starts.
    pub fn capturer(&self) -> Option<(Site<'p>, u32)> {
        let whole = match self.site.slot() {
            Slot::Stage(_) => self.site.parent().filter(|_| self.stage(1).is_none())?,
            _ => self.site,
        };
        let Slot::Substitution(start) = whole.slot() else { return None };
        let parent = whole.parent()?;
        let is_own = |it: &crate::syntax::Part| {
            it.span.start == start && matches!(it.kind, PartKind::Substitution(_))
        };
        let is_diverted = self.site.command().redirects.iter().any(|it| it.diverts(1));
        (parent.any_part(is_own) && !is_diverted).then_some((parent, start))
    }

    /// The assignment that stores its output and nothing else, and the variable's name.
    pub fn stored_in(&self) -> Option<(Site<'p>, String)> {
        let (site, start) = self.capturer()?;
        let write = writes_of(site).into_iter().find(|it| match it.what {
            Written::Scalar(word) => word.sole_part().is_some_and(|it| it.span.start == start),
            _ => false,
        })?;
        Some((site, write.name.into()))
    }

    /// The text of the here-document that the script has written to this file.
    pub fn written_file(&self, path: &str) -> Option<String> {
        let cats = self.site.calls_in_unit("cat").rev().filter(|it| it.node < self.site.node);
        let names_it = |cat: &Site| {
            let mut files = cat.command().redirects.iter().filter(|it| it.diverts(1));
            files.any(|it| it.target.constant().is_some_and(|it| it == path))
        };
        let body = { cats }.find(names_it)?.command().redirects.iter().find_map(|it| it.body())?;
        Some(body.flat_parts().map(|it| it.0.text().unwrap_or("\u{e000}".into())).collect())
    }
}

pub fn first_of(targets: Targets) -> Option<Target> {
    USERLANDS.into_iter().find(|it| targets.contains(*it))
}

/// Text for a message, with `…` for what is not known.
pub fn quote(text: &str) -> String {
    in_backquotes(&text.replace(UNKNOWN_WORDS, "…").replace(UNKNOWN, "…"))
}

/// Where a word spells the excerpt, or else the whole word.
pub fn narrowed(site: Site, word: Span, excerpt: &str) -> Span {
    let text = &site.unit.source.text[word.range()];
    match memchr::memmem::find(text, excerpt.as_bytes()).filter(|_| !excerpt.is_empty()) {
        Some(offset) => {
            let start = word.start as usize + offset;
            Span::new(start, start + excerpt.len())
        }
        None => word,
    }
}

fn is_checked(name: &str) -> bool {
    utility(name).is_some()
        || uneven_program(name).is_some()
        || matches!(name, "awk" | "expr" | "find" | "tar")
}

/// By its first word alone.
pub fn may_start_utility(site: Site) -> bool {
    let Some(first) = site.words().first() else { return false };
    match (first.constant(), first.sole_parameter()) {
        (Some(path), _) => {
            is_checked(last_segment(&path)) || wrapper(last_segment(&path)).is_some()
        }
        (None, Some(parameter)) => {
            parameter.name == "@" || may_hold(site, parameter.name, names_utility)
        }
        (None, None) => false,
    }
}

/// The utilities that these arguments start: the first, and those behind wrappers and `-exec`.
pub fn calls_in<'a, 'p>(
    site: Site<'p>,
    arguments: &'a [Argument<'p>],
    target: Target,
) -> Vec<Call<'a, 'p>> {
    let mut calls = Vec::new();
    let mut open = vec![(arguments, true, false)];
    while let Some((arguments, is_shadowable, gets_operands)) = open.pop() {
        let Some(path) = arguments.first().map(|it| it.text.as_str()) else { continue };
        // A program in another folder is one that somebody has installed.
        let folders = ["/usr/bin/", "/bin/", "/sbin/"];
        let name = folders.iter().find_map(|it| path.strip_prefix(it)).unwrap_or(path);
        let words = || arguments.iter().map(|it| it.text.as_str()).collect::<Vec<_>>();
        if is_checked(name) {
            let (utility, words) = (utility(name), words());
            calls.push(Call {
                site,
                target,
                name,
                utility,
                arguments,
                line: utility.map(|it| it.read(target, &words)).unwrap_or_default(),
                words,
                is_shadowable: is_shadowable && name == path,
                gets_operands,
            });
        }
        if name == "find" {
            let commands = super::find::commands(&words());
            open.extend(commands.into_iter().map(|it| (&arguments[it], false, false)));
        } else if wrapper(name).is_some() && !(is_shadowable && site.redefines(name)) {
            let adds = gets_operands || name == "xargs";
            open.extend(wrapped(name, &words()).map(|at| (&arguments[at..], false, adds)));
        }
    }
    calls
}

/// Where the command behind a wrapper starts.
pub fn wrapped(name: &str, words: &[&str]) -> Option<usize> {
    let (with_value, skipped) = wrapper(name).filter(|_| name != "builtin")?;
    let mut at = 1;
    while let Some(letters) = words.get(at)?.strip_prefix('-') {
        if name == "command" && letters.contains(['v', 'V']) {
            return None;
        }
        let takes_value = |c| with_value.contains(c) || name == "xargs" && "JRS".contains(c);
        let first = letters.find(takes_value).filter(|_| !letters.starts_with('-'));
        at += 1 + usize::from(first.is_some_and(|it| it + 1 == letters.len()));
    }
    (at + skipped..words.len()).find(|&at| !words[at].contains('='))
}

/// The whole statement that a command is a part of, in the same list as its neighbours.
pub fn statement_of(site: Site) -> Site {
    let is_statement = |it: &Site| {
        let is_group = |it: Site| matches!(it.kind(), CommandKind::Not(_));
        matches!(it.slot(), Slot::Top | Slot::Body(_)) && !it.parent().is_some_and(is_group)
    };
    site.lineage_in_scope().find(is_statement).unwrap_or(site)
}
