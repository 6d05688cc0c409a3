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
use super::parse::{EarlyCommand, Parser, Rule};
use crate::base::finding::Remark;
use crate::base::source::{Location, Span};
use crate::discover::Shebang;
use crate::targets::Dialect;

/// make starts a line without any of these by itself, with no shell.
const SHELL_SYNTAX: &[u8] = b"#;\"*?[]&|<>(){}$`^~!";

/// `SHELL` and `.SHELLFLAGS`, expanded.
pub struct ShellSetting {
    program: Text,
    flags: Text,
}

impl ShellSetting {
    pub fn of(expander: &mut Expander) -> ShellSetting {
        let commands = expander.commands.len();
        let mut value = |name| match expander.variables.contains_key(name) {
            true => expander.value_of(name, &[]),
            false => Text::new(),
        };
        let setting = ShellSetting { program: value("SHELL"), flags: value(".SHELLFLAGS") };
        expander.commands.truncate(commands);
        setting
    }

    fn is_default(&self) -> bool {
        text::string(text::trim(&self.program)) == "/bin/sh"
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
        parser.expander.spent += rule.targets.len() * rule.prerequisites.len();
        for target in rule.targets.iter().filter(|_| parser.expander.spent <= expand::BUDGET) {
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
    /// A target's own `SHELL` also holds for its prerequisites.
    fn inherited_shells(&self) -> FxHashMap<String, Text> {
        let sets_shell = |it: &&(Vec<String>, Text)| {
            lines::assignment(&it.1).is_some_and(|it| text::string(it.name) == "SHELL")
        };
        let setters = self.parser.target_variables.iter().filter(sets_shell).take(100);
        let covered = setters.flat_map(|(targets, assignment)| {
            self.entry
                .goals_run_by(targets)
                .into_iter()
                .map(|it| (it.to_owned(), assignment.clone()))
        });
        covered.collect()
    }

    fn add_rule(&mut self, rule: &Rule, is_one_shell: bool, shells: &FxHashMap<String, Text>) {
        let Parser { expander, target_variables, .. } = &mut *self.parser;
        expander.spent += target_variables.len();
        if expander.spent > expand::BUDGET {
            return;
        }
        let is_own = |patterns: &[String]| {
            patterns
                .iter()
                .any(|pattern| rule.targets.iter().any(|it| expand::stem(pattern, it).is_some()))
        };
        let own = target_variables.iter().filter(|it| is_own(&it.0)).map(|it| &it.1);
        let assignments = rule.targets.iter().find_map(|it| shells.get(it)).into_iter().chain(own);
        let mut earlier = Vec::new();
        for assignment in assignments.filter_map(|it| lines::assignment(it)) {
            let name = text::string(assignment.name);
            earlier.push((expander.variables.get(&name).cloned(), name));
            expander.assign(&assignment, true);
        }
        let shell = ShellSetting::of(expander);
        let lines =
            rule.recipe.iter().map(|it| (text::span_of(it), expander.expand(it))).collect_vec();
        let inner = std::mem::take(&mut expander.commands);
        earlier.into_iter().rev().for_each(|(variable, name)| expander.restore(&name, variable));

        inner.into_iter().for_each(|it| self.add_command(it, &shell, &rule.targets));
        let commands = lines.iter().flat_map(|(span, text)| {
            lines::logical_lines(text)
                .map(without_prefixes)
                .filter(|it| !it.is_empty())
                .map(move |it| (*span, it))
        });
        if is_one_shell {
            let script =
                commands.flat_map(|(_, it)| [it.to_vec(), text::made("\n", &it[it.len() - 1..])]);
            return self.add(rule.file, rule.span, script.concat(), &shell, &rule.targets);
        }
        for (span, command) in commands.filter(|it| it.1[0].value != b'#') {
            let has_no_shell =
                shell.is_default() && shell.flags.is_empty() && is_simple_echo(command);
            let script =
                [&text::made(if has_no_shell { "env " } else { "" }, &command[..1]), command];
            self.add(rule.file, span, script.concat(), &shell, &rule.targets);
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
        text: Text,
        setting: &ShellSetting,
        goals: &[String],
    ) {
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
        let doubt = match () {
            () if is_unknown || self.parser.expander.may_set_shell => {
                Some("`SHELL` is only known when make runs".to_owned())
            }
            () => self.parser.doubt.clone().filter(|_| shell.dialect == Dialect::Sh),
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

/// Without `@`, `-` and `+`. An unknown `$(Q)` right before a name stands for one of those.
fn without_prefixes(command: &[Byte]) -> &[Byte] {
    let is_prefix = |it: &&Byte| !it.is_hole && b"@-+ \t".contains(&it.value);
    let command = &command[command.iter().take_while(is_prefix).count()..];
    let rest = &command[command.iter().take_while(|it| it.is_hole).count()..];
    let is_short = command.len() - rest.len() <= "SILENT".len();
    if is_short && rest.first().is_some_and(|it| it.value.is_ascii_lowercase()) {
        rest
    } else {
        command
    }
}

/// Whether make starts the program `echo` or `printf` for this line, in place of the shell's.
fn is_simple_echo(command: &[Byte]) -> bool {
    let mut unquoted = command.split(|it| it.value == b'\'').step_by(2).flatten();
    matches!(&*text::string(text::split_word(command).0), "echo" | "printf")
        && !unquoted.any(|it| SHELL_SYNTAX.contains(&it.value))
}
