//! Every process of one run: who started it, what it ran, and how long it lived.

use std::collections::BTreeMap;
use std::iter::successors;
use std::ops::Index;
use std::time::{Duration, Instant};

use ::procfs::process::Stat;
use anyhow::{Context, Result};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use rustix::process::WaitStatus;

use super::command_line::CommandLine;
use super::procfs;

/// The age at which a process counts as long-lived, unless others like it have come and gone.
const LONG_LIVED: Duration = Duration::from_millis(300);

/// Processes are numbered in order of birth.
pub type Id = usize;

pub const COMMAND: Id = 0;

#[derive(Default)]
pub struct Process {
    pub pid: i32,
    pub command: CommandLine,
    /// What it ran as a long-lived process, before an `exec`.
    pub former_commands: Vec<CommandLine>,
    pub is_tmux_server: bool,
    /// Who forked it, even if that process has long ended.
    pub parent: Option<Id>,
    /// The parent or, for a tmux pane, the client that asked for it.
    pub starter: Option<Id>,
    pub born: Duration,
    pub ended: Option<Duration>,
    pub status: Option<WaitStatus>,
    /// Whether a signal told it to end.
    pub was_signalled: bool,
    pub is_long_lived: bool,
    /// Tells apart two processes that got the same number.
    start_ticks: u64,
    /// For a pane that has yet to show its command: the clients that may have asked for it.
    clients: Vec<Id>,
    /// When it last started a new command or a long-lived process.
    last_progress: Option<Duration>,
    /// When it last began each of its pauses.
    pauses: FxHashMap<Duration, Duration>,
    /// For a pause: when its parent began the same one before.
    previous_round: Option<Duration>,
}

/// What all processes together were using at the last refresh.
#[derive(Default)]
pub struct Load {
    pub is_busy: bool,
    pub threads: usize,
}

pub struct History {
    start: Instant,
    processes: Vec<Process>,
    running: BTreeMap<i32, Id>,
    shapes: FxHashSet<String>,
    /// The two longest finished lives of each shape, the longer first.
    longest_lives: FxHashMap<String, [Duration; 2]>,
    /// Each command that ran for the first time, in order.
    pub new_commands: Vec<(Id, CommandLine)>,
    /// How often a long-lived process came or went.
    pub turnover: usize,
    /// The most processes that ran at once.
    pub peak: usize,
}

impl Index<Id> for History {
    type Output = Process;

    fn index(&self, id: Id) -> &Process {
        &self.processes[id]
    }
}

impl History {
    pub fn starting_with(command: i32) -> Result<History> {
        let mut history = History {
            start: Instant::now(),
            processes: Vec::new(),
            running: BTreeMap::new(),
            shapes: FxHashSet::default(),
            longest_lives: FxHashMap::default(),
            new_commands: Vec::new(),
            turnover: 0,
            peak: 0,
        };
        history.refresh(command).context("the launcher ended early")?;
        Ok(history)
    }

    pub fn now(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn all(&self) -> std::ops::Range<Id> {
        0..self.processes.len()
    }

    pub fn running(&self) -> impl Iterator<Item = Id> {
        self.running.values().copied()
    }

    pub fn is_over(&self) -> bool {
        self.running.is_empty()
    }

    pub fn is_running(&self, id: Id) -> bool {
        self[id].ended.is_none()
    }

    /// The process, its parent, and so on.
    pub fn lineage(&self, id: Id) -> impl Iterator<Item = Id> {
        successors(Some(id), |&id| self[id].parent)
    }

    /// Whether `id` is `origin` or descends from it. Whoever happened to start a tmux
    /// server did not start the panes that others asked for.
    pub fn stems_from(&self, id: Id, origin: Id) -> bool {
        successors(Some(id), |&id| self[id].starter)
            .any(|id| id == origin || self[id].parent == Some(origin))
    }

    /// Parents first and siblings by age, an order that does not depend on scheduling.
    pub fn running_in_tree_order(&self) -> Vec<Id> {
        // A parent is born before its child.
        let path_from_root = |&id: &Id| self.lineage(id).sorted().collect_vec();
        self.running().sorted_by_cached_key(path_from_root).collect()
    }

    /// Whether this pause is just another round of a loop that has started nothing since the last.
    pub fn is_idle_round(&self, pause: Id) -> bool {
        let last_progress = self[pause].parent.and_then(|parent| self[parent].last_progress);
        self[pause].previous_round > last_progress
    }

    pub fn is_orphan(&self, id: Id) -> bool {
        self[id].parent.is_some_and(|parent| !self.is_running(parent))
    }

    /// A pause that nobody is waiting for any more.
    pub fn is_orphaned_pause(&self, id: Id) -> bool {
        self[id].command.pause().is_some() && self.is_orphan(id)
    }

    /// Young, and with nothing to suggest that it will end soon.
    pub fn is_undecided(&self, id: Id) -> bool {
        !self[id].is_long_lived
            && self[id].command.pause().is_none()
            && self.usual_life(id).is_zero()
    }

    /// Whether each process born by then has ended or turned out long-lived, pauses aside.
    pub fn has_classified(&self, born_by: Duration) -> bool {
        self.running().map(|id| &self[id]).all(|process| {
            process.born > born_by || process.is_long_lived || process.command.pause().is_some()
        })
    }

    /// Catches up with untraced processes, and with those that have become long-lived.
    pub fn refresh_all(&mut self) -> Result<Load> {
        let mut load = Load::default();
        let pids =
            procfs::numbered_entries("/proc")?.into_iter().chain(self.running.keys().copied());
        for pid in pids.filter(|&pid| pid != 1).sorted().dedup() {
            match self.refresh(pid) {
                Some(stat) => {
                    // Running, or waiting for a processor, a disk or the tracer.
                    load.is_busy |= matches!(stat.state, 'R' | 'D' | 't');
                    load.threads += stat.num_threads as usize;
                }
                None => self.end(pid),
            }
        }
        for id in self.running().collect::<Vec<_>>() {
            if !self[id].is_long_lived && self.has_become_long_lived(id) {
                self.processes[id].is_long_lived = true;
                self.turnover += 1;
                self.note_progress(id);
            }
        }
        Ok(load)
    }

    /// Notes a process that is new or runs a new program. `None` if it has ended.
    pub fn refresh(&mut self, pid: i32) -> Option<Stat> {
        // A process whose first thread has ended shows as a zombie while the others run on.
        let is_alive = |stat: &Stat| !matches!(stat.state, 'Z' | 'X') || stat.num_threads > 1;
        let stat = procfs::stat(pid).filter(is_alive)?;
        let id = match self.running.get(&pid) {
            Some(&id) if self[id].start_ticks == stat.starttime => id,
            Some(_) | None => self.add(pid, &stat),
        };
        let command = procfs::command_line(pid).filter(|command| *command != self[id].command);
        if let Some(command) = command {
            self.note_command(id, command);
        }
        self.processes[id].is_tmux_server = stat.comm == "tmux: server";
        Some(stat)
    }

    pub fn note_signal(&mut self, pid: i32, signal: i32) {
        let tells_to_end = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM];
        if let Some(&id) = self.running.get(&pid) {
            self.processes[id].was_signalled |= tells_to_end.contains(&signal);
        }
    }

    /// A refresh from `/proc` may have found the zombie first.
    pub fn note_exit(&mut self, pid: i32, status: WaitStatus) {
        self.end(pid);
        if let Some(process) = self.processes.iter_mut().rfind(|process| process.pid == pid) {
            process.status = Some(status);
            process.was_signalled |= status.signaled();
        }
    }

    fn add(&mut self, pid: i32, stat: &Stat) -> Id {
        self.end(pid);
        // A tmux server may have taken that name since we last looked at it.
        if self.running.get(&stat.ppid).is_some_and(|&parent| self[parent].command.is_tmux()) {
            self.refresh(stat.ppid);
        }
        let id = self.processes.len();
        // An orphan of an untraced process is at least known to stem from the command.
        let parent = self.running.get(&stat.ppid).copied().or((id != COMMAND).then_some(COMMAND));
        let clients = match parent {
            Some(parent) if self[parent].is_tmux_server => self.clients_asking_for_panes(),
            Some(_) | None => Vec::new(),
        };
        self.processes.push(Process {
            pid,
            command: parent.map(|parent| self[parent].command.clone()).unwrap_or_default(),
            parent,
            starter: parent,
            born: self.now(),
            start_ticks: stat.starttime,
            clients,
            ..Process::default()
        });
        self.running.insert(pid, id);
        self.peak = self.peak.max(self.running.len());
        id
    }

    fn clients_asking_for_panes(&self) -> Vec<Id> {
        let is_asking = |id: &Id| self[*id].command.asks_tmux_for_pane();
        let is_forked_by_tmux = |id: Id| self[id].parent.is_some_and(|p| self[p].command.is_tmux());
        self.running().filter(is_asking).filter(|&id| !is_forked_by_tmux(id)).collect()
    }

    fn note_command(&mut self, id: Id, command: CommandLine) {
        // Of several clients, the one that spelt out this command; else the latest.
        let clients = std::mem::take(&mut self.processes[id].clients);
        let rank = |client: &Id| (self[*client].command.has_last_word_of(&command), *client);
        if let Some(client) = clients.into_iter().max_by_key(rank) {
            self.processes[id].starter = Some(client);
        }
        let process = &mut self.processes[id];
        if process.is_long_lived && !process.former_commands.contains(&process.command) {
            process.former_commands.push(process.command.clone());
        }
        if let Some(length) = command.pause() {
            let now = self.now();
            let pauses = self[id].parent.map(|parent| &mut self.processes[parent].pauses);
            self.processes[id].previous_round = pauses.and_then(|all| all.insert(length, now));
            self.processes[id].is_long_lived = false;
        } else if self.shapes.insert(command.shape()) {
            self.new_commands.push((id, command.clone()));
            self.note_progress(id);
        }
        self.processes[id].command = command;
    }

    /// Counts this process as progress of the nearest starter that still runs.
    fn note_progress(&mut self, id: Id) {
        let born = Some(self[id].born);
        let mut starters = successors(self[id].starter, |&id| self[id].starter);
        if let Some(starter) = starters.find(|&id| self.is_running(id)) {
            self.processes[starter].last_progress = self[starter].last_progress.max(born);
        }
    }

    fn has_become_long_lived(&self, id: Id) -> bool {
        let age = self.now() - self[id].born;
        self[id].command.pause().is_none() && age > LONG_LIVED + 2 * self.usual_life(id)
    }

    /// Zero until the command has ended twice. Then it is taken for a loop's body, which must
    /// live far longer than usual to count as long-lived.
    fn usual_life(&self, id: Id) -> Duration {
        let lives = self.longest_lives.get(&self[id].command.shape());
        lives.map_or(Duration::ZERO, |lives| lives[1])
    }

    fn end(&mut self, pid: i32) {
        let Some(id) = self.running.remove(&pid) else { return };
        let now = self.now();
        let process = &mut self.processes[id];
        process.ended = Some(now);
        self.turnover += usize::from(process.is_long_lived);
        if process.command.pause().is_some() {
            return;
        }
        let life = now - process.born;
        let lives = self.longest_lives.entry(process.command.shape()).or_default();
        *lives = [lives[0].max(life), lives[1].max(lives[0].min(life))];
    }
}
