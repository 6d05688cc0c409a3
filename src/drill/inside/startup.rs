//! Whether the command is still starting, although no process comes or goes.

use std::time::Duration;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::command_line::CommandLine;
use super::history::{COMMAND, History, Id};
use super::procfs;
use super::sleeps::Sleeps;
use crate::drill::Request;
use crate::drill::stub::Stub;

/// A wait is over once it has not been seen for this long, which bridges the rounds of a poll.
const BETWEEN_ROUNDS: Duration = Duration::from_millis(600);

/// A longer `sleep` is the command's work.
const LONGEST_DELAY: Duration = Duration::from_secs(60);

pub struct Startup<'a> {
    request: &'a Request,
    victim: Option<Regex>,
    scripts: FxHashMap<(Id, String), Option<Sleeps>>,
    /// The last wait that was seen, in words, and when.
    last_wait: Option<(String, Duration)>,
}

impl Startup<'_> {
    pub fn new(request: &Request) -> Result<Startup<'_>, regex::Error> {
        let victim = request.victim.as_deref().map(Regex::new).transpose()?;
        Ok(Startup { request, victim, scripts: FxHashMap::default(), last_wait: None })
    }

    /// To be called at each tick.
    pub fn look(&mut self, history: &History, now: Duration) {
        let wait = history.running().find_map(|id| self.wait_in(history, id));
        self.last_wait.take_if(|(_, seen)| now > *seen + BETWEEN_ROUNDS);
        if let Some(wait) = wait {
            self.last_wait = Some((wait, now));
        }
    }

    /// Such as "`./run.sh` was waiting in `sleep 1`".
    pub fn wait(&self) -> Option<&str> {
        self.last_wait.as_ref().map(|(wait, _)| wait.as_str())
    }

    /// A wait that will never end, in words, with its remedy.
    pub fn dead_end(&self, history: &History) -> Option<String> {
        history
            .running()
            .find_map(|id| self.question(history, id).or_else(|| self.idle_stand_in(history, id)))
    }

    fn question(&self, history: &History, id: Id) -> Option<String> {
        let script = history[id].command.script()?;
        (self.is_launcher(history, id) && procfs::is_reading_terminal(history[id].pid)).then(|| {
            format!(
                "`{script}` was waiting for an answer on its terminal; \
                 pass the option that skips the question"
            )
        })
    }

    /// The idle stand-in hangs where the real program would have answered, as in `nginx -s quit`.
    fn idle_stand_in(&self, history: &History, id: Id) -> Option<String> {
        let (command, shell) = (&history[id].command, history[id].parent?);
        let is_it = |stub: &&Stub| stub.file.is_none() && command.runs(&stub.program);
        let program = &self.request.stub.iter().find(is_it)?.program;
        let is_awaited =
            self.is_launcher(history, shell) && !procfs::is_background_job(history[id].pid);
        (is_awaited && command.expects_quick_answer()).then(|| {
            format!(
                "`{}` was waiting for the idle stand-in of `{}`; answer that call with --stub {program}=FILE",
                name(&history[shell].command),
                command.text
            )
        })
    }

    fn wait_in(&mut self, history: &History, id: Id) -> Option<String> {
        let (command, shell) = (&history[id].command, history[id].parent?);
        let length = command.sleep_length();
        if length.is_none() && !command.prepares() || !self.is_launcher(history, id) {
            return None;
        }
        let holds_up_start = length.is_none_or(|length| {
            length <= LONGEST_DELAY && self.sleep_holds_up_start(history, id, shell, length)
        });
        let script = name(&history[shell].command);
        holds_up_start.then(|| format!("`{script}` was waiting in `{}`", command.text))
    }

    fn sleep_holds_up_start(
        &mut self,
        history: &History,
        sleep: Id,
        shell: Id,
        length: Duration,
    ) -> bool {
        let (pid, command) = (history[shell].pid, &history[shell].command);
        if !command.is_shell() {
            return false;
        }
        // A subshell has the command line of the shell that runs its script.
        let owner = history.lineage(shell).take_while(|&id| history[id].command == *command).last();
        let owner = owner.unwrap_or(shell);
        let sleeps = self.scripts.entry((owner, command.text.clone())).or_insert_with(|| {
            let text = match command.inline_script() {
                Some(text) => text.into(),
                None => procfs::open_script(history[owner].pid, command.script()?)?,
            };
            Some(Sleeps::of(&text, owner != COMMAND))
        });
        let (is_repeated, offset) = (history.is_idle_round(sleep), procfs::bash_offset(pid));
        let known = sleeps.as_ref().and_then(|it| it.holds_up_start(length, is_repeated, offset));
        known.unwrap_or(history[sleep].command.pause().is_some())
    }

    /// The command and what it waits for, short of the programs that it is there to run.
    fn is_launcher(&self, history: &History, id: Id) -> bool {
        history.is_running(COMMAND)
            && history.lineage(id).take_while(|&id| id != COMMAND).all(|id| {
                let command = &history[id].command;
                let is_victim = self.victim.as_ref().is_some_and(|it| it.is_match(&command.text));
                history.is_running(id)
                    && !is_victim
                    && !command.is_tmux()
                    && !self.request.stub.iter().any(|stub| command.runs(&stub.program))
                    && !procfs::is_background_job(history[id].pid)
            })
    }
}

fn name(shell: &CommandLine) -> &str {
    shell.script().unwrap_or(&shell.text)
}
