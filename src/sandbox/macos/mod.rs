//! The boundary on macOS: every shell is started through `sandbox-exec`.

use std::ffi::OsString;
use std::io;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Resource, getuid};

use super::limits::{self, RunLimit, Usage};
use super::runner::{DirectRunner, Runner, Surroundings};
use super::scratch::Folders;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// Older versions of macOS have no `C.UTF-8`.
pub const LOCALE: &str = "en_US.UTF-8";
pub const OPEN_FILES: &str = "/dev/fd";
/// `ru_maxrss` counts bytes.
pub const RUSAGE_UNIT: u64 = 1;
/// Scripts that come first on a probe's `PATH`.
pub const REPLACED_TOOLS: &[(&str, &str)] = &[("mktemp", include_str!("mktemp.sh"))];

/// Not all of `/System`, under which `Volumes/Data` leads to the home folders.
pub const SYSTEM_FILES: &str = "/bin /sbin /usr/bin /usr/sbin /usr/lib /usr/libexec /usr/share \
    /System/Library /System/Volumes/Preboot/Cryptexes /private/var/db/dyld \
    /private/var/db/timezone /private/var/select /private/etc/passwd /private/etc/group";

/// Whatever is not named here is denied: the network, other Mach services, IPC and the terminal.
/// The loader reads `/` itself. A probe has to stay in its process group to be killed with it.
/// `~user` and `id -un` ask the directory service, as macOS keeps no users in `/etc/passwd`.
const PROFILE: &str = r#"(version 1)
(deny default)
(allow process-fork)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.ngroups"
    "kern.usrstack64" "kern.version"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read-data (literal "/"))
(allow file-read* (literal "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null" "/dev/zero") (subpath "/dev/fd"))
(deny syscall-unix (syscall-number SYS_setsid SYS_setpgid))
"#;

pub fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub fn runner(surroundings: Surroundings) -> Result<Box<dyn Runner>> {
    let boundary = Boundary::new(&surroundings.folders, &surroundings.programs.readable)?;
    Ok(Box::new(DirectRunner::start(surroundings, boundary)?))
}

pub fn inner_runner(_surroundings: Surroundings) -> Result<Box<dyn Runner>> {
    bail!("macOS has no namespaces")
}

/// The arguments of `sandbox-exec`. Paths go in as parameters, so none is read as profile text.
pub struct Boundary(Vec<OsString>);

impl Boundary {
    fn new(scratch: &Folders, readable: &[PathBuf]) -> Result<Boundary> {
        ensure!(Path::new(SANDBOX_EXEC).exists(), "{SANDBOX_EXEC} is missing");
        ensure!(!getuid().is_root(), "macOS does not cap the processes of root");
        limit_processes().context("cannot cap processes")?;

        let read = "file-read* file-map-executable process-exec";
        let grants = (readable.iter().chain([&scratch.root]).map(|path| (read, path.as_path())))
            .chain(scratch.writable().map(|path| ("file-write*", path)));
        let mut profile = PROFILE.to_owned();
        let mut arguments = Vec::new();
        for (index, (operations, path)) in grants.enumerate() {
            profile += &format!("(allow {operations} (subpath (param \"PATH{index}\")))\n");
            let mut definition = OsString::from(format!("PATH{index}="));
            definition.push(path);
            arguments.extend(["-D".into(), definition]);
        }
        // A probe could put a link in the place of a folder that the warden empties. A hard link
        // would make an outside file writable, and a file flag would resist the wipe.
        profile += "(deny file-link file-write-flags)\n";
        for index in (readable.len() + 1..).take(scratch.writable().len()) {
            profile += &format!("(deny file-write-unlink (literal (param \"PATH{index}\")))\n");
        }
        arguments.extend(["-p".into(), profile.into()]);
        Ok(Boundary(arguments))
    }

    /// macOS confines processes, not threads, so that is left to `Supervisor::command`.
    pub fn confine_this_thread(self) -> Result<Supervisor> {
        Ok(Supervisor(self.0))
    }
}

/// The cap counts all processes of the user, so it has to lie above those that exist.
fn limit_processes() -> Result<()> {
    let user = getuid().as_raw().to_string();
    let listing = Command::new("/bin/ps").args(["-U", &user, "-o", "pid="]).output()?;
    let existing = memchr::memchr_iter(b'\n', &listing.stdout).count() as u64;
    Ok(limits::lower(Resource::Nproc, existing + 2 * limits::PROCESSES)?)
}

/// The profile decides everything in advance, so there are no notifications.
pub struct Supervisor(Vec<OsString>);

impl Supervisor {
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(SANDBOX_EXEC);
        command.args(&self.0).arg(program);
        command
    }

    pub fn begin_run(&mut self) {}

    pub fn has_started_too_many(&self) -> bool {
        false
    }

    pub fn notifications(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    pub fn respond(&mut self) -> Option<RunLimit> {
        None
    }
}

/// macOS cannot set a limit on another process.
pub fn limit_cpu(_shell: Pid) {}

/// Processes are not looked at. So memory is judged when the run has ended, and all of its time
/// counts as sleep.
pub fn usage(_scratch_root: &Path) -> Result<Usage, RunLimit> {
    Ok(Usage::default())
}

/// No process can leave the process group, which has been killed already.
pub fn kill_all() {}
