//! `shdrift init`: write a `shdrift.toml` from what the project shows, and offer a baseline.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::Exit;
use super::check::conclude;
use super::input::{self, TERMINAL};
use crate::base::disk::Disk;
use crate::base::disk::git::Git;
use crate::base::files::{self, Files, Overlay};
use crate::base::rule::Tier;
use crate::base::settings::{CONFIG_NAME, CheckFlags, Settings};
use crate::init::Plan;
use crate::pipeline::{self, Analysis, Report};
use crate::report::text::sentence;
use crate::report::{self, counted, summary};
use crate::suppress::Baseline;

const BASELINE_NAME: &str = "shdrift-baseline.json";
const MOST_RULES: usize = 4;

const EXAMPLES: &str = "\
Examples:
  shdrift init             Write shdrift.toml; on a terminal, ask about a baseline
  shdrift init --baseline  Also record today's findings, so that only new ones are reported

It writes at the root of the git work tree, or outside git in this folder, and overwrites nothing.

Exit status: 0 the files were written, 2 shdrift could not do the job.";

const HOOK_AND_ACTION: &str = "
To check each commit, add this to .pre-commit-config.yaml and run `pre-commit install`:

repos:
  - repo: local
    hooks:
      - id: shdrift
        name: shdrift
        entry: shdrift check --only-shell-files
        language: system
        types: [text]
        require_serial: true

To check each push, add these steps to a job in .github/workflows:

      - uses: actions/checkout@v6
      - uses: OWNER/shdrift@COMMIT  # where shdrift is on GitHub
";

/// Write a shdrift.toml with the targets that the project's own files show
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Record today's findings in shdrift-baseline.json, without asking
    #[arg(long, conflicts_with = "no_baseline")]
    baseline: bool,

    /// Use no baseline, without asking
    #[arg(long)]
    no_baseline: bool,
}

/// What becomes of the baseline.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    Without,
    Existing,
    Recorded,
    /// Nobody could be asked. An empty one is named, so that one command fills it and no file has
    /// to be edited.
    Empty,
}

/// The project's root, as the user's folder sees it. It is made of `..` alone, and needs no quotes.
struct Root(PathBuf);

pub fn run(args: Args) -> Result<Exit> {
    let (real_root, root) = enter_root()?;
    let is_there = |name| Path::new(name).symlink_metadata().is_ok();
    if is_there(CONFIG_NAME) {
        let record = format!("; to record a baseline, run `{}`", root.record_command());
        let advice = if args.baseline { &record } else { "" };
        bail!("{} exists already, and is left as it is{advice}", root.show(CONFIG_NAME));
    }
    let has_baseline = !args.no_baseline && is_there(BASELINE_NAME);
    ensure!(
        !(has_baseline && args.baseline),
        "{} exists already, and is left as it is; without --baseline, `init` uses it",
        root.show(BASELINE_NAME)
    );

    let (mut settings, _) = input::prepare(CheckFlags::default(), Tier::Default)?;
    settings.baseline = has_baseline.then(|| BASELINE_NAME.into());
    Baseline::of(&settings).context("nothing was written; --no-baseline does without this file")?;
    // Without git's list, ignored files would be taken for signs.
    if settings.files.is_work_tree(&real_root) {
        settings.files.git_entries(&real_root).context("nothing was written")?;
    }
    let plan = Plan::of(&pipeline::load(&settings).0, &real_root);

    let settings = with_config(settings, real_root.join(CONFIG_NAME), plan.to_toml(None))?;
    let (_, report) = Analysis::of(&settings, TERMINAL)?.into_parts();
    let exit = conclude(&report);
    report::print(&outcome(&plan, &report))?;
    let choice = match exit {
        _ if has_baseline => Choice::Existing,
        _ if args.no_baseline || report.faults().next().is_none() => Choice::Without,
        // A run that missed some files cannot record their findings.
        Exit::Failure => Choice::Empty,
        Exit::Clean | Exit::Findings if args.baseline => Choice::Recorded,
        Exit::Clean | Exit::Findings => ask()?,
    };

    if matches!(choice, Choice::Recorded | Choice::Empty) {
        let findings = if choice == Choice::Recorded { &report.findings[..] } else { &[] };
        create(BASELINE_NAME, &Baseline::record(BASELINE_NAME.as_ref(), findings, &settings)?.0)?;
    }
    let config = plan.to_toml((choice != Choice::Without).then_some(BASELINE_NAME));
    create(CONFIG_NAME, &config).inspect_err(|_| {
        if matches!(choice, Choice::Recorded | Choice::Empty) {
            // The first failure is the one to report.
            let _ = fs::remove_file(BASELINE_NAME);
        }
    })?;
    report::print(&(next_steps(choice, &report, &root) + HOOK_AND_ACTION))?;
    Ok(if exit == Exit::Failure { exit } else { Exit::Clean })
}

/// Makes the project's root the working folder, so that all paths in the file start there.
fn enter_root() -> Result<(PathBuf, Root)> {
    let here = env::current_dir().map_err(files::plain).context("the working folder")?;
    let disk: &dyn Files = &Disk::new(Some(here.clone()), Git::outside(&[]));
    let root = disk.work_tree_of(&here).unwrap_or(&here);
    env::set_current_dir(root).map_err(files::plain).context("the root of the work tree")?;
    Ok((root.to_owned(), Root(disk.relative(root))))
}

/// The settings as they will be. The file is written last, so that Ctrl-C leaves nothing behind.
fn with_config(before: Settings, path: PathBuf, text: String) -> Result<Settings> {
    let texts = [(path, Ok(text.into_bytes()))].into_iter().collect();
    let files = Arc::new(Overlay { below: before.files, texts });
    let flags = CheckFlags { baseline: before.baseline, ..CheckFlags::default() };
    let mut settings = Settings::new(flags, Tier::Default, files)?;
    settings.toolchains = before.toolchains;
    Ok(settings)
}

fn outcome(plan: &Plan, report: &Report) -> String {
    let mut text = format!("Targets: {}", plan.targets);
    if let count @ 1.. = plan.exceptions() {
        text += &format!("; others for {}", counted(count, "path"));
    }
    text += &format!(".\n{}\n", summary::headline(report));
    let by_rule = report.faults().counts_by(|it| it.rule.name).into_iter();
    let by_rule = by_rule.sorted_by_key(|&(name, count)| (Reverse(count), name));
    let rules = by_rule.map(|(name, count)| format!("{name} ({count})")).collect_vec();
    if !rules.is_empty() {
        text += &format!("Rules: {}.\n", summary::listed(&rules, MOST_RULES));
    }
    text + &report.hints.iter().map(|it| format!("Hint: {}\n", sentence(it))).join("")
}

fn ask() -> Result<Choice> {
    while io::stdin().is_terminal() && io::stdout().is_terminal() {
        report::print(
            "Record these in a baseline, so that only new findings are reported? [Y/n] ",
        )?;
        let mut answer = String::new();
        if io::stdin().read_line(&mut answer).unwrap_or(0) == 0 {
            report::print("\n")?;
            break;
        }
        match answer.trim().to_lowercase().as_str() {
            "" | "y" | "yes" => return Ok(Choice::Recorded),
            "n" | "no" => return Ok(Choice::Without),
            _ => {}
        }
    }
    Ok(Choice::Empty)
}

/// Fails on whatever has the name, a broken symlink too.
fn create(name: &str, text: &str) -> Result<()> {
    let failure = || format!("cannot write {name}");
    let mut file = File::create_new(name).map_err(files::plain).with_context(failure)?;
    let written = file.write_all(text.as_bytes()).inspect_err(|_| {
        // Half a file would keep the next `init` away.
        let _ = fs::remove_file(name);
    });
    written.map_err(files::plain).with_context(failure)
}

fn next_steps(choice: Choice, report: &Report, root: &Root) -> String {
    let (config, baseline) = (root.show(CONFIG_NAME), root.show(BASELINE_NAME));
    let written = match choice {
        Choice::Without => format!("Wrote {config}."),
        Choice::Existing => format!("Wrote {config}. It names {baseline}, which is left as it is."),
        Choice::Recorded => format!("Wrote {config}, and recorded the findings in {baseline}."),
        Choice::Empty => format!("Wrote {config}, and an empty {baseline}."),
    };
    let advice = match choice {
        _ if !report.problems.is_empty() => {
            format!("Mend or `exclude` what could not be checked, in {config}.\n")
        }
        Choice::Recorded => "Commit both.\n".to_owned(),
        Choice::Without | Choice::Existing | Choice::Empty => String::new(),
    };
    let findings = match choice {
        _ if report.faults().next().is_none() => String::new(),
        Choice::Recorded => String::new(),
        Choice::Without => {
            "`shdrift check` shows the findings, and the hook fails until they are mended.\n".into()
        }
        Choice::Existing | Choice::Empty => format!(
            "`shdrift check` shows the findings. To record them, so that only new ones fail it:\n\n    {}\n",
            root.record_command()
        ),
    };
    format!("\n{written}\n{advice}{findings}")
}

impl Root {
    fn show(&self, name: &str) -> String {
        if self.0 == Path::new(".") {
            name.to_owned()
        } else {
            self.0.join(name).display().to_string()
        }
    }

    fn record_command(&self) -> String {
        let command = format!("shdrift check --write-baseline {}", self.show(BASELINE_NAME));
        if self.0 == Path::new(".") { command } else { format!("{command} {}", self.0.display()) }
    }
}
