//! The boundary on Linux: Landlock for files, seccomp for the rest, and no capabilities.

mod filter;
mod metadata;
mod processes;
mod seccomp_notify;

use std::ffi::CString;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules,
};
use rustix::process::{DumpableBehavior, Pid, Resource, Rlimit, getpid};
use rustix::thread::{CapabilitySet, CapabilitySets};

pub use self::processes::{exceeded, kill_all};
pub use self::seccomp_notify::Supervisor;
use super::limits;
use super::scratch::Scratch;

pub const LOCALE: &str = "C.UTF-8";
pub const OPEN_FILES: &str = "/proc/self/fd";
/// `ru_maxrss` counts KiB.
pub const RUSAGE_UNIT: u64 = 1024;

/// Not all of `/usr` and `/etc`: projects live in `/usr/src`, and secrets in `/etc`.
pub const SYSTEM_FILES: &str = "/bin /sbin /lib /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 \
    /usr/libexec /usr/share /usr/local/lib /usr/local/share/zsh /etc/group /etc/ld.so.cache \
    /etc/localtime /etc/nsswitch.conf /etc/passwd /dev/random /dev/urandom";
const WRITABLE_DEVICES: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];

/// The newest Landlock whose rights are used. Version 1 is enough: the filter and the supervisor
/// cover truncation and signals on every kernel, and newer rights only add a second layer.
const NEWEST_ABI: ABI = ABI::V6;

/// This path stays valid when the program is upgraded while it runs.
pub fn own_program() -> io::Result<PathBuf> {
    Ok(PathBuf::from("/proc/self/exe"))
}

pub struct Boundary {
    files: RulesetCreated,
    writable: Vec<PathBuf>,
}

impl Boundary {
    /// Also names the warden's process, makes it adopt orphans, and limits its memory.
    pub fn new(scratch: &Scratch, readable: &[PathBuf]) -> Result<Boundary> {
        rustix::thread::set_name(&CString::new(super::warden::NAME)?)?;
        rustix::process::set_child_subreaper(Some(getpid()))?;
        // The launcher shares the probes' Landlock domain, so only this keeps them from opening
        // the warden's descriptors through /proc.
        rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        limits::lower(Resource::As, 4 * limits::MEMORY_BYTES)?;

        let read = AccessFs::from_read(NEWEST_ABI);
        let write = AccessFs::from_all(NEWEST_ABI) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
        let files = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_all(ABI::V1))
            .ok()
            .context("Landlock is not available (it needs Linux 5.13, and may be switched off)")?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(AccessFs::from_all(NEWEST_ABI))?
            .scope(Scope::from_all(NEWEST_ABI))?
            .create()?
            .add_rules(path_beneath_rules(readable.iter().chain([&scratch.root]), read))?
            .add_rules(path_beneath_rules(WRITABLE_DEVICES, read | AccessFs::WriteFile))?
            .add_rules(path_beneath_rules(scratch.writable(), write))?;
        Ok(Boundary { files, writable: scratch.writable().map(Path::to_owned).to_vec() })
    }

    pub fn confine_this_thread(self) -> Result<Supervisor> {
        // Landlock sets no-new-privileges, so not even root gets these back on exec.
        let none = CapabilitySet::empty();
        let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
        rustix::thread::set_capabilities(None, sets).context("cannot drop capabilities")?;
        let status = self.files.restrict_self().context("Landlock failed")?;
        let is_enforced = status.ruleset != RulesetStatus::NotEnforced && status.no_new_privs;
        ensure!(is_enforced, "Landlock is not enforced");
        let listener = filter::install(getpid()).context("cannot install a seccomp filter")?;
        Ok(Supervisor::new(listener, self.writable))
    }
}

/// Ends a busy shell even if its warden is killed. The warden cannot pass this limit on, as its
/// own time would count against it.
pub fn limit_cpu(shell: Pid) {
    let seconds = Some(2 * limits::TIME.as_secs());
    let limit = Rlimit { current: seconds, maximum: seconds };
    let _ = rustix::process::prlimit(Some(shell), Resource::Cpu, limit);
}
