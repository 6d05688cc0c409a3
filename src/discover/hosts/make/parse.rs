//! Reads a makefile and its includes in make's order, into variables and rules.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::super::text::{self, Byte, Text};
use super::conditions::Conditions;
use super::expand::{self, Expander};
use super::lines::{self, Assignment, Operator};
use super::recipes::ShellSetting;
use crate::base::files::{Files, relative_to};
use crate::base::source::{Source, Span};

const MOST_FILES: usize = 200;
const MOST_LEVELS: usize = 64;

#[derive(Default)]
pub struct Rule {
    pub targets: Vec<String>,
    pub prerequisites: Vec<String>,
    pub recipe: Vec<Text>,
    pub file: u16,
    pub span: Span,
}

/// A `$(shell …)` outside a recipe, which runs with the `SHELL` of its time.
pub struct EarlyCommand {
    pub text: Text,
    pub shell: ShellSetting,
}

pub struct Parser<'f> {
    files: &'f dyn Files,
    pub sources: Vec<Arc<Source>>,
    pub expander: Expander,
    pub rules: Vec<Rule>,
    /// Each with the targets that it is for.
    pub target_variables: Vec<(Vec<String>, Text)>,
    pub early_commands: Vec<EarlyCommand>,
    /// Why `SHELL` may be another than it seems.
    pub doubt: Option<String>,
}

impl<'f> Parser<'f> {
    pub fn run(
        root: &Arc<Source>,
        kernel: &'static str,
        files: &'f dyn Files,
    ) -> Result<Parser<'f>> {
        let folder = root.real_path.parent().map(Path::to_owned).unwrap_or_default();
        let (sources, rules, target_variables, early_commands, doubt) = Default::default();
        let expander = Expander::new(kernel, folder, &[]);
        let mut parser =
            Parser { files, sources, expander, rules, target_variables, early_commands, doubt };
        parser.read(root.clone())?;
        Ok(parser)
    }

    fn read(&mut self, source: Arc<Source>) -> Result<()> {
        let all = text::of(&source, self.sources.len() as u16, Span::new(0, source.text.len()));
        let path = relative_to(&self.expander.folder, &source.real_path);
        let list =
            self.expander.variables.get("MAKEFILE_LIST").map(|it| text::string(&it.text) + " ");
        let list = list.unwrap_or_default() + &path.to_string_lossy();
        self.expander.set("MAKEFILE_LIST", text::made(&list, &[]));
        self.sources.push(source.clone());
        let (mut conditions, mut rule) = (Conditions::default(), None);
        let mut lines = lines::logical_lines(&all).filter(|it| !it.is_empty());
        while let Some(line) = lines.next() {
            let result = self.line(line, &mut lines, &mut conditions, &mut rule);
            result.with_context(|| format!("line {}", source.line_of(line[0].span.start)))?;
            let commands = std::mem::take(&mut self.expander.commands);
            for text in commands {
                let shell = ShellSetting::of(&mut self.expander);
                self.early_commands.push(EarlyCommand { text, shell });
            }
            ensure!(
                self.expander.spent <= expand::BUDGET,
                "it expands to over {} MiB",
                expand::BUDGET >> 20
            );
            ensure!(
                conditions.depth() <= MOST_LEVELS,
                "it is nested over {MOST_LEVELS} levels deep"
            );
        }
        ensure!(conditions.depth() == 0, "an `endif` is missing");
        Ok(())
    }

    /// `rule` is the one that a recipe line would belong to.
    fn line<'t>(
        &mut self,
        line: &[Byte],
        later: &mut impl Iterator<Item = &'t [Byte]>,
        conditions: &mut Conditions,
        rule: &mut Option<usize>,
    ) -> Result<()> {
        let prefix = self.expander.variables.get(".RECIPEPREFIX").and_then(|it| it.text.first());
        let prefix = prefix.map_or(b'\t', |it| it.value);
        if let Some(rule) = rule.filter(|_| line[0].value == prefix) {
            if !conditions.are_failing() {
                self.rules[rule].add_line(&line[1..], prefix);
            }
            return Ok(());
        }
        let code = lines::without_comment(&lines::joined(line));
        let code = lines::without_modifiers(&code);
        let assignment = lines::assignment(code);
        if code.is_empty() || assignment.is_none() && conditions.read(code, &mut self.expander)? {
            return Ok(());
        }
        let (word, rest) = text::split_word(code);
        let word = if assignment.is_some() { String::new() } else { text::string(word) };
        let body = (word == "define").then(|| definition(later)).transpose()?;
        if conditions.are_failing() {
            return Ok(());
        }
        *rule = None;
        let (has_modifier, is_sure) =
            (text::trim_start(line)[0].span != code[0].span, conditions.are_sure());
        match (assignment, body, &*word) {
            (Some(assignment), ..) => self.assign(&assignment, is_sure),
            (_, Some(body), _) => {
                let lazy =
                    Assignment { name: text::trim(rest), operator: Operator::Lazy, value: &[] };
                self.assign(
                    &Assignment { value: &body, ..lines::assignment(rest).unwrap_or(lazy) },
                    is_sure,
                );
            }
            (.., "include" | "-include" | "sinclude") => self.include(rest, word == "include"),
            (.., "vpath" | "undefine" | "load" | "-load") => {}
            _ if has_modifier && lines::find_outside(code, b":").is_none() => {}
            _ => *rule = self.rule(line, prefix)?,
        }
        Ok(())
    }

    fn assign(&mut self, assignment: &Assignment, is_sure: bool) {
        if self.expander.assign(assignment, is_sure) == "SHELL" && !is_sure {
            self.doubt = Some("`SHELL` depends on a condition".to_owned());
        }
    }

    fn rule(&mut self, line: &[Byte], prefix: u8) -> Result<Option<usize>> {
        let end = lines::find_outside(line, b"#;").unwrap_or(line.len());
        let head = lines::joined(&line[..end]);
        let Some(colon) = lines::find_outside(&head, b":") else {
            let expanded = self.expander.expand(&head);
            if text::known(&expanded).is_some_and(|it| !it.trim().is_empty() && !it.contains(':')) {
                bail!("it is no rule, assignment or directive of GNU make");
            }
            // What it expands to may be a rule.
            self.rules.push(Rule::default());
            return Ok(Some(self.rules.len() - 1));
        };
        let targets = self.names(&head[..colon]);
        let rest = &head[colon + head[colon..].iter().take_while(|it| it.value == b':').count()..];
        if lines::assignment(lines::without_modifiers(rest)).is_some() {
            let whole = lines::without_comment(&lines::joined(line));
            let assignment = whole.get(head.len() - rest.len()..).unwrap_or_default();
            self.target_variables.push((targets, lines::without_modifiers(assignment).to_vec()));
            return Ok(None);
        }
        let (prerequisites, file, span) = (self.names(rest), line[0].file, text::span_of(line));
        let mut rule = Rule { targets, prerequisites, recipe: Vec::new(), file, span };
        if line.get(end).is_some_and(|it| it.value == b';') {
            rule.add_line(&line[end + 1..], prefix);
        }
        self.rules.push(rule);
        Ok(Some(self.rules.len() - 1))
    }

    fn names(&mut self, text: &[Byte]) -> Vec<String> {
        text::words(&self.expander.expand(text)).map(text::string).collect()
    }

    fn include(&mut self, names: &[Byte], is_needed: bool) {
        let spelt = text::string(names);
        // `include` takes patterns by itself.
        let pattern = text::starts_with(names, "$(wildcard ")
            .then(|| names.get(11..names.len() - 1))
            .flatten();
        let expanded = self.expander.expand(pattern.unwrap_or(names));
        for name in text::words(&expanded) {
            let paths = text::known(name).map(|it| self.matching(&self.expander.folder.join(it)));
            let paths = paths.unwrap_or_default();
            let holds_no_settings =
                |it: &str| it.ends_with(".d") || it.to_lowercase().contains("env");
            let mut is_read = !paths.is_empty() || !is_needed || pattern.is_some();
            for path in paths {
                if self.sources.iter().all(|it| it.real_path != path) {
                    let source = super::super::load(&path, &path, self.files);
                    is_read &= self.sources.len() < MOST_FILES
                        && source.and_then(|it| self.read(it)).is_ok();
                }
            }
            if !is_read && !holds_no_settings(&text::string(name)) {
                self.doubt.get_or_insert(format!(
                    "`{}`, which was not read, may set `SHELL`",
                    spelt.trim()
                ));
            }
        }
    }

    /// The real paths of the project's files that fit, in make's order.
    fn matching(&self, path: &Path) -> Vec<PathBuf> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let glob = name.contains(['*', '?', '[']).then(|| globset::Glob::new(&name).ok()).flatten();
        let paths = match glob.map(|it| it.compile_matcher()).zip(path.parent()) {
            Some((glob, folder)) => {
                let listed = self.files.list(folder).flatten().map(|it| it.path);
                listed
                    .filter(|it| it.file_name().is_some_and(|it| glob.is_match(it)))
                    .sorted()
                    .collect()
            }
            None => vec![path.to_owned()],
        };
        let root = self.sources[0].project_root.as_ref();
        let real = paths.iter().filter_map(|it| self.files.real_path(it).ok());
        real.filter(|it| root.is_none_or(|root| it.starts_with(root))).collect()
    }
}

impl Rule {
    /// The shell gets the continuations, less the prefix that follows each.
    fn add_line(&mut self, line: &[Byte], prefix: u8) {
        let is_prefix =
            |at: &usize| *at > 0 && (line[at - 1].value, line[*at].value) == (b'\n', prefix);
        self.recipe.push((0..line.len()).filter(|it| !is_prefix(it)).map(|at| line[at]).collect());
        self.span.end = self.span.end.max(text::span_of(line).end);
    }
}

/// The lines up to the `endef` that closes a `define`.
fn definition<'t>(lines: &mut impl Iterator<Item = &'t [Byte]>) -> Result<Text> {
    let (mut body, mut depth) = (Text::new(), 1);
    for line in lines {
        let word = text::split_word(line).0;
        depth += match &*text::string(word) {
            _ if line[0].value == b'\t' => 0,
            "define" => 1,
            "endef" => -1,
            _ => 0,
        };
        if depth == 0 {
            body.pop();
            return Ok(body);
        }
        body.extend(lines::joined(line));
        body.extend(text::made("\n", &line[line.len() - 1..]));
    }
    bail!("`define` has no `endef`")
}
