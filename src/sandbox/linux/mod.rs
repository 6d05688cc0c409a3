//! The boundary on Linux: Landlock or else a namespace for files, seccomp for the rest, and no
//! capabilities.

mod filter;
mod landlock;
mod metadata;
mod namespace;
mod processes;
mod seccomp_notify;
mod shared_folders;
mod signals;
mod supervisor;
mod usage;

use std::ffi::CString;
use std::path::PathBuf;
use std::{fmt, io};

use anyhow::{Context, Result, anyhow};
use rustix::process::{DumpableBehavior, Pid, Resource, Rlimit, getpid};
use rustix::thread::{CapabilitySet, CapabilitySets};

use self::landlock::FileRules;
use self::namespace::NamespaceRunner;
pub use self::namespace::inner_runner;
pub use self::processes::kill_all;
pub use self::supervisor::Supervisor;
pub use self::usage::usage;
use super::runner::{DirectRunner, Runner, Surroundings};
use super::{limits, warden};

pub const LOCALE: &str = "C.UTF-8";
pub const OPEN_FILES: &str = "/proc/self/fd";
/// `ru_maxrss` counts KiB.
pub const RUSAGE_UNIT: u64 = 1024;
pub const REPLACED_TOOLS: &[(&str, &str)] = &[];

/// Not all of `/usr` and `/etc`: projects live in `/usr/src`, and secrets in `/etc`.
pub const SYSTEM_FILES: &str = "/bin /sbin /lib /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 \
    /usr/libexec /usr/share /usr/local/lib /usr/local/share/zsh /etc/group /etc/ld.so.cache \
    /etc/localtime /etc/nsswitch.conf /etc/passwd /dev/random /dev/urandom";
const WRITABLE_DEVICES: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];

/// How many more threads than the whole machine has now the user may have. The kernel counts all
/// that the user runs, so there has to be room for a build that starts meanwhile.
const SPARE_THREADS: u64 = 2048;

/// This path stays valid when the program is upgraded while it runs.
pub fn own_program() -> io::Result<PathBuf> {
    Ok(PathBuf::from("/proc/self/exe"))
}

/// With Landlock and a seccomp listener where the kernel gives both, and else with bubblewrap.
pub fn runner(surroundings: Surroundings) -> Result<Box<dyn Runner>> {
    prepare_warden()?;
    limits::lower(Resource::As, 4 * limits::MEMORY_BYTES)?;
    if let Some(threads) = processes::threads_of_machine() {
        limits::lower(Resource::Nproc, threads + SPARE_THREADS)?;
    }
    let direct = FileRules::new(&surroundings)
        .and_then(|rules| DirectRunner::start(surroundings.clone(), Boundary::Landlock(rules)));
    let lack: Unavailable = match direct {
        Ok(runner) => return Ok(Box::new(runner)),
        Err(error) => error.downcast()?,
    };
    let runner = NamespaceRunner::start(&surroundings);
    Ok(Box::new(runner.map_err(|error| anyhow!("{lack}, and {error:#}"))?))
}

/// Names this process, and makes it adopt orphans.
fn prepare_warden() -> Result<()> {
    rustix::thread::set_name(&CString::new(warden::NAME)?)?;
    rustix::process::set_child_subreaper(Some(getpid()))?;
    // The launcher shares the probes' confinement, so only this keeps them from opening the
    // warden's descriptors through /proc.
    Ok(rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}

/// What this kernel does not give us, and bubblewrap can make up for.
#[derive(Debug)]
struct Unavailable(String);

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unavailable {}

pub enum Boundary {
    Landlock(FileRules),
    /// This process is the first of a namespace that shows only what a probe may see.
    Namespace,
}

impl Boundary {
    pub fn confine_this_thread(self) -> Result<Supervisor> {
        drop_capabilities()?;
        match self {
            Boundary::Landlock(rules) => {
                let writable = rules.writable.clone();
                let listener = filter::install_with_listener(rules.enforce()?)?;
                Ok(Supervisor::listening(listener, writable))
            }
            Boundary::Namespace => {
                filter::install_in_namespace().context("cannot install a seccomp filter")?;
                Ok(Supervisor::in_namespace())
            }
        }
    }
}

/// Of this thread, and for good: not even root gets them back on exec.
fn drop_capabilities() -> Result<()> {
    let none = CapabilitySet::empty();
    let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
    rustix::thread::set_capabilities(None, sets).context("cannot drop capabilities")?;
    rustix::thread::set_no_new_privs(true).context("cannot give up new privileges")
}

/// Ends a busy shell even if its warden is killed. The warden cannot pass this limit on, as its
/// own time would count against it.
pub fn limit_cpu(shell: Pid) {
    let seconds = Some(2 * limits::TIME.as_secs());
    let limit = Rlimit { current: seconds, maximum: seconds };
    let _ = rustix::process::prlimit(Some(shell), Resource::Cpu, limit);
}
