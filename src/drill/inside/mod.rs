//! The roles that shdrift has inside the namespace: observer, launcher and stand-in.
//!
//! The observer is process 1. The kernel drops every signal that the namespace sends it, so
//! `pkill`, `kill 0` and `kill -9 -1` do not reach it; and when it ends, the kernel kills the rest.

mod caps;
mod command_line;
mod git;
mod history;
mod judge;
mod launcher;
mod procfs;
mod scenario;
mod sleeps;
mod startup;
mod terminal;
mod tmux;
mod tracer;
mod victims;
mod watch;
mod work;

use std::convert::Infallible;
use std::ffi::OsString;
use std::io::{self, BufRead, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result};
use rustix::process::{DumpableBehavior, Pid};

use self::history::History;
use self::terminal::Terminal;
use self::watch::Watch;
use super::protocol::{LAUNCHER, OBSERVER, RunPlan, STAND_IN};

/// Returns only if this process is an ordinary shdrift.
pub fn take_role() {
    let Ok(program) = env::current_exe() else { return };
    let Err(error) = match program.to_str() {
        Some(OBSERVER) => observe(),
        Some(LAUNCHER) => launcher::launch(),
        Some(STAND_IN) => stand_in(),
        _ => return,
    };
    fail(&error)
}

/// 127 is what a shell gives for a command that it cannot start.
fn fail(error: &anyhow::Error) -> ! {
    eprintln!("{error:#}");
    process::exit(127)
}

fn observe() -> Result<Infallible> {
    close_inherited_files()?;
    let plan = receive_plan()?;
    let stop_time = listen_to_shdrift();
    let terminal = Terminal::open().context("cannot open a terminal")?;
    let mut launcher = Command::new(LAUNCHER)
        .args(&plan.request.command)
        .current_dir(&plan.working_folder)
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(terminal.device()?)
        .stderr(terminal.device()?)
        .spawn()
        .context("cannot start the launcher")?;
    let pid = Pid::from_child(&launcher);
    terminal.put_in_foreground(pid)?;
    tracer::attach(pid)?;
    // Otherwise the command could open our pipes through /proc/1/fd.
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;

    let history = Arc::new(Mutex::new(History::starting_with(pid.as_raw_pid())?));
    let watch = Watch::new(Arc::clone(&history), terminal, &plan)?;
    // A panic in either thread would leave the other one waiting.
    std::panic::set_hook(Box::new(|panic| fail(&anyhow::anyhow!("{panic}"))));
    drop(launcher.stdin.take());
    thread::spawn(move || {
        let answer = scenario::play(watch, &plan, &stop_time);
        let json = serde_json::to_vec(&answer).expect("an answer is plain data");
        let sent = io::stdout().write_all(&json).and_then(|()| io::stdout().flush());
        process::exit(i32::from(sent.is_err()))
    });
    tracer::follow(&history)
}

/// bubblewrap passes on whatever our caller left open, which may be a socket or a file outside.
fn close_inherited_files() -> Result<()> {
    for descriptor in procfs::numbered_entries("/proc/self/fd")? {
        if descriptor > 2 {
            // One of them was the listing itself, and is closed already.
            let _ = nix::unistd::close(descriptor);
        }
    }
    Ok(())
}

fn receive_plan() -> Result<RunPlan> {
    let mut input = io::stdin().lock();
    let mut line = String::new();
    input.read_line(&mut line)?;
    let plan: RunPlan = serde_json::from_str(&line).context("cannot read the plan")?;
    let mut archive = tar::Archive::new(input.take(plan.archive_bytes));
    archive.unpack("/").context("cannot copy the working folder")?;
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(plan)
}

/// Ending with the input covers a shdrift that was killed before bubblewrap could ask to die with it.
fn listen_to_shdrift() -> mpsc::Receiver<Duration> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            if let Ok(stop_time) = serde_json::from_str(&line) {
                let _ = sender.send(stop_time);
            }
        }
        process::exit(1)
    });
    receiver
}

/// A stub calls `stand-in NAME ARGS...`, which starts itself again as `NAME ARGS...` and idles.
fn stand_in() -> Result<Infallible> {
    let mut arguments = env::args_os();
    let own_name = arguments.next().unwrap_or_default();
    if own_name == STAND_IN {
        let name = arguments.next().context("a stand-in needs a name")?;
        return Err(Command::new(STAND_IN).arg0(name).args(arguments).exec().into());
    }
    answer_question(&own_name.to_string_lossy(), &arguments.collect::<Vec<_>>());
    // This is the name that `pkill claude` and `pgrep -x claude` look at.
    let short_name = Path::new(&own_name).file_name().unwrap_or_default();
    fs::write("/proc/self/comm", short_name.as_encoded_bytes())?;
    // Rust ignores PIPE, where an ordinary program would die.
    signal_hook::flag::register_conditional_default(libc::SIGPIPE, Arc::new(true.into()))?;
    loop {
        thread::park();
    }
}

/// Launchers often check a program before they start it. The version passes any minimum.
fn answer_question(name: &str, arguments: &[OsString]) {
    let asks = |option: &str| {
        [arguments.first(), arguments.last()].iter().flatten().any(|it| *it == option)
    };
    let answer = if asks("--version") {
        format!("{name} 99.0.0 (shdrift stand-in)")
    } else if asks("--help") {
        format!(
            "Usage: {name} [ARGUMENT]...\nA stand-in from shdrift, which idles until a signal ends it."
        )
    } else {
        return;
    };
    // The reader may be a `head` or `grep -q` that has gone.
    let _ = writeln!(io::stdout(), "{answer}");
    process::exit(0)
}
