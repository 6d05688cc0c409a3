//! make's variables and functions. What only a run could tell becomes a hole.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, ensure};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::super::text::{self, Byte, Text};
use super::lines::{self, Assignment, Modifiers, Operator};
use crate::base::files::last_segment;
use crate::base::spelling::is_listed;

/// Of text that one makefile may expand to, in bytes.
const BUDGET: usize = 8 << 20;
const MOST_LEVELS: usize = 48;

const FUNCTIONS: &str = "abspath addprefix addsuffix and basename call dir error eval file filter \
    filter-out findstring firstword flavor foreach guile if info intcmp join lastword let notdir or \
    origin patsubst realpath shell sort strip subst suffix value warning wildcard word wordlist words";

#[derive(Clone)]
pub struct Variable {
    pub text: Rc<[Byte]>,
    /// Whether its text is expanded at each use.
    is_lazy: bool,
    /// Whether `override` set it, so that only `override` changes it.
    is_fixed: bool,
}

#[derive(Default)]
pub struct Expander {
    pub variables: FxHashMap<String, Variable>,
    /// What `uname` prints.
    pub kernel: &'static str,
    /// Whether anything has depended on the kernel.
    pub has_asked_system: bool,
    /// The expanded texts of `$(eval …)` that were met, until they are taken.
    pub evaluated: Vec<Text>,
    /// The texts of `$(shell …)` that were met, until they are taken.
    pub commands: Vec<Text>,
    pub folder: PathBuf,
    work_tree: Option<PathBuf>,
    /// Of the budget.
    pub spent: usize,
    /// The variables that are being expanded.
    open: Vec<String>,
    depth: usize,
}

impl Expander {
    pub fn new(kernel: &'static str, folder: PathBuf, work_tree: Option<PathBuf>) -> Expander {
        let mut expander = Expander { kernel, ..Expander::default() };
        let here = folder.to_string_lossy();
        let given = [
            ("SHELL", "/bin/sh"),
            ("MAKE", "make"),
            ("RM", "rm -f"),
            ("CURDIR", &here),
            ("PWD", &here),
        ];
        for (name, value) in given {
            expander.set(name, text::made(value, &[]));
        }
        Expander { folder, work_tree, ..expander }
    }

    /// Adds work to what is spent, and tells whether the budget still holds.
    pub fn spend(&mut self, work: usize) -> bool {
        self.spent = self.spent.saturating_add(work.min(BUDGET + 1));
        self.spent <= BUDGET
    }

    pub fn check_budget(&self) -> Result<()> {
        ensure!(self.spent <= BUDGET, "it expands to over {} MiB", BUDGET >> 20);
        Ok(())
    }

    pub fn set(&mut self, name: &str, text: Text) -> Option<Variable> {
        let variable = Variable { text: text.into(), is_lazy: false, is_fixed: false };
        self.variables.insert(name.to_owned(), variable)
    }

    pub fn restore(&mut self, name: &str, earlier: Option<Variable>) {
        match earlier {
            Some(variable) => self.variables.insert(name.to_owned(), variable),
            None => self.variables.remove(name),
        };
    }

    /// Gives the variable's name and what it was. One that only may be assigned is not known after it.
    pub fn assign(
        &mut self,
        Assignment { name, operator, value }: &Assignment,
        modifiers: Modifiers,
        is_sure: bool,
    ) -> (String, Option<Variable>) {
        let spelt = *name;
        let name = text::string(&self.expand(spelt));
        let old = self.variables.get(&name).cloned();
        let is_lazy = match operator {
            _ if old.as_ref().is_some_and(|it| it.is_fixed) && !modifiers.overrides => {
                return (name, old);
            }
            Operator::Default if old.is_some() => return (name, old),
            Operator::Lazy | Operator::Default => true,
            Operator::Append => old.as_ref().is_none_or(|it| it.is_lazy),
            Operator::Immediate | Operator::Shell => false,
        };
        let mut text = match operator {
            Operator::Shell => self.shell(value, value),
            _ if is_lazy => value.to_vec(),
            _ => self.expand(value),
        };
        // Of two possible shells, the one that was chosen on purpose is kept.
        if !is_sure && name != "SHELL" {
            text = text::hole(&name, spelt);
        }
        if let Some(old) = old.as_ref().filter(|_| *operator == Operator::Append) {
            text = [&old.text[..], &text::made(" ", spelt), &text].concat();
        }
        self.spent += text.len() / 16;
        let variable = Variable { text: text.into(), is_lazy, is_fixed: modifiers.overrides };
        self.variables.insert(name.clone(), variable);
        (name, old)
    }

    pub fn expand(&mut self, mut rest: &[Byte]) -> Text {
        let mut text = Text::with_capacity(rest.len());
        self.spent += rest.len() + 1;
        while let Some(at) = rest.iter().position(|it| it.value == b'$') {
            text.extend_from_slice(&rest[..at]);
            let reference;
            (reference, rest) = rest[at..].split_at(lines::reference_length(&rest[at..]));
            if self.spent > BUDGET || self.depth > MOST_LEVELS {
                text.extend(text::hole("", reference));
                continue;
            }
            self.depth += 1;
            let value = self.reference(reference);
            self.depth -= 1;
            self.spent += value.len();
            // Commands are blamed where they are written, but a name or a path where it is used.
            text.extend(if is_plain_word(&value) { text::moved(&value, reference) } else { value });
        }
        text.extend_from_slice(rest);
        text
    }

    pub fn known(&mut self, text: &[Byte]) -> Option<String> {
        text::known(&self.expand(text))
    }

    pub fn value_of(&mut self, name: &str, origin: &[Byte]) -> Text {
        match self.variables.get(name).cloned() {
            // The built-in values have no place of their own.
            Some(Variable { text, .. }) if text.first().is_some_and(|it| it.span.len() == 0) => {
                text::made(&text::string(&text), origin)
            }
            Some(Variable { text, is_lazy: false, .. }) => text.to_vec(),
            Some(Variable { text, .. }) if !self.open.iter().any(|it| it == name) => {
                self.open.push(name.to_owned());
                let value = self.expand(&text);
                self.open.pop();
                value
            }
            Some(_) | None => text::hole(name, origin),
        }
    }

    fn reference(&mut self, whole: &[Byte]) -> Text {
        let inner = match whole {
            [_, dollar] if dollar.value == b'$' => return text::made("$", whole),
            [_, name] => vec![*name],
            [_, _, inner @ .., _] => lines::joined(inner),
            _ => return whole.to_vec(),
        };
        let (first, arguments) = text::split_word(&inner);
        let function = text::string(first);
        if first.len() < inner.len() && is_listed(FUNCTIONS, &function) {
            return self
                .call(&function, arguments, whole)
                .unwrap_or_else(|| text::hole(&function, whole));
        }
        let Some(name) = self.known(&inner) else { return text::hole("", whole) };
        let substitution =
            name.split_once(':').and_then(|(name, rest)| Some((name, rest.split_once('=')?)));
        let Some((name, (from, to))) = substitution else { return self.value_of(&name, whole) };
        let any = if from.contains('%') { "" } else { "%" };
        let words = text::known(&self.value_of(name, whole));
        match words.filter(|it| self.spend(it.len() * (1 + to.len() / 16))) {
            Some(words) => text::made(
                &substituted(&format!("{any}{from}"), &format!("{any}{to}"), &words),
                whole,
            ),
            None => text::hole(name, whole),
        }
    }

    fn shell(&mut self, command: &[Byte], origin: &[Byte]) -> Text {
        let command = self.expand(command);
        let is_known = command.iter().all(|it| !it.is_hole && !b"$`".contains(&it.value));
        let spelt = text::string(&command).replace(['"', '\''], "");
        let words = spelt.split_whitespace().filter(|it| !it.starts_with("2>")).collect_vec();
        let words = words.strip_prefix(&["sh", "-c"]).unwrap_or(&words);
        self.commands.push(command);
        let shown = |path: &Path| path.to_string_lossy().into_owned();
        let output = match words.split(|it| *it == "||").next().unwrap_or_default() {
            ["uname"] | ["uname", "-s"] => {
                self.has_asked_system = true;
                Some(self.kernel.to_owned())
            }
            ["pwd"] => Some(shown(&self.folder)),
            ["git", "rev-parse", "--show-toplevel"] => self.work_tree.as_deref().map(shown),
            ["dirname", path] if is_known && path.starts_with('/') => {
                Path::new(path).parent().map(shown)
            }
            ["which", name] | ["command", "-v", name] if name.ends_with("sh") => {
                Some((*name).to_owned())
            }
            _ => None,
        };
        output.map_or_else(|| text::hole("output", origin), |it| text::made(&it, origin))
    }

    fn call(&mut self, function: &str, arguments: &[Byte], whole: &[Byte]) -> Option<Text> {
        match function {
            "shell" => Some(self.shell(arguments, whole)),
            "error" | "eval" | "info" | "warning" => {
                let text = self.expand(arguments);
                self.evaluated.extend((function == "eval").then_some(text));
                Some(Text::new())
            }
            "strip" => {
                let mut text = text::trim(&self.expand(arguments)).to_vec();
                text.iter_mut()
                    .filter(|it| it.value.is_ascii_whitespace())
                    .for_each(|it| it.value = b' ');
                text.dedup_by(|a, b| (a.value, b.value) == (b' ', b' '));
                Some(text)
            }
            "if" => {
                let parts = lines::arguments(arguments, 3);
                let is_true = !self.known(parts[0])?.trim().is_empty();
                Some(self.expand(parts.get(if is_true { 1 } else { 2 }).unwrap_or(&&[][..])))
            }
            "call" => {
                let parts = lines::arguments(arguments, usize::MAX);
                let values = parts.into_iter().map(|it| self.expand(it)).collect_vec();
                let name = text::known(text::trim(&values[0]))?;
                let numbers = (0..values.len().max(10)).map(|it| it.to_string()).collect_vec();
                let mut values = values.into_iter();
                let earlier = numbers
                    .iter()
                    .map(|it| self.set(it, values.next().unwrap_or_default()))
                    .collect_vec();
                let value = self.value_of(&name, whole);
                numbers.iter().zip(earlier).for_each(|(name, earlier)| self.restore(name, earlier));
                Some(value)
            }
            // One round stands for all, unless the list is known to be empty.
            "foreach" => {
                let [name, list, body] = lines::arguments(arguments, 3)[..] else { return None };
                let name = self.known(text::trim(name))?;
                if text::trim(&self.expand(list)).is_empty() {
                    return Some(Text::new());
                }
                let earlier = self.set(&name, text::hole(&name, list));
                let value = self.expand(body);
                self.restore(&name, earlier);
                Some(value)
            }
            _ => {
                let parts = lines::arguments(arguments, 3)
                    .into_iter()
                    .map(|it| self.known(it))
                    .collect_vec();
                let parts: Vec<String> = parts.into_iter().collect::<Option<_>>()?;
                let work = parts.iter().map(|it| it.len() + 1).fold(1, usize::saturating_mul);
                let is_small = work < BUDGET && self.spend(work / 256);
                Some(text::made(&is_small.then(|| self.of_strings(function, &parts))??, whole))
            }
        }
    }

    fn of_strings(&self, function: &str, arguments: &[String]) -> Option<String> {
        let each = |words: &str, change: &dyn Fn(&str) -> String| {
            words.split_whitespace().map(change).join(" ")
        };
        Some(match (function, arguments) {
            ("findstring", [part, text]) => if text.contains(part) { part } else { "" }.to_owned(),
            ("filter" | "filter-out", [patterns, words]) => {
                let is_listed =
                    |word: &&str| patterns.split_whitespace().any(|it| stem(it, word).is_some());
                words
                    .split_whitespace()
                    .filter(|it| is_listed(it) == (function == "filter"))
                    .join(" ")
            }
            ("subst", [from, to, text]) if !from.is_empty() => text.replace(from, to),
            ("patsubst", [from, to, words]) => substituted(from.trim(), to, words),
            ("addprefix", [prefix, words]) => each(words, &|it| format!("{prefix}{it}")),
            ("addsuffix", [suffix, words]) => each(words, &|it| format!("{it}{suffix}")),
            ("firstword", [words]) => {
                words.split_whitespace().next().unwrap_or_default().to_owned()
            }
            ("lastword", [words]) => words.split_whitespace().last().unwrap_or_default().to_owned(),
            ("dir", [words]) => {
                each(words, &|it| it.rfind('/').map_or("./", |at| &it[..=at]).to_owned())
            }
            ("notdir", [words]) => each(words, &|it| last_segment(it).to_owned()),
            ("abspath" | "realpath", [words]) => each(words, &|it| {
                self.folder
                    .join(it)
                    .components()
                    .collect::<PathBuf>()
                    .to_string_lossy()
                    .into_owned()
            }),
            _ => return None,
        })
    }
}

fn is_plain_word(text: &[Byte]) -> bool {
    text.iter().all(|it| !b" \t\n$`[{<>&|;".contains(&it.value))
}

/// What the `%` of a pattern stands for in a word that fits.
pub fn stem<'w>(pattern: &str, word: &'w str) -> Option<&'w str> {
    match pattern.split_once('%') {
        Some((start, end)) => word.strip_prefix(start)?.strip_suffix(end),
        None => (pattern == word).then_some(""),
    }
}

fn substituted(from: &str, to: &str, words: &str) -> String {
    let change =
        |word: &str| stem(from, word).map_or(word.to_owned(), |it| to.replacen('%', it, 1));
    words.split_whitespace().map(change).join(" ")
}
