//! Builds namespaces with bubblewrap, and talks to the observer in each.

use std::io::{self, ErrorKind, PipeWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, ffi::OsString};

use anyhow::{Context, Result, bail, ensure};

use super::mounts::{Mount, Mounts};
use super::programs::{ProgramMounter, hide_channels};
use super::working_copy::WorkingCopy;
use super::{environment, stubs};
use crate::base::disk::search_path::SearchPath;
use crate::drill::protocol::{Answer, LAUNCHER, OBSERVER, RunPlan, STAND_IN, SignalPlan};
use crate::drill::{Progress, Request};
use crate::sandbox::bubblewrap;

const EMPTY_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/run/lock"];

/// How long the observer may take beyond the cap on time, to unpack and to answer.
const OBSERVER_EXTRA_TIME: Duration = Duration::from_secs(60);

/// Everything that the runs of one drill have in common.
pub struct Namespace<'a> {
    request: &'a Request,
    /// Not from the drilled project, which could otherwise run outside the namespace.
    program: PathBuf,
    search_path: SearchPath,
    mounts: Mounts,
    archive: Vec<u8>,
    git: Option<OsString>,
    stub_files: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
}

/// One namespace, which ends when this is dropped.
pub struct NamespaceRun {
    program: PathBuf,
    bubblewrap: duct::Handle,
    input: PipeWriter,
    patience: Duration,
}

impl Namespace<'_> {
    pub fn prepare<'a>(request: &'a Request, progress: &dyn Progress) -> Result<Namespace<'a>> {
        let mut mounts = host_mounts(request)?;
        let drilled: Vec<PathBuf> = [".".into()].into_iter().chain(command_file(request)).collect();
        let search_path = SearchPath::outside(&drilled);
        let program = search_path.find(bubblewrap::PROGRAM).with_context(|| {
            format!("drill needs bubblewrap (`bwrap`), so nothing was run; {}", bubblewrap::INSTALL)
        })?;
        let mut copy = WorkingCopy::pack(&mut mounts)?;
        add_scratch_folders(&mounts, &mut copy)?;
        let stub_files = stubs::place(&request.stub, &mut mounts, &mut copy)?;
        let replaces_git =
            request.stub.iter().any(|stub| Path::new(&stub.program).ends_with("git"));
        let git = search_path.find("git").filter(|_| !replaces_git).map(OsString::from);
        copy.notes.iter().for_each(|note| progress.note(note));

        let mut environment = environment::carried_over();
        environment.push(("PWD".into(), mounts.working_folder.clone().into()));
        if !request.stub.is_empty() {
            let folders = [stubs::STUB_FOLDER.into()].into_iter().chain(environment::search_path());
            environment.push(("PATH".into(), env::join_paths(folders)?));
        }
        Ok(Namespace {
            request,
            program,
            search_path,
            mounts,
            archive: copy.into_archive()?,
            git,
            stub_files,
            environment,
        })
    }

    /// The namespace dies with the thread that calls this.
    pub fn start(&self, signal_plan: Option<&SignalPlan>) -> Result<NamespaceRun> {
        let mut mounts = self.mounts.clone();
        mounts.hide_open_sockets();
        let arguments = mounts.arguments()?;
        let isolation = bubblewrap::ISOLATION.split(' ').chain(["--new-session", "--dev", "/dev"]);
        let words = isolation.map(OsString::from).chain(arguments.words);
        // The user's `PATH` is for the command only, since `bwrap` may be a script.
        let path = self.environment.iter().rfind(|(name, _)| name == "PATH");
        let words = words.chain(match path {
            Some((name, value)) => vec!["--setenv".into(), name.clone(), value.clone()],
            None => vec!["--unsetenv".into(), "PATH".into()],
        });
        let (reader, input) = io::pipe()?;
        let bubblewrap = duct::cmd(&self.program, words.chain([OBSERVER.into()]))
            .env("PATH", self.search_path.value())
            .full_env(self.environment.iter().cloned())
            .dir("/")
            .stdin_file(reader)
            .stdout_capture()
            .stderr_capture()
            .unchecked()
            .start()
            .context("cannot start bubblewrap")?;
        let plan = RunPlan {
            request: self.request.clone(),
            signal_plan: signal_plan.cloned(),
            working_folder: mounts.working_folder.into(),
            writable: arguments.writable,
            git: self.git.clone(),
            stub_files: self.stub_files.clone(),
            archive_bytes: self.archive.len() as u64,
        };
        let patience = self.request.caps.timeout + OBSERVER_EXTRA_TIME;
        let mut run = NamespaceRun { program: self.program.clone(), bubblewrap, input, patience };
        let plan = serde_json::to_string(&plan)?;
        match writeln!(run.input, "{plan}").and_then(|()| run.input.write_all(&self.archive)) {
            // The process that closed the pipe prints why, and `answer` passes that on.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            Ok(()) | Err(_) => Ok(run),
        }
    }
}

impl NamespaceRun {
    /// An undisturbed run that is out of time has answered already.
    pub fn stop_at(&mut self, time: Duration) {
        let _ = writeln!(self.input, "{}", serde_json::json!(time));
    }

    /// A [`Answer::Failed`] comes as an error, and so does no answer at all.
    pub fn answer(self) -> Result<Answer> {
        let output = self.bubblewrap.wait_timeout(self.patience)?;
        let output = output.context("the observer in the namespace did not answer in time")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint = complaint.trim();
        match serde_json::from_slice(&output.stdout) {
            Ok(Answer::Failed(failure)) => Err(failure.into()),
            Ok(answer) => Ok(answer),
            Err(_) if complaint.starts_with("bwrap:") => bail!(
                "cannot set up the namespace, so nothing was run ({complaint}); {}",
                bubblewrap::remedy(&self.program, complaint)
            ),
            Err(_) if complaint.is_empty() => {
                bail!("the namespace ended without an answer ({})", output.status)
            }
            Err(_) => bail!("in the namespace: {complaint}"),
        }
    }
}

impl Drop for NamespaceRun {
    fn drop(&mut self) {
        let _ = self.bubblewrap.kill();
    }
}

/// The command, if it is given by a path.
fn command_file(request: &Request) -> Option<PathBuf> {
    Some(PathBuf::from(&request.command[0])).filter(|path| path.components().count() > 1)
}

fn host_mounts(request: &Request) -> Result<Mounts> {
    let working_folder = env::current_dir().context("cannot find the working folder")?;
    let is_special = ["/proc", "/sys"].iter().any(|special| working_folder.starts_with(special));
    ensure!(
        !is_special
            && !Mounts::is_system_folder(&working_folder)
            && working_folder != Path::new("/dev"),
        "drill copies the working folder, and {} is a system folder; run it from the project's own",
        working_folder.display()
    );
    let home = environment::folder("HOME").map(|home| real_place(&home));
    let mut mounts = Mounts::of_system(working_folder.clone(), home);
    for path in request.read_only.iter().map(|path| working_folder.join(path)) {
        let real =
            path.canonicalize().with_context(|| format!("--read-only {}", path.display()))?;
        ensure!(
            real.parent().is_some() && scratch_folders().all(|folder| real_place(&folder) != real),
            "--read-only cannot show all of {}, which starts out empty; name something in it",
            real.display()
        );
        mounts.show(&path);
        hide_channels(&mut mounts, &real);
    }
    for folder in scratch_folders() {
        mounts.link_to_real_place(&folder);
        let folder = real_place(&folder);
        if !Mounts::is_system_folder(&folder) && !folder.starts_with(&working_folder) {
            mounts.make_writable(&folder);
        }
    }
    let command = command_file(request).map(|path| working_folder.join(path));
    let programs: Vec<PathBuf> = command.into_iter().chain(environment::folder("SHELL")).collect();
    ProgramMounter::show(&mut mounts, &programs);
    // The user's `$PWD` may lead here through a link, and so may paths made from it.
    if let Some(logical) = environment::folder("PWD") {
        mounts.link_to_real_place(&logical);
    }
    let shdrift = env::current_exe().context("cannot find shdrift's own program")?;
    for role in [OBSERVER, LAUNCHER, STAND_IN] {
        mounts.put(role, Mount::ReadOnly(shdrift.clone()));
    }
    Ok(mounts)
}

fn scratch_folders() -> impl Iterator<Item = PathBuf> {
    EMPTY_FOLDERS.map(PathBuf::from).into_iter().chain(environment::scratch_folders())
}

fn real_place(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn add_scratch_folders(mounts: &Mounts, copy: &mut WorkingCopy) -> Result<()> {
    let is_free =
        |path: &PathBuf| !(mounts.is_read_only(path) || mounts.is_shown(path) && path.exists());
    for folder in scratch_folders().map(|folder| real_place(&folder)).filter(is_free) {
        copy.add_folder(&folder)?;
    }
    // Without one, zsh would greet each tmux pane with its set-up menu.
    let homes = ["HOME", "ZDOTDIR"].into_iter().filter_map(environment::folder);
    for zshrc in homes.map(|home| real_place(&home).join(".zshrc")).filter(is_free) {
        copy.add_file(&zshrc, b"", 0o644)?;
    }
    Ok(())
}
