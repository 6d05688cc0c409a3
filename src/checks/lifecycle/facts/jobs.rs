//! Commands that run in the background, and where their pids go.

use rustc_hash::FxHashSet;

use super::kills::Kill;
use super::wording::{is_work, names};
use crate::base::files::last_segment;
use crate::checks::lifecycle::vocabulary::{self, has_word, is_interpreter};
use crate::semantic::trace::{Trace, outlines, program, spelling};
use crate::semantic::{EmbeddedAs, Site, calls, writes_of};
use crate::syntax::{CommandKind, FormKind, Word};

/// How many commands after a job are searched for its `$!` and its `disown`.
const NEARBY: usize = 6;
const MOST_CALL_LEVELS: usize = 2;

pub struct Job<'p> {
    /// The command with its `&`.
    pub site: Site<'p>,
    /// The commands that read its `$!`.
    pub pid_readers: Vec<Site<'p>>,
}

impl<'p> Job<'p> {
    pub fn at(site: Site<'p>) -> Option<Job<'p>> {
        let forks = site.name() == "setsid" && site.flags("").has('f');
        if !is_background(site) && !forks {
            return None;
        }
        let nearby = site.after().take_while(|it| !is_background(*it));
        let nearby = nearby.take(NEARBY).flat_map(Site::subtree);
        Some(Job {
            site,
            pid_readers: nearby.filter(|it| it.variables_read().contains(&"!")).collect(),
        })
    }

    /// The command that does the job's work.
    pub fn main_command(&self) -> Site<'p> {
        let mut simple = self.site.subtree().filter(|it| !it.launched().is_empty());
        let work = self.site.subtree().find(|it| is_work(*it) || it.callee().is_some());
        work.or_else(|| simple.next()).unwrap_or(self.site)
    }

    /// The program, or for an interpreter the script that it runs.
    pub fn name(&self) -> String {
        let main = self.main_command();
        let inner =
            calls::embedded(main, &[EmbeddedAs::Shell]).flat_map(|it| main.project.sites(it));
        let main = inner
            .filter(|it| !it.words().is_empty() && it.name() != "sleep")
            .last()
            .unwrap_or(main);
        let is_operand = |word: &&Word| !word.leading_text().0.starts_with('-');
        let skipped = usize::from(is_interpreter(&program(main)));
        let word = main.launched().iter().skip(skipped).find(is_operand);
        let spelt = word.map(|it| spelling(main, it)).unwrap_or_default();
        last_segment(spelt.lines().next().unwrap_or_default()).to_owned()
    }

    /// The variables that hold its pid.
    pub fn variables(&self) -> Vec<String> {
        let writes = self.pid_readers.iter().flat_map(|reader| writes_of(*reader));
        writes.map(|write| write.name.to_string()).collect()
    }

    /// Whether a pid with this history can be the job's.
    pub fn is_source_of(&self, trace: &Trace) -> bool {
        trace.reads.iter().any(|(site, name)| name == "!" && self.pid_readers.contains(site))
    }

    pub fn is_killed_by(&self, kill: &Kill) -> bool {
        let is_job_spec = |word: &Word| word.leading_text().0.starts_with('%');
        let trace = kill.trace();
        kill.arguments.iter().any(is_job_spec)
            || self.is_source_of(&trace)
            || self.variables().iter().any(|name| trace.reads(name))
            || trace.files.iter().any(|&(site, file)| self.has_pid_file(site, file))
    }

    /// The command that writes its pid to a file, and that file.
    pub fn pid_file(&self) -> Option<(Site<'p>, &'p Word<'p>)> {
        let nearby = self.site.after().take_while(|it| !is_background(*it)).take(NEARBY);
        let mut writers = nearby.filter_map(|it| Some((it, pid_file_written(it)?)));
        writers.find(|(it, _)| self.is_source_of(&Trace::of_command(*it)))
    }

    fn has_pid_file(&self, site: Site, file: &'p Word<'p>) -> bool {
        let own = self.pid_file().map(|(at, file)| outlines(at, file)).unwrap_or_default();
        own.iter().any(|path| outlines(site, file).contains(path))
    }

    /// Whether it looks out for the script's end, and then ends by itself.
    pub fn watches_its_parent(&self) -> bool {
        let watches = |site: Site| {
            let is_given_pid =
                site.variables_read().iter().any(|name| matches!(*name, "$" | "PPID"));
            let text = names(site);
            Kill::at(site).is_some_and(|it| it.signal == "0")
                || is_given_pid && (site.name() == "ps" || has_word(&text, vocabulary::WATCHES_PID))
                || !site.words().is_empty() && has_word(&text, vocabulary::WATCHES_PARENT)
        };
        calls::in_shell([self.site]).into_iter().any(watches)
    }

    /// Whether the script cuts it loose with `nohup`, `setsid`, `disown` or a subshell.
    pub fn is_detached(&self) -> bool {
        let is_cut_loose = |site: Site| {
            site.command().has_form(FormKind::Disown)
                || site.words().iter().any(|it| matches!(it.plain(), Some("nohup" | "setsid")))
        };
        let parent = self.site.parent().map(Site::kind);
        self.site.subtree().any(is_cut_loose)
            || self
                .site
                .later_siblings()
                .take(NEARBY)
                .flat_map(Site::subtree)
                .any(|it| it.name() == "disown")
            || matches!(parent, Some(CommandKind::Subshell(body)) if body.len() == 1)
    }

    /// Whether it is a loop of the script's own, such as a spinner, which a signal ends at once.
    pub fn is_shell_loop(&self) -> bool {
        let commands = calls::in_shell([self.site]);
        commands.iter().any(|it| it.is_loop()) && commands.iter().all(|it| it.name() != "trap")
    }

    /// Whether it ends by itself after a time, as a timer or a watchdog does.
    pub fn is_time_limited(&self) -> bool {
        let commands = calls::in_shell([self.site]);
        let first = commands.iter().find(|it| !it.words().is_empty());
        first.is_some_and(|it| matches!(it.name(), "sleep" | "timeout" | "gtimeout"))
            && !commands.iter().any(|it| it.is_loop())
    }
}

/// Whether it lies in a job: itself, or through some call of its function.
pub fn is_backgrounded(site: Site) -> bool {
    lies_in(site, is_background, MOST_CALL_LEVELS)
}

/// Whether a `while` loop runs it, directly or through calls, for as long as there is work.
pub fn runs_until_stopped(site: Site) -> bool {
    lies_in(site, |it| matches!(it.kind(), CommandKind::While { .. }), usize::MAX)
}

fn lies_in(site: Site, is_wanted: fn(Site) -> bool, levels: usize) -> bool {
    let mut seen = FxHashSet::default();
    let callers = |sites: &Vec<_>| {
        let functions =
            sites.iter().copied().filter_map(Site::function).filter(|it| seen.insert(*it));
        Some(functions.flat_map(Site::callers).collect::<Vec<_>>()).filter(|it| !it.is_empty())
    };
    let sites = std::iter::successors(Some(vec![site]), callers).take(levels.saturating_add(1));
    sites.flatten().any(|it| it.lineage_in_scope().any(is_wanted))
}

fn is_background(site: Site) -> bool {
    matches!(site.kind(), CommandKind::Background(_))
}

/// The file that a command writes a pid to, as in `echo $! >run.pid`.
pub fn pid_file_written(site: Site<'_>) -> Option<&Word<'_>> {
    let file = site.command().redirects.iter().find(|it| it.diverts(1) && it.symbol != ">&")?;
    let pid = site.arguments().last().filter(|it| it.sole_parameter().is_some())?;
    let trace =
        matches!(site.name(), "echo" | "printf" | "print").then(|| Trace::of(site, [pid]))?;
    let is_pid = ["!", "$", "BASHPID"].iter().any(|name| trace.reads(name));
    (is_pid && trace.commands.is_empty()).then_some(&file.target)
}

/// The command by which a file writes its own pid down for a stop to find.
pub fn own_pid_file(near: Site<'_>) -> Option<Site<'_>> {
    let writes_own = |it: &Site| pid_file_written(*it).is_some() && it.reads("$");
    near.calls_in_unit("echo").chain(near.calls_in_unit("printf")).find(writes_own)
}
