//! Commands that run side by side, in a way that can show in the result.

use super::script::{Script, has_flag, has_merged_streams, is_null, program};
use crate::semantic::{Site, Slot, calls};
use crate::syntax::{
    CommandKind, FormKind, Part, PartKind, Primary, RedirectKind, Role, Unary, Word,
};
use crate::targets::Feature;

const CHANGE_FILES: &[&str] = &["chmod", "cp", "ln", "mkdir", "mv", "rm", "rmdir", "tee", "touch"];
/// They print nothing, so a closed pipe cannot end them.
const SILENT: &[&str] = &["", ":", "true", "false", "exit", "return", "[", "test", "cd"];

/// `all` are the script's commands.
pub fn is_race(site: Site, script: &Script, all: &[Site]) -> bool {
    // A shell without `&>` reads it as `&` and `>`.
    let starts_job = matches!(site.kind(), CommandKind::Background(_))
        || !script.shells.all_have(Feature::RedirectBoth)
            && site.command().redirects.iter().any(|it| it.symbol.starts_with("&>"));
    if starts_job && !is_awaited(site) || has_racing_substitution(site, all) {
        return true;
    }
    match site.kind() {
        CommandKind::Coprocess(_) => true,
        CommandKind::Pipeline(_) => stages_race(site, script, all),
        _ => false,
    }
}

/// Whether the script does nothing but wait until the job is done.
fn is_awaited(job: Site) -> bool {
    let keeps_pid = |it: &Site| it.words().is_empty() && it.reads("!") && it.subtree().len() == 1;
    let waits = |it: Site| {
        let is_for_job = |word| it.values(word).len() == 1 && word.sole_parameter().is_some();
        program(it) == "wait" && it.arguments().iter().all(is_for_job)
    };
    !job.command().has_form(FormKind::Disown)
        && job.later_siblings().find(|it| !keeps_pid(it)).is_some_and(waits)
}

/// No shell waits for a process substitution, so all that it may do is feed its reader.
fn has_racing_substitution(site: Site, all: &[Site]) -> bool {
    site.any_part(|part| match part.kind {
        PartKind::Process { is_output: true, .. } => true,
        PartKind::Process { through_file: false, .. } => {
            let body = calls::with_scripts(site.children_in(Slot::Substitution(part.span.start)));
            has_merged_streams(site, all) || body.iter().any(|it| !changed_files(*it).is_empty())
        }
        _ => false,
    })
}

fn stages_race(pipeline: Site, script: &Script, all: &[Site]) -> bool {
    let stages: Vec<Site> =
        pipeline.children().filter(|it| matches!(it.slot(), Slot::Stage(_))).collect();
    let commands: Vec<Vec<Site>> = stages.iter().map(|&it| calls::with_scripts([it])).collect();
    let files = |of: fn(Site) -> Vec<File>| -> Vec<Vec<File>> {
        commands.iter().map(|it| it.iter().copied().flat_map(of).collect()).collect()
    };
    let (changed, used) = (files(changed_files), files(used_files));
    let shares_file = |writer: usize| {
        let others = used.iter().enumerate().filter(|it| it.0 != writer).flat_map(|it| it.1);
        others.into_iter().any(|used| changed[writer].iter().any(|it| may_be_same(it, used)))
    };
    // SIGPIPE ends a stage or not, by whether its reader has already gone.
    let shows_each_status = ["pipefail", "pipe_fail", "pipestatus", " pipe", "sigpipe"]
        .iter()
        .any(|it| script.text.to_ascii_lowercase().contains(it));
    let may_be_cut_off = |stage: usize| {
        let prints = commands[stage].iter().any(|it| !SILENT.contains(&&*program(*it)));
        prints
            && (shows_each_status || !changed[stage].is_empty())
            && !stages[stage + 1..].iter().all(|it| reads_to_end(*it))
    };
    let is_merged = has_merged_streams(pipeline, all);
    let may_complain = |stage: usize| {
        let is_quiet = |it: &Site| {
            matches!(&*program(*it), "" | "echo" | "printf" | "true" | "false" | ":")
                && it.command().redirects.is_empty()
        };
        !commands[stage].iter().all(is_quiet)
    };
    (0..stages.len()).any(shares_file)
        || (0..stages.len() - 1).any(|it| may_be_cut_off(it) || is_merged && may_complain(it))
}

fn reads_to_end(stage: Site) -> bool {
    let spells = |text: &str| stage.arguments().iter().any(|it| it.leading_text().0.contains(text));
    let operands = stage.flags("dfkncet").operands.len();
    match (stage.kind(), &*program(stage)) {
        (CommandKind::While { until: false, .. }, _) => {
            stage.children_in(Slot::Condition(0)).any(|it| it.name() == "read")
                && !stage.subtree().any(|it| matches!(it.name(), "break" | "exit" | "return"))
        }
        (_, "tr" | "tee" | "xargs") => true,
        (_, "cat" | "cut" | "nl" | "rev" | "sort" | "tac" | "tail" | "uniq" | "wc") => {
            operands == 0
        }
        (_, "grep") => operands <= 1 && !stage.arguments().iter().any(|it| has_flag(it, "qmlL")),
        (_, "sed") => operands <= 1 && !spells("q") && !spells("Q"),
        (_, "awk") => operands <= 1 && !spells("exit") && !spells("BEGIN"),
        _ => false,
    }
}

/// A path, or `None` for any.
type File = Option<String>;

fn may_be_same(one: &File, other: &File) -> bool {
    let (Some(one), Some(other)) = (one, other) else { return true };
    let [one, other] = [one, other].map(|it| it.trim_start_matches("./"));
    one.starts_with(other) || other.starts_with(one) || one == "." || other == "."
}

fn file(site: Site, word: &Word) -> File {
    site.constant(word).filter(|_| !is_glob(&word.parts))
}

fn is_glob(parts: &[Part]) -> bool {
    parts.iter().filter_map(Part::bare).any(|it| it.contains(['*', '?', '{']))
}

fn operands(site: Site) -> impl Iterator<Item = File> {
    let words = site.launched().iter().skip(1);
    words.filter(|it| !it.leading_text().0.starts_with('-')).map(move |it| file(site, it))
}

fn redirected(site: Site, kinds: &'static [RedirectKind]) -> impl Iterator<Item = File> {
    let redirects = site.command().redirects.iter().filter(|it| kinds.contains(&it.kind));
    redirects.filter(|it| !is_null(it)).map(move |it| file(site, &it.target))
}

fn changed_files(site: Site) -> Vec<File> {
    use RedirectKind::{Append, ReadWrite, Write, WriteBoth};
    let name = program(site);
    let edits =
        matches!(&*name, "sed" | "sort") && site.launched().iter().any(|it| has_flag(it, "io"));
    let is_writer = CHANGE_FILES.contains(&&*name) || edits;
    let named = operands(site).filter(|_| is_writer);
    let files = named.chain(redirected(site, &[Write, Append, ReadWrite, WriteBoth]));
    files.filter(|it| it.as_ref().is_none_or(|it| !it.starts_with("/dev/"))).collect()
}

/// Those that it changes too.
fn used_files(site: Site) -> Vec<File> {
    let name = program(site);
    let mut files = changed_files(site);
    files.extend(redirected(site, &[RedirectKind::Read]));
    let takes_text =
        matches!(&*name, "" | "echo" | "printf" | "print" | "read" | "tr" | "[" | "test");
    let program_text = usize::from(matches!(&*name, "grep" | "sed" | "awk"));
    files.extend(operands(site).skip(program_text).filter(|_| !takes_text));
    for primary in site.command().primaries() {
        if let Primary::Unary { kind: Unary::File(_), operand, .. } = primary {
            files.push(file(site, operand));
        }
    }
    let mut lists_folder = matches!(&*name, "ls" | "find") || site.name() == "xargs";
    site.command().each_word(&mut |word, role| {
        lists_folder |= matches!(role, Role::Argument | Role::Item) && is_glob(&word.parts);
    });
    files.extend(lists_folder.then_some(None));
    files
}
