//! The boundary where Landlock or the seccomp listener is not to be had: bubblewrap's namespaces.
//!
//! The warden starts a second, inner warden as their process 1, which runs the shells. The outer
//! one keeps the scratch folder, of which the inner one sees only what a probe does.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::chown;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use rustix::io::FdFlags;
use rustix::process::{Gid, Signal, Uid, geteuid, getpid, set_parent_process_death_signal};
use rustix::thread::{CapabilitySet, capabilities};

use super::super::client::Warden;
use super::super::runner::{DirectRunner, Runner, Surroundings};
use super::super::wire::{Finished, Launch};
use super::super::{bubblewrap, limits, warden, watch};
use super::{Boundary, WRITABLE_DEVICES, processes};
use crate::base::disk::links_on_the_way;

/// Only links, through which Debian and Fedora reach programs such as `awk`.
const ALTERNATIVES: &str = "/etc/alternatives";

const NOBODY: u32 = 65534;

const DESCRIPTOR_LINKS: [(&str, &str); 4] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];

/// The outer warden's hold on the inner one.
pub struct NamespaceRunner(Warden);

impl NamespaceRunner {
    /// The namespace dies with the thread that calls this.
    pub fn start(surroundings: &Surroundings) -> Result<NamespaceRunner> {
        let program = (surroundings.programs.bubblewrap.as_ref()).with_context(|| {
            format!("bubblewrap, which would do instead, is missing; {}", bubblewrap::INSTALL)
        })?;
        // Started through a descriptor, our own program needs no place among the probe's files.
        let own_program = File::open(super::own_program()?)?;
        rustix::io::fcntl_setfd(&own_program, FdFlags::empty())?;
        let (mut complaints, stderr) = io::pipe()?;

        let mut command = Command::new(program);
        command.env_clear().current_dir("/").stderr(stderr);
        let isolation = bubblewrap::ISOLATION.split(' ');
        if hand_over_to_nobody(surroundings)
            .context("cannot hand the scratch folders to `nobody`")?
        {
            // A new user namespace would hold no user but root.
            command.args(isolation.filter(|option| *option != "--unshare-user"));
            command.args(["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]);
        } else {
            command.args(isolation);
        }
        cover_proc(&mut command)?;
        show_files(&mut command, surroundings)?;
        command.args(["--remount-ro", "/"]);
        command.arg(format!("/proc/self/fd/{}", own_program.as_raw_fd()));
        command.args([warden::FLAG, warden::INNER]);

        Warden::start(command, surroundings).map(NamespaceRunner).map_err(|error| {
            let mut text = String::new();
            let _ = complaints.read_to_string(&mut text);
            match text.lines().next() {
                Some(complaint) => anyhow!(
                    "bubblewrap, which would do instead, failed ({complaint}); {}",
                    bubblewrap::remedy(program, complaint)
                ),
                None => error.context("bubblewrap, which would do instead, failed"),
            }
        })
    }
}

impl Runner for NamespaceRunner {
    fn run(&mut self, launch: Launch, connection: BorrowedFd) -> Result<Finished> {
        // The script is in its file already.
        self.0.begin_run(launch, None, &[])?;
        loop {
            let sources = [Some(connection), Some(self.0.as_fd())];
            let [is_abandoned, has_ended] = watch::readable(sources, limits::WALL_TIME)?;
            ensure!(!is_abandoned, "shdrift has ended");
            if has_ended {
                return Ok(self.0.wait_for_run()?);
            }
        }
    }
}

/// Root's probes run as `nobody`, since the kernel caps no process of root's, and a fork bomb
/// outruns the warden. False for other users, and for a root that is a user namespace's only one.
fn hand_over_to_nobody(surroundings: &Surroundings) -> io::Result<bool> {
    if !geteuid().is_root() {
        return Ok(false);
    }
    let hand_over = |folder| chown(folder, Some(NOBODY), Some(NOBODY));
    match surroundings.folders.writable().into_iter().try_for_each(hand_over) {
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(false),
        result => result.map(|()| true),
    }
}

fn become_nobody() -> rustix::io::Result<()> {
    let (user, group) = (Uid::from_raw(NOBODY), Gid::from_raw(NOBODY));
    // The process has one thread so far.
    rustix::thread::set_thread_groups(&[])?;
    rustix::thread::set_thread_res_gid(group, group, group)?;
    rustix::thread::set_thread_res_uid(user, user, user)?;
    // A change of user clears what `--die-with-parent` has set.
    set_parent_process_death_signal(Some(Signal::KILL))
}

/// `/dev/fd` needs a `/proc`. Of that, a probe may see its own processes, and nothing on the host.
fn cover_proc(command: &mut Command) -> io::Result<()> {
    for entry in fs::read_dir("/proc")?.flatten() {
        let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
        let is_process = entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit);
        if is_process || kind.is_symlink() || path == Path::new(processes::LOAD_FILE) {
            continue;
        }
        if kind.is_dir() {
            command.arg("--tmpfs").arg(&path).arg("--remount-ro").arg(&path);
        } else {
            // A device on such a mount cannot be opened.
            command.args(["--ro-bind", "/dev/null"]).arg(&path);
        }
    }
    command.args(["--remount-ro", "/proc"]);
    Ok(())
}

/// What Landlock would let a probe open, under the names that it has outside.
fn show_files(command: &mut Command, surroundings: &Surroundings) -> io::Result<()> {
    let Surroundings { programs, folders, .. } = surroundings;
    // The scratch folder itself stays closed to all but its owner, so its parts are shown one by one.
    let scratch_parts: Vec<PathBuf> =
        fs::read_dir(&folders.root)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    let alternatives = Some(Path::new(ALTERNATIVES)).filter(|folder| folder.is_dir());
    let shown: Vec<&Path> = (programs.readable.iter().map(PathBuf::as_path))
        .filter(|path| !is_device(path))
        .chain(alternatives)
        .chain(scratch_parts.iter().map(PathBuf::as_path))
        .collect();
    let links: BTreeMap<PathBuf, PathBuf> = (programs.names.iter())
        .flat_map(|name| links_on_the_way(name))
        .filter(|(place, _)| !shown.iter().any(|folder| place.starts_with(folder)))
        .chain(DESCRIPTOR_LINKS.map(|(place, target)| (place.into(), target.into())))
        .collect();

    let places = shown.iter().copied().chain(links.keys().map(PathBuf::as_path));
    // Left to make these itself, bubblewrap may close them to all but their owner.
    for parent in places.filter_map(Path::parent).unique() {
        command.arg("--dir").arg(parent);
    }
    let mut bind = |option: &str, path: &Path| {
        command.arg(option).args([path, path]);
    };
    shown.iter().for_each(|path| bind("--ro-bind", path));
    devices(surroundings).for_each(|device| bind("--dev-bind", device));
    folders.writable().iter().for_each(|folder| bind("--bind", folder));
    for (place, target) in links {
        command.arg("--symlink").args([target, place]);
    }
    Ok(())
}

fn devices(surroundings: &Surroundings) -> impl Iterator<Item = &Path> {
    let readable = surroundings.programs.readable.iter().map(PathBuf::as_path);
    readable.filter(|path| is_device(path)).chain(WRITABLE_DEVICES.map(Path::new))
}

fn is_device(path: &Path) -> bool {
    path.parent() == Some(Path::new("/dev"))
}

/// The inner warden's part.
pub fn inner_runner(surroundings: Surroundings) -> Result<Box<dyn Runner>> {
    ensure!(getpid().is_init(), "the inner warden is not in a namespace of its own");
    if capabilities(None)?.effective.contains(CapabilitySet::SETUID) {
        become_nobody().context("cannot become `nobody`")?;
    }
    super::prepare_warden()?;
    super::drop_capabilities()?;
    Ok(Box::new(DirectRunner::start(surroundings, Boundary::Namespace)?))
}
