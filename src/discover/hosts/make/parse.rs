//! Reads a makefile and its includes in make's order, into variables and rules.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::super::text::{self, Byte, Text};
use super::super::{glob, load};
use super::conditions::Conditions;
use super::expand::Expander;
use super::lines::{self, Assignment, Modifiers, Operator};
use super::recipes::ShellSetting;
use crate::base::files::{Files, relative_to};
use crate::base::source::{Source, Span};

const MOST_FILES: usize = 200;
const MOST_LEVELS: usize = 64;
/// Of `$(eval)` in the text of another.
const MOST_EVALUATIONS: usize = 8;
/// What a look at one path takes from the budget.
const COST_OF_PATH: usize = 200;

#[derive(Default)]
pub struct Rule {
    pub targets: Vec<String>,
    pub prerequisites: Vec<String>,
    pub recipe: Vec<Text>,
    pub file: u16,
    pub span: Span,
}

/// As in `lint: SHELL := bash`.
pub struct TargetVariable {
    pub targets: Vec<String>,
    pub modifiers: Modifiers,
    pub assignment: Text,
    pub is_sure: bool,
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
    pub target_variables: Vec<TargetVariable>,
    pub early_commands: Vec<EarlyCommand>,
    /// Why `SHELL` may be another than it seems.
    pub doubt: Option<String>,
    /// How many `$(eval)` are being read.
    evaluations: usize,
}

/// Where the reading of one file, or of the text of one `$(eval)`, stands.
struct State {
    conditions: Conditions,
    /// The one that a recipe line would belong to.
    rule: Option<usize>,
    /// Whether make surely reads this text.
    is_sure: bool,
}

impl State {
    fn is_sure(&self) -> bool {
        self.is_sure && self.conditions.are_sure()
    }
}

impl<'f> Parser<'f> {
    pub fn run(
        root: &Arc<Source>,
        kernel: &'static str,
        files: &'f dyn Files,
    ) -> Result<Parser<'f>> {
        let folder = root.real_path.parent().map(Path::to_owned).unwrap_or_default();
        let (sources, rules, target_variables, early_commands, doubt) = Default::default();
        let expander = Expander::new(kernel, folder, root.work_tree.clone());
        let mut parser = Parser {
            files,
            sources,
            expander,
            rules,
            target_variables,
            early_commands,
            doubt,
            evaluations: 0,
        };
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
        self.sources.push(source);
        self.read_text(&all, true)
    }

    fn read_text(&mut self, text: &[Byte], is_sure: bool) -> Result<()> {
        self.expander.spend(text.len());
        let mut state = State { conditions: Conditions::default(), rule: None, is_sure };
        let mut lines = lines::logical_lines(text).filter(|it| !it.is_empty());
        while let Some(line) = lines.next() {
            self.line(line, &mut lines, &mut state).with_context(|| {
                let source = &self.sources[usize::from(line[0].file)];
                format!("line {}", source.line_of(line[0].span.start))
            })?;
            self.take_side_effects(state.is_sure());
            self.expander.check_budget()?;
            ensure!(
                state.conditions.depth() <= MOST_LEVELS,
                "it is nested over {MOST_LEVELS} levels deep"
            );
        }
        ensure!(state.conditions.depth() == 0, "an `endif` is missing");
        Ok(())
    }

    /// The `$(shell …)` and `$(eval …)` that a line has expanded.
    fn take_side_effects(&mut self, is_sure: bool) {
        for text in std::mem::take(&mut self.expander.commands) {
            let shell = ShellSetting::of(&mut self.expander);
            self.early_commands.push(EarlyCommand { text, shell });
        }
        for text in std::mem::take(&mut self.expander.evaluated) {
            self.evaluations += 1;
            // With its holes, the text may be no makefile, which is not the file's fault.
            let is_read =
                self.evaluations <= MOST_EVALUATIONS && self.read_text(&text, is_sure).is_ok();
            self.evaluations -= 1;
            if !is_read && text::find(&text, "SHELL").is_some() {
                self.doubt.get_or_insert("an `$(eval)` may set `SHELL`".to_owned());
            }
        }
    }

    fn line<'t>(
        &mut self,
        line: &[Byte],
        later: &mut impl Iterator<Item = &'t [Byte]>,
        state: &mut State,
    ) -> Result<()> {
        let prefix = self.expander.variables.get(".RECIPEPREFIX").and_then(|it| it.text.first());
        let prefix = prefix.map_or(b'\t', |it| it.value);
        if let Some(rule) = state.rule.filter(|_| line[0].value == prefix) {
            if !state.conditions.are_failing() {
                self.rules[rule].add_line(&line[1..], prefix);
            }
            return Ok(());
        }
        let code = lines::without_comment(&lines::joined(line));
        let (modifiers, code) = lines::modifiers(&code);
        let assignment = lines::assignment(code);
        if code.is_empty()
            || assignment.is_none() && state.conditions.read(code, &mut self.expander)?
        {
            return Ok(());
        }
        let (word, rest) = text::split_word(code);
        let word = if assignment.is_some() { String::new() } else { text::string(word) };
        let body = (word == "define").then(|| definition(later)).transpose()?;
        if state.conditions.are_failing() {
            return Ok(());
        }
        state.rule = None;
        if let Some(assignment) = &assignment {
            state.conditions.note_assignment(&text::string(assignment.name));
        }
        let is_sure = state.is_sure();
        match (assignment, body, &*word) {
            (Some(assignment), ..) => self.assign(&assignment, modifiers, is_sure),
            (_, Some(body), _) => {
                let lazy =
                    Assignment { name: text::trim(rest), operator: Operator::Lazy, value: &[] };
                let head = lines::assignment(rest).unwrap_or(lazy);
                self.assign(&Assignment { value: &body, ..head }, modifiers, is_sure);
            }
            (.., "include" | "-include" | "sinclude") => self.include(rest, word == "include"),
            (.., "undefine") => {
                let name = text::string(text::trim(&self.expander.expand(rest)));
                self.expander.restore(&name, None);
            }
            (.., "vpath" | "load" | "-load") => {}
            _ if modifiers.has_any && lines::find_outside(code, b":").is_none() => {}
            // A recipe whose rule lies in a branch, or in a value, that is not known.
            _ if line[0].value == prefix => {}
            _ => state.rule = self.rule(line, prefix, is_sure)?,
        }
        Ok(())
    }

    fn assign(&mut self, assignment: &Assignment, modifiers: Modifiers, is_sure: bool) {
        if self.expander.assign(assignment, modifiers, is_sure).0 == "SHELL" && !is_sure {
            self.doubt = Some("`SHELL` depends on a condition".to_owned());
        }
    }

    /// Gives its place among the rules, if the line is one.
    fn rule(&mut self, line: &[Byte], prefix: u8, is_sure: bool) -> Result<Option<usize>> {
        let end = lines::find_outside(line, b"#;").unwrap_or(line.len());
        let head = lines::joined(&line[..end]);
        let (file, span) = (line[0].file, text::span_of(line));
        let (targets, prerequisites) = match lines::find_outside(&head, b":") {
            Some(colon) => {
                let targets = self.names(&head[..colon]);
                let colons = head[colon..].iter().take_while(|it| it.value == b':').count();
                let rest = &head[colon + colons..];
                if lines::assignment(lines::modifiers(rest).1).is_some() {
                    let whole = lines::without_comment(&lines::joined(line));
                    let rest = whole.get(head.len() - rest.len()..).unwrap_or_default();
                    let (modifiers, assignment) = lines::modifiers(rest);
                    let assignment = assignment.to_vec();
                    self.target_variables.push(TargetVariable {
                        targets,
                        modifiers,
                        assignment,
                        is_sure,
                    });
                    return Ok(None);
                }
                (targets, self.names(rest))
            }
            // The colon may come from a variable. Most such lines are calls that give no text.
            None => {
                let expanded = self.expander.expand(&head);
                let words = |text| text::words(text).map(text::string).collect();
                match expanded.iter().position(|it| it.value == b':') {
                    Some(colon) => (words(&expanded[..colon]), words(&expanded[colon + 1..])),
                    None if text::known(&expanded).is_none_or(|it| it.trim().is_empty()) => {
                        return Ok(None);
                    }
                    None => bail!("it is no rule, assignment or directive of GNU make"),
                }
            }
        };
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
            .then(|| names.get(11..lines::reference_length(names) - 1))
            .flatten();
        let expanded = self.expander.expand(pattern.unwrap_or(names));
        for name in text::words(&expanded) {
            let path = text::known(name).map(|it| self.expander.folder.join(it));
            let paths = path.map(|it| self.matching(&it)).unwrap_or_default();
            let holds_no_settings =
                |it: &str| it.ends_with(".d") || it.to_lowercase().contains("env");
            let mut is_read = !paths.is_empty() || !is_needed || pattern.is_some();
            for path in paths {
                if self.sources.iter().all(|it| it.real_path != path) {
                    is_read &= self.sources.len() < MOST_FILES
                        && self.expander.spend(COST_OF_PATH)
                        && load(&path, &path, self.files).and_then(|it| self.read(it)).is_ok();
                }
            }
            if !is_read && !holds_no_settings(&text::string(name)) {
                self.doubt.get_or_insert_with(|| {
                    format!("`{}`, which was not read, may set `SHELL`", spelt.trim())
                });
            }
        }
    }

    /// The real paths of the project's files that fit, in make's order.
    fn matching(&mut self, pattern: &Path) -> Vec<PathBuf> {
        let mut paths = vec![PathBuf::new()];
        for part in pattern {
            let name = part.to_string_lossy();
            if !self.expander.spend(paths.len()) {
                return Vec::new();
            }
            let Some(glob) = name.contains(['*', '?', '[']).then(|| glob(&name)).flatten() else {
                paths.iter_mut().for_each(|it| it.push(part));
                continue;
            };
            let listed =
                paths.iter().flat_map(|it| self.files.list(it).flatten().map(|it| it.path));
            paths = listed
                .take_while(|_| self.expander.spend(COST_OF_PATH))
                .filter(|it| it.file_name().is_some_and(|it| glob.is_match(it)))
                .sorted()
                .collect();
            self.expander.spend(COST_OF_PATH);
        }
        self.expander.spend(COST_OF_PATH * paths.len());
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
        if let Some(last) = line.last().filter(|it| it.file == self.file) {
            self.span.end = self.span.end.max(last.span.end);
        }
    }
}

/// The lines up to the `endef` that closes a `define`.
fn definition<'t>(lines: &mut impl Iterator<Item = &'t [Byte]>) -> Result<Text> {
    let (mut body, mut depth) = (Text::new(), 1);
    for line in lines {
        let word = text::split_word(line).0;
        let word = word.split(|it| it.value == b'#').next().unwrap_or(word);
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
