//! Becomes the user's command, in the state that an interactive shell would give it.

use std::convert::Infallible;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::{env, io};

use anyhow::{Context, Result};
use landlock::{AccessFs, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreatedAttr};
use nix::sys::signal::{SigSet, Signal};
use rustix::process::{Resource, Rlimit};

pub fn launch() -> Result<Infallible> {
    // The observer closes this pipe once it is watching.
    io::copy(&mut io::stdin(), &mut io::sink())?;
    restore_signals()?;
    refuse_host_sockets()?;
    // A core file could go to the host's crash handler, which only a limit of 1 keeps away.
    let _ =
        rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(1), maximum: Some(1) });

    let mut arguments = env::args_os().skip(1);
    let program = arguments.next().context("no command")?;
    let terminal = io::stdout().as_fd().try_clone_to_owned()?;
    let error = Command::new(&program).args(arguments).stdin(terminal).exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}

/// A shell cannot trap a signal that it inherits as ignored, as it would from `nohup shdrift` or
/// `shdrift &`. `exec` keeps "ignored", but turns "caught" into the default.
fn restore_signals() -> Result<()> {
    for signal in Signal::iterator().map(|signal| signal as i32) {
        if !signal_hook::consts::FORBIDDEN.contains(&signal) {
            signal_hook::flag::register(signal, Arc::default())?;
        }
    }
    Ok(SigSet::empty().thread_set_mask()?)
}

/// Sockets that exist when a run starts are hidden by mounts. A kernel that can also refuses those
/// that the host opens later; on the others this does nothing.
fn refuse_host_sockets() -> Result<()> {
    Ruleset::default()
        .handle_access(AccessFs::ResolveUnix | AccessFs::Refer)?
        .create()?
        // Any Landlock ruleset forbids moves between folders unless it allows them.
        .add_rule(PathBeneath::new(PathFd::new("/")?, AccessFs::Refer))?
        .restrict_self()?;
    Ok(())
}
