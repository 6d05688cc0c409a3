//! The steps of GitHub workflows and composite actions, each with its shell and its runners.

mod expression;
mod matrix;
mod yaml;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::Value;

use self::expression::Context;
use self::yaml::Node;
use super::snippet::{Draft, Entry, Folder, Machine, Snippet, options_as_command, shell_of};
use super::text::{self, Byte, Text};
use super::{HostKind, Reading};
use crate::base::files::Files;
use crate::base::finding::Remark;
use crate::base::source::{Location, Source};
use crate::discover::Shebang;
use crate::targets::{Dialect, Platform, System, Targets, words_of};

/// Of steps, each counted for every run of its job.
const MOST_STEPS: usize = 100_000;
/// In bytes, of the jobs with each counted for every run.
const LARGEST_JOBS: usize = 32 << 20;
/// In bytes, of the scripts with each counted for every shell and folder that it has.
const LARGEST_SCRIPTS: usize = 4 << 20;

/// Of a workflow, a job or a step.
#[derive(Clone, Copy, Default)]
struct RunSettings<'n> {
    shell: Option<&'n Node>,
    folder: Option<&'n Node>,
}

impl<'n> RunSettings<'n> {
    fn overridden_by(self, node: Option<&'n Node>) -> RunSettings<'n> {
        let own = |key| node.and_then(|it| it.get(key));
        RunSettings {
            shell: own("shell").or(self.shell),
            folder: own("working-directory").or(self.folder),
        }
    }
}

/// One run of a job, or for an action one kind of runner.
struct Run {
    matrix: Option<Value>,
    /// `runner.os`.
    system: Option<&'static str>,
    machine: Option<Machine>,
    is_in_container: bool,
}

impl Run {
    fn context(&self) -> Context<'_> {
        Context { matrix: self.matrix.as_ref(), system: self.system }
    }

    fn string(&self, node: &Node) -> Option<String> {
        Some(expression::string(&self.context().value(node.string()?)?))
    }

    fn may_take(&self, job_or_step: &Node) -> bool {
        let condition = job_or_step.get("if").and_then(Node::string);
        condition.is_none_or(|it| self.context().holds(it) != Some(false))
    }

    fn targets(&self) -> Targets {
        match self.system {
            Some("Linux") => Targets::LINUX | Targets::ALPINE,
            Some("macOS") => Targets::MACOS,
            Some(_) => Targets::NONE,
            None => Targets::ALL,
        }
    }
}

struct Reader<'r> {
    source: &'r Arc<Source>,
    files: &'r dyn Files,
    /// For an action.
    entry: Option<Arc<Entry>>,
    workspace: &'r Path,
    reading: Reading,
    /// Bytes of script so far.
    written: usize,
}

pub fn read_workflow(source: &Arc<Source>, files: &dyn Files) -> Result<Reading> {
    let workflow = yaml::parse(source)?;
    let (mut reader, mut count, mut size) = (Reader::new(source, files, &workflow), 0, 0);
    let defaults = RunSettings::default().overridden_by(workflow.get("defaults.run"));
    for (_, job) in workflow.get("jobs").into_iter().flat_map(Node::entries) {
        let Some(steps) = job.get("steps") else { continue };
        let matrix = job.get("strategy.matrix").map(Node::to_json);
        size += matrix.as_ref().map_or(1, matrix::most_runs) * job.weight;
        ensure!(size <= LARGEST_JOBS, "its matrices expand to over {} MiB", LARGEST_JOBS >> 20);
        let matrices = matrix.as_ref().map_or(Some(vec![Value::Null]), matrix::runs);
        let matrices = matrices.map_or(vec![None], |all| all.into_iter().map(Some).collect());
        let runs = matrices.into_iter().filter_map(|it| reader.run_of(job, it));
        let runs = runs.filter(|it| it.may_take(job)).collect_vec();
        count += runs.len() * (1 + steps.items().count());
        ensure!(count <= MOST_STEPS, "its matrices give over {MOST_STEPS} steps");
        reader.add_steps(steps, runs, defaults.overridden_by(job.get("defaults.run")))?;
    }
    Ok(reader.reading)
}

pub fn read_action(source: &Arc<Source>, files: &dyn Files) -> Result<Reading> {
    let action = yaml::parse(source)?;
    let mut reader = Reader::new(source, files, &action);
    reader.entry = Some(Arc::new(Entry { path: source.real_path.clone(), ..Entry::default() }));
    let run =
        |system| Run { matrix: None, system: Some(system), machine: None, is_in_container: false };
    if let Some(steps) = action.get("runs.steps") {
        reader.add_steps(
            steps,
            ["Linux", "macOS", "Windows"].map(run).into(),
            RunSettings::default(),
        )?;
    }
    Ok(reader.reading)
}

impl<'r> Reader<'r> {
    fn new(source: &'r Arc<Source>, files: &'r dyn Files, document: &Node) -> Reader<'r> {
        let mut folders = source.real_path.ancestors().skip(1);
        let above_github =
            folders.clone().find(|it| it.ends_with(".github")).and_then(Path::parent);
        let workspace = above_github.or(source.work_tree.as_deref()).or(folders.next());
        let mut reading = Reading::default();
        document.statements(&mut reading.statements);
        Reader {
            source,
            files,
            entry: None,
            workspace: workspace.unwrap_or("/".as_ref()),
            reading,
            written: 0,
        }
    }

    fn remark(&self, node: &Node, text: String) -> Remark {
        Remark { location: Location { source: self.source.clone(), span: node.span }, text }
    }

    fn run_of(&self, job: &Node, matrix: Option<Value>) -> Option<Run> {
        let (runs_on, context) =
            (job.get("runs-on")?, Context { matrix: matrix.as_ref(), system: None });
        let name = labels(&runs_on.to_json(), context);
        let platform = Platform::of_runner(&name);
        let system = match platform.system {
            System::Macos => Some("macOS"),
            System::Other => Some("Windows"),
            _ => platform.target.map(|_| "Linux"),
        };
        let remark = self.remark(runs_on, format!("the job runs on {name}"));
        let mut machine = Machine { name, platform, remark };
        let container = job.get("container.image").or(job.get("container"));
        let image = container.and_then(|node| {
            let value = context.value(node.string()?).unwrap_or_else(|| "*".into());
            Some((node, expression::string(value.get("image").unwrap_or(&value))))
        });
        let image = image.filter(|it| !it.1.is_empty() && matches!(system, Some("Linux") | None));
        let is_in_container = image.is_some();
        if let Some((node, image)) = image {
            let name = if image == "*" { node.string().unwrap_or_default() } else { &image };
            let remark = self.remark(node, format!("the job runs in {name}"));
            machine =
                Machine { name: name.to_owned(), platform: Platform::of_image(&image), remark };
        }
        Some(Run { matrix, system, machine: Some(machine), is_in_container })
    }

    fn add_steps(&mut self, steps: &Node, mut runs: Vec<Run>, defaults: RunSettings) -> Result<()> {
        let mut after = None;
        for step in steps.items() {
            let settings = defaults.overridden_by(Some(step));
            let uses = step.get("uses").and_then(|it| Some((it, self.local_action(it.string()?)?)));
            // Somebody else's action may install what it needs, as GitHub's own do not.
            let action = step.get("uses").and_then(Node::string);
            if uses.is_none() && action.is_some_and(|it| !it.starts_with("actions/")) {
                let machines = runs.iter_mut().filter_map(|it| it.machine.as_mut());
                machines.for_each(|it| it.platform.lacks_bash = false);
            }
            let Some(code) = step.get("run").or(uses.as_ref().map(|it| it.0)) else { continue };
            let Some((script, spelling)) = code.text(self.source) else { continue };
            let script =
                if uses.is_some() { text::made("uses", &script) } else { self.filled_in(&script) };
            let shell_node = settings.shell.filter(|_| uses.is_none());
            let start = |run: &Run| {
                let shell = if uses.is_some() {
                    Shebang::of(Dialect::Bash)
                } else {
                    shell(shell_node, run)?
                };
                let folder = settings.folder.map_or(Some(String::new()), |it| run.string(it));
                Some((run.machine.as_ref().map_or(shell.clone(), |it| it.resolve(&shell)), folder))
            };
            let taken =
                runs.iter().filter(|it| it.may_take(step)).filter_map(|it| Some((start(it)?, it)));
            let taken = taken.collect_vec();
            let doubt = self.doubt(step, &taken.iter().map(|it| it.1).collect_vec(), &runs);
            for (shell, folder) in taken.iter().map(|it| &it.0).unique() {
                let alike = taken.iter().filter(|it| (&it.0.0, &it.0.1) == (shell, folder));
                let alike = alike.map(|it| it.1).collect_vec();
                let kind = if self.entry.is_some() { HostKind::Action } else { HostKind::Workflow };
                let why = match shell_node {
                    Some(_) => "`shell:` names it",
                    None if alike[0].is_in_container => "a step in a container runs under its sh",
                    None => "a step runs under the runner's bash",
                };
                let machines = alike.iter().filter_map(|it| it.machine.clone());
                let snippet = Snippet {
                    choice: shell_node.map(|it| self.remark(it, "`shell:` names the shell".into())),
                    machines: machines.unique_by(|it| it.name.clone()).collect(),
                    only_on: alike.iter().map(|it| it.targets()).collect(),
                    doubt: doubt.clone(),
                    folder: folder
                        .as_ref()
                        .map_or(Folder::Unknown, |it| Folder::Project(self.workspace.join(it))),
                    after: after.replace(self.reading.drafts.len()),
                    entry: self.entry.clone(),
                    uses: uses.as_ref().map(|it| it.1.clone()),
                    spelling,
                    ..Snippet::new(kind, step.span, shell.clone(), why)
                };
                let template = shell_node.and_then(|it| it.text(self.source));
                let options = template.and_then(|it| options_as_command(text::words(&it.0)));
                let options = options.map(|it| snippet.clone().with(it));
                self.written += script.len() + shell_node.map_or(0, |it| it.weight);
                ensure!(
                    self.written <= LARGEST_SCRIPTS,
                    "its scripts add up to over {} MiB",
                    LARGEST_SCRIPTS >> 20
                );
                self.reading.drafts.push(Draft { text: script.clone(), snippet });
                self.reading.drafts.extend(options);
            }
            runs.iter_mut().filter_map(|it| it.machine.as_mut()).for_each(|it| it.run(&script));
        }
        Ok(())
    }

    /// The runner fills in each `${{ }}` before the shell sees the text.
    fn filled_in(&self, mut script: &[Byte]) -> Text {
        let mut text = Text::new();
        while let Some(found) = expression::find(script.iter().map(|it| it.value)) {
            let expression = &script[found.clone()];
            let spelt = text::string(expression);
            text.extend_from_slice(&script[..found.start]);
            text.extend(match self.path_named(&spelt) {
                Some(path) => text::made(path, expression),
                None => text::hole(&spelt, expression),
            });
            script = &script[found.end..];
        }
        text.extend_from_slice(script);
        text
    }

    /// The folder of the project that an expression stands for, if a shell takes it as one word.
    fn path_named(&self, expression: &str) -> Option<&str> {
        let path = match expression.strip_prefix("${{")?.strip_suffix("}}")?.trim() {
            "github.workspace" if self.entry.is_none() => self.workspace,
            "github.action_path" if self.entry.is_some() => self.source.real_path.parent()?,
            _ => return None,
        };
        let is_plain = |c: char| c.is_alphanumeric() || "/._-+".contains(c);
        path.to_str().filter(|it| it.chars().all(is_plain))
    }

    /// For a condition that speaks of a system, and that cannot be decided.
    fn doubt(&self, step: &Node, taken: &[&Run], all: &[Run]) -> Option<String> {
        let node = step.get("if")?;
        let condition = node.string()?;
        let is_open = taken.iter().any(|it| it.context().holds(condition).is_none());
        let is_told_apart = all.iter().any(|it| !it.may_take(step));
        let has_choice = self.entry.is_some() || !all.iter().map(Run::targets).all_equal();
        let names_system = words_of(condition).any(|it| it == "os" || System::named(&it).is_some());
        let line = self.source.line_of(node.span.start);
        (is_open && !is_told_apart && has_choice && names_system)
            .then(|| format!("the `if:` on line {line} may keep that system away"))
    }

    fn local_action(&self, uses: &str) -> Option<PathBuf> {
        let folder = self.workspace.join(uses.strip_prefix("./")?);
        ["action.yml", "action.yaml"]
            .iter()
            .find_map(|it| self.files.real_path(&folder.join(it)).ok())
    }
}

/// Those of a `runs-on`, on one line. An expression that is not decided stays as it is spelt.
fn labels(runs_on: &Value, context: Context) -> String {
    match runs_on {
        Value::String(label) => match context.value(label) {
            Some(Value::String(label)) => label,
            Some(several) => labels(&several, Context::default()),
            None => label.clone(),
        },
        Value::Array(all) => all.iter().map(|it| labels(it, context)).join(" "),
        Value::Object(keys) => keys.values().map(|it| labels(it, context)).join(" "),
        Value::Null | Value::Bool(_) | Value::Number(_) => String::new(),
    }
}

/// `None` for PowerShell, Python and their like.
fn shell(named: Option<&Node>, run: &Run) -> Option<Shebang> {
    shell_of(&match named.map(|it| run.string(it)) {
        Some(name) => match name? {
            name if name == "bash" => "bash -e -o pipefail".to_owned(),
            name if name == "sh" => "sh -e".to_owned(),
            template => template.replace("{0}", ""),
        },
        None if run.is_in_container => "sh -e".to_owned(),
        None => run.system.filter(|it| *it != "Windows").map(|_| "bash -e".to_owned())?,
    })
}
