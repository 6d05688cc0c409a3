//! `shdrift compare`: one snippet under each shell, side by side.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Serialize;

use super::{Exit, toolchains};
use crate::base::finding::{Proof, Run, Verdict};
use crate::base::settings::ToolchainFlags;
use crate::discover::{Interpreter, interpreter};
use crate::prove::Runtime;
use crate::prove::compare::ShellRunner;
use crate::report::{self, style};
use crate::targets::{Dialect, Placement, Shells, Target, in_prose};

const EXAMPLES: &str = "\
Examples:
  shdrift compare -c 'a=(x y); echo ${a[1]}'  Try a snippet under bash and zsh
  shdrift compare --shell bash,sh probe.sh    Replay a file under bash and dash
  shdrift compare --target linux,alpine x.sh  Run a file with each target's programs

Exit status: 0 the shells agree, 1 they differ, 2 there is no verdict.";

/// A flood of output is no evidence, so only its start is shown.
const LINES_IN_DOUBT: usize = 12;

/// Run one snippet under each shell, sandboxed, side by side
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The script to run; `-` reads standard input
    #[arg(required_unless_present = "text", conflicts_with = "text")]
    file: Option<PathBuf>,

    /// Run this text instead of a file
    #[arg(short = 'c', value_name = "TEXT", allow_hyphen_values = true)]
    text: Option<OsString>,

    /// The shells to use; `sh` is dash [default: bash,zsh; with --target, the shebang's or bash]
    #[arg(long, value_name = "SHELLS", value_delimiter = ',')]
    shell: Vec<Dialect>,

    /// Run it with the shells and utilities of these targets, comma-separated
    #[arg(long, value_name = "TARGETS", value_delimiter = ',', ignore_case = true)]
    target: Vec<Target>,

    #[command(flatten)]
    toolchains: ToolchainFlags,

    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Pretty)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Pretty,
    Short,
    Json,
}

#[derive(Serialize)]
struct Json<'a> {
    verdict: Verdict,
    reason: &'a Option<String>,
    runs: &'a [Run],
}

pub fn run(args: Args) -> Result<Exit> {
    let script = match &args.file {
        Some(file) => read(file)?,
        None => args.text.unwrap_or_default().into_vec(),
    };
    let runtimes = runtimes(&args.shell, &args.target, &script);
    let toolchains = toolchains::named(&args.toolchains)?;
    let runner = ShellRunner::new().checking(args.file.as_slice()).with_toolchains(&toolchains);
    let mut proof = match args.target.is_empty() {
        true => runner.compare(script, &runtimes),
        false => runner.compare_at_hand(&script, &runtimes),
    };
    if let (Verdict::Differs, Some(gaps)) = (proof.verdict, &proof.reason) {
        proof.reason = Some(format!("{}, and {gaps}", observation(&proof)));
    }
    if let (Verdict::Same, Some(remark)) = (proof.verdict, remark_on_errors(&proof.runs)) {
        proof.reason = Some(format!("{}, but {remark}", observation(&proof)));
    }
    match args.format {
        Format::Pretty => {
            let most_lines = (proof.verdict == Verdict::Inconclusive).then_some(LINES_IN_DOUBT);
            let table = report::side_by_side(&proof.runs, report::terminal_width(), most_lines);
            let gap = if table.is_empty() { "" } else { "\n" };
            report::print(&format!("{table}{gap}{}\n", conclusion(&proof)))?;
        }
        Format::Short => report::print(&format!("{}\n", conclusion(&proof)))?,
        Format::Json => {
            let Proof { verdict, reason, runs, .. } = &proof;
            report::json::print(Json { verdict: *verdict, reason, runs })?;
        }
    }
    runner.complaints().iter().for_each(report::complain);
    Ok(match proof.verdict {
        Verdict::Same => Exit::Clean,
        Verdict::Differs => Exit::Findings,
        Verdict::Inconclusive | Verdict::NotRun => Exit::Failure,
    })
}

/// Each shell on each target.
fn runtimes(shells: &[Dialect], targets: &[Target], script: &[u8]) -> Vec<Runtime> {
    if targets.is_empty() {
        let shells = if shells.is_empty() { &[Dialect::Bash, Dialect::Zsh] } else { shells };
        return shells.iter().unique().map(|it| it.usual_shell().into()).collect();
    }
    let own = match interpreter(script) {
        Some(Interpreter::Shell(shebang)) => [shebang.dialect],
        Some(_) | None => [Dialect::Bash],
    };
    let pairs = targets.iter().cartesian_product(if shells.is_empty() { &own } else { shells });
    pairs
        .unique()
        .map(|(&target, &it)| Placement { target, shell: target.shell(it) }.into())
        .collect()
}

/// As in "bash and zsh", or "sh on linux and sh on alpine".
fn names<'a>(runs: impl Iterator<Item = &'a Run> + Clone) -> String {
    match runs.clone().any(|run| run.target.is_some()) {
        true => in_prose(&runs.map(Run::name).collect_vec()).unwrap_or_default(),
        false => runs.map(|run| run.shell).collect::<Shells>().to_string(),
    }
}

/// The shells get the bytes as they are, so whatever trips them all alike is named here.
fn read(file: &Path) -> Result<Vec<u8>> {
    let (name, script) = if file == Path::new("-") {
        let mut script = Vec::new();
        let copied = io::copy(&mut io::stdin(), &mut script);
        ("standard input".to_owned(), copied.map(|_| script))
    } else {
        (report::visible_path(file), fs::read(file))
    };
    let script = script.with_context(|| format!("cannot read {name}"))?;
    let is_utf16 = script.starts_with(b"\xFF\xFE") || script.starts_with(b"\xFE\xFF");
    ensure!(!is_utf16, "{name} is UTF-16, which no shell can run; save it as UTF-8");
    if script.starts_with(b"\xEF\xBB\xBF") {
        report::complain(format_args!("{name} starts with a BOM, which the shells read as text"));
    }
    if memchr::memmem::find(&script, b"\r\n").is_some() {
        report::complain(format_args!("{name} has CRLF line ends; the shells read the CR as text"));
    }
    Ok(script)
}

fn conclusion(proof: &Proof) -> String {
    let (style, verdict) = match proof.verdict {
        Verdict::Differs => (style::BAD, "differs"),
        Verdict::Same => (style::GOOD, "same"),
        Verdict::Inconclusive => (style::DOUBT, "inconclusive"),
        Verdict::NotRun => (style::DOUBT, "not-run"),
    };
    let detail = proof.reason.clone().unwrap_or_else(|| observation(proof));
    let label =
        proof.stand_ins().map(|it| format!(" (ran on a stand-in: {it})")).unwrap_or_default();
    format!("{}: {}{label}", style::paint(style, verdict), report::visible(&detail))
}

/// The verdict leaves standard error out, where a shell that goes on after an error says so.
fn remark_on_errors(runs: &[Run]) -> Option<String> {
    // Shells word their errors differently, so text that all share is the script's own.
    if runs.len() > 1 && runs.iter().map(|run| &run.stderr).all_equal() {
        return None;
    }
    let is_shared = |line: &str| {
        runs.len() > 1 && runs.iter().all(|run| run.stderr.lines().any(|it| it == line))
    };
    let errors = runs.iter().filter_map(|run| {
        let line = run.stderr.lines().find(|line| !line.trim().is_empty() && !is_shared(line));
        Some((run, line?))
    });
    let errors = errors.collect_vec();
    let first = report::text::sentence(errors.first()?.1);
    let shells = names(errors.iter().map(|(run, _)| *run));
    Some(format!("{shells} wrote to standard error: {first}"))
}

fn observation(proof: &Proof) -> String {
    let shells = names(proof.runs.iter());
    let has_one_status = proof.runs.iter().map(|run| run.status).all_equal();
    let has_one_output = proof.runs.iter().map(|run| &run.stdout).all_equal();
    if proof.runs.len() == 1 {
        format!("only {shells} ran")
    } else if proof.verdict == Verdict::Same {
        format!("{shells} agree on output and exit status")
    } else if has_one_status && has_one_output {
        format!("{shells} disagree on the files that they leave")
    } else if has_one_status {
        format!("{shells} disagree on output")
    } else if has_one_output {
        format!("{shells} disagree on exit status")
    } else {
        format!("{shells} disagree on output and exit status")
    }
}
