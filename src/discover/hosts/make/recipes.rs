//! From a makefile's rules to the commands that its shell gets.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::HostKind;
use super::super::snippet::{
    Draft, Entry, Folder, Snippet, Spelling, options_as_command, shell_of,
};
use super::super::text::{self, Byte, Text};
use super::expand::{self, Expander};
use super::lines;
use super::parse::{EarlyCommand, Parser, Rule, TargetVariable};
use crate::base::finding::Remark;
use crate::base::source::{Location, Span};
use crate::base::spelling::is_listed;
use crate::discover::Shebang;
use crate::targets::Dialect;

/// make starts a line without any of these by itself, with no shell.
const SHELL_SYNTAX: &[u8] = b"#;\"*?[]&|<>(){}$`^~!";

/// What a command takes from the budget, besides its text.
const COST_OF_COMMAND: usize = 100;

/// `SHELL` and `.SHELLFLAGS`, expanded.
pub struct ShellSetting {
    program: Text,
    flags: Text,
}

impl ShellSetting {
    pub fn of(expander: &mut Expander) -> ShellSetting {
        let (commands, evaluated) = (expander.commands.len(), expander.evaluated.len());
        let mut value = |name| match expander.variables.contains_key(name) && expander.spend(1) {
            true => expander.value_of(name, &[]),
            false => Text::new(),
        };
        let setting = ShellSetting { program: value("SHELL"), flags: value(".SHELLFLAGS") };
        expander.commands.truncate(commands);
        expander.evaluated.truncate(evaluated);
        expander.spend(setting.len());
        setting
    }

    fn len(&self) -> usize {
        self.program.len() + self.flags.len()
    }

    /// Only then does make start a simple command by itself.
    fn is_default(&self) -> bool {
        text::string(text::trim(&self.program)) == "/bin/sh"
            && matches!(text::string(&self.flags).trim(), "" | "-c" | "-ec")
    }
}

struct Writer<'p, 'f> {
    parser: &'p mut Parser<'f>,
    entry: Arc<Entry>,
    is_posix: bool,
    /// Each with the file that it belongs to.
    drafts: Vec<(u16, Draft)>,
    seen: FxHashSet<(u16, Span, String, Shebang)>,
}

pub fn drafts(parser: &mut Parser) -> Vec<(u16, Draft)> {
    let (rules, early) =
        (std::mem::take(&mut parser.rules), std::mem::take(&mut parser.early_commands));
    let has_target = |name: &str| rules.iter().any(|it| it.targets.iter().any(|it| it == name));
    let entry = Arc::new(entry(parser, &rules));
    let (drafts, seen) = Default::default();
    let mut writer = Writer { parser, entry, is_posix: has_target(".POSIX"), drafts, seen };
    for EarlyCommand { text, shell } in early {
        writer.add_command(text, &shell, &[]);
    }
    let (is_one_shell, shells) = (has_target(".ONESHELL"), writer.inherited_shells());
    for rule in rules.iter().filter(|it| !it.recipe.is_empty() && !it.targets.is_empty()) {
        writer.add_rule(rule, is_one_shell, &shells);
    }
    writer.drafts
}

fn entry(parser: &mut Parser, rules: &[Rule]) -> Entry {
    let mut prerequisites = FxHashMap::<_, Vec<_>>::default();
    for rule in rules {
        let work = rule.prerequisites.iter().map(|it| 1 + it.len() / 16).sum();
        for target in rule.targets.iter().take_while(|_| parser.expander.spend(work)) {
            prerequisites.entry(target.clone()).or_default().extend_from_slice(&rule.prerequisites);
        }
    }
    let is_goal = |it: &&String| !it.contains('%') && (!it.starts_with('.') || it.contains('/'));
    let first = || rules.iter().flat_map(|it| &it.targets).find(is_goal).cloned();
    let named = text::known(text::trim(&parser.expander.value_of(".DEFAULT_GOAL", &[])));
    Entry {
        path: parser.sources[0].real_path.clone(),
        default_goal: named.or_else(first),
        prerequisites,
    }
}

impl Writer<'_, '_> {
    /// A target's own `SHELL` also holds for its prerequisites. Each of those comes with the place
    /// of that variable.
    fn inherited_shells(&mut self) -> Vec<(String, usize)> {
        let Parser { expander, target_variables, .. } = &mut *self.parser;
        let sets_shell = |it: &TargetVariable| {
            let assignment = lines::assignment(&it.assignment).filter(|_| !it.modifiers.is_private);
            assignment.is_some_and(|it| text::string(it.name) == "SHELL")
        };
        let mut shells = FxHashMap::default();
        for place in target_variables.iter().positions(sets_shell) {
            let goals = self.entry.goals_run_by(&target_variables[place].targets);
            let edges = goals.iter().filter_map(|it| self.entry.prerequisites.get(*it));
            if !expander.spend(goals.len() + edges.map(Vec::len).sum::<usize>()) {
                break;
            }
            shells.extend(goals.into_iter().map(|it| (it, place)));
        }
        shells.into_iter().map(|(goal, place)| (goal.to_owned(), place)).sorted().collect()
    }

    fn add_rule(&mut self, rule: &Rule, is_one_shell: bool, shells: &[(String, usize)]) {
        let Parser { expander, target_variables, doubt, .. } = &mut *self.parser;
        let patterns =
            shells.len() + target_variables.iter().map(|it| 1 + it.targets.len()).sum::<usize>();
        // A comparison is cheap beside the expansion of a byte.
        if !expander.spend(1 + patterns * rule.targets.len() / 4) {
            return;
        }
        let is_own = |it: &&TargetVariable| {
            let mut pairs = it.targets.iter().cartesian_product(&rule.targets);
            pairs.any(|(pattern, target)| expand::stem(pattern, target).is_some())
        };
        let makes = |goal: &str| rule.targets.iter().any(|it| expand::stem(it, goal).is_some());
        let inherited = shells.iter().find(|it| makes(&it.0)).map(|it| &target_variables[it.1]);
        let inherited = inherited.filter(|it| !is_own(it));
        let mut earlier = Vec::new();
        for variable in inherited.into_iter().chain(target_variables.iter().filter(is_own)) {
            let TargetVariable { assignment, modifiers, is_sure, .. } = variable;
            let is_affordable = expander.spend(assignment.len());
            if let Some(assignment) = is_affordable.then(|| lines::assignment(assignment)).flatten()
            {
                earlier.push(expander.assign(&assignment, *modifiers, *is_sure));
            }
        }
        let shell = ShellSetting::of(expander);
        let lines = rule.recipe.iter().filter(|it| !it.is_empty());
        let lines =
            lines.map(|it| (it[0].file, text::span_of(it), expander.expand(it))).collect_vec();
        let inner = std::mem::take(&mut expander.commands);
        earlier.into_iter().rev().for_each(|(name, variable)| expander.restore(&name, variable));
        // Whether other recipes see such an assignment depends on the order in which they run.
        for text in std::mem::take(&mut expander.evaluated) {
            if let Some(assignment) = lines::assignment(lines::modifiers(&text).1) {
                match &*text::string(assignment.name) {
                    "SHELL" => *doubt = Some("an `$(eval)` may set `SHELL`".to_owned()),
                    name => expander.restore(name, None),
                }
            }
        }

        inner.into_iter().for_each(|it| self.add_command(it, &shell, &rule.targets));
        let commands = lines.iter().flat_map(|(file, span, text)| {
            let commands = lines::logical_lines(text).map(without_prefixes);
            commands.filter(|it| !it.is_empty()).map(|it| (*file, *span, it))
        });
        if is_one_shell {
            let lines =
                commands.flat_map(|(.., it)| [it.to_vec(), text::made("\n", &it[it.len() - 1..])]);
            let mut script: Text = lines.flatten().collect();
            script.pop();
            return self.add(rule.file, rule.span, script, &shell, &rule.targets);
        }
        for (file, span, command) in commands.filter(|it| it.2[0].value != b'#') {
            self.add(file, span, command.to_vec(), &shell, &rule.targets);
        }
    }

    fn add_command(&mut self, text: Text, shell: &ShellSetting, goals: &[String]) {
        if let Some(first) = text.first().copied() {
            self.add(first.file, text::span_of(&text), text, shell, goals);
        }
    }

    fn add(
        &mut self,
        file: u16,
        statement: Span,
        mut text: Text,
        setting: &ShellSetting,
        goals: &[String],
    ) {
        let size_of_goals: usize = goals.iter().map(|it| 1 + it.len() / 16).sum();
        if !self.parser.expander.spend(COST_OF_COMMAND + setting.len() + size_of_goals) {
            return;
        }
        if setting.is_default() && is_simple_echo(&text) {
            text.splice(..0, text::made("env ", &text[..1]));
        }
        let default_flags = if self.is_posix { "-ec" } else { "-c" };
        let flags = text::known(&setting.flags).filter(|it| !it.is_empty());
        let command = format!(
            "{} {}",
            text::string(&setting.program),
            flags.as_deref().unwrap_or(default_flags)
        );
        let is_unknown = text::known(text::split_word(&setting.program).0).is_none();
        let shell = if is_unknown { Some(Shebang::of(Dialect::Bash)) } else { shell_of(&command) };
        let Some(shell) = shell.filter(|_| !text.is_empty()) else { return };
        if !self.seen.insert((file, statement, text::string(&text), shell.clone())) {
            return;
        }
        let choice = setting.program.first().filter(|it| it.span.len() > 0).map(|first| {
            let source = self.parser.sources[usize::from(first.file)].clone();
            let location = Location { source, span: text::span_of(&setting.program) };
            Remark { location, text: "`SHELL` names the shell".to_owned() }
        });
        let why = if choice.is_some() {
            "the Makefile's `SHELL` names it"
        } else {
            "make runs it with /bin/sh"
        };
        let doubt = match is_unknown {
            true => Some("`SHELL` is only known when make runs".to_owned()),
            false => self.parser.doubt.clone().filter(|_| shell.dialect == Dialect::Sh),
        };
        let snippet = Snippet {
            choice,
            doubt,
            folder: Folder::Project(self.parser.expander.folder.clone()),
            entry: Some(self.entry.clone()),
            goals: goals.to_vec(),
            spelling: Spelling::Make,
            ..Snippet::new(HostKind::Makefile, statement, shell, why)
        };
        self.drafts.push((file, snippet.with(text)));
        let words = text::words(&setting.program).chain(text::words(&setting.flags));
        if let Some(options) = options_as_command(words) {
            self.add_command(options, setting, &[]);
        }
    }
}

/// Without `@`, `-` and `+`, and without an unknown `$(Q)` that can only stand for one of those.
fn without_prefixes(command: &[Byte]) -> &[Byte] {
    let is_prefix = |it: &&Byte| !it.is_hole && b"@-+ \t".contains(&it.value);
    let command = &command[command.iter().take_while(is_prefix).count()..];
    let rest = &command[command.iter().take_while(|it| it.is_hole).count()..];
    let word = text::string(text::split_word(rest).0);
    let is_compound = is_listed("case for if until while {", &word) || word.starts_with('(');
    // A longer name is likely a folder or a toolchain, as in `$(CROSS_PREFIX)gcc`.
    let is_short = command.len() - rest.len() <= "SILENT".len();
    let is_glued = rest.first().is_some_and(|it| it.value.is_ascii_lowercase() || it.value == b'[')
        || text::starts_with(rest, "./");
    if is_compound || is_short && is_glued { text::trim_start(rest) } else { command }
}

/// Whether make starts the program `echo` or `printf` for this line, in place of the shell's.
fn is_simple_echo(command: &[Byte]) -> bool {
    let mut unquoted = command.split(|it| it.value == b'\'').step_by(2).flatten();
    matches!(&*text::string(text::split_word(command).0), "echo" | "printf")
        && !unquoted.any(|it| SHELL_SYNTAX.contains(&it.value))
        && lines::logical_lines(command).count() == 1
}
