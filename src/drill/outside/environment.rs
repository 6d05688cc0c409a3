//! The user's environment, without what points at the host's sockets.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use crate::base::spelling::is_listed;

/// Prefixes of variables that name a session or a socket of the host.
const HOST_SESSION_PREFIXES: &str = "DBUS_ ZELLIJ KITTY_ WEZTERM_ SSH_A GPG_AGENT_ WAYLAND_";
const HOST_SESSION_NAMES: &str = "TMUX TMUX_PANE STY DISPLAY XAUTHORITY SESSION_MANAGER \
    DOCKER_HOST CONTAINER_HOST NOTIFY_SOCKET";

/// Variables that name a folder which programs expect to be able to write to.
const SCRATCH_FOLDERS: [&str; 5] = ["HOME", "TMPDIR", "TMUX_TMPDIR", "XDG_RUNTIME_DIR", "ZDOTDIR"];

/// The user's own stays behind in the real home folder, and git does not commit without one.
const GIT_IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "shdrift drill"),
    ("GIT_AUTHOR_EMAIL", "drill@shdrift.invalid"),
    ("GIT_COMMITTER_NAME", "shdrift drill"),
    ("GIT_COMMITTER_EMAIL", "drill@shdrift.invalid"),
];

pub fn carried_over() -> Vec<(OsString, OsString)> {
    let mut variables: Vec<_> = env::vars_os().collect();
    variables.retain(|(name, value)| !points_at_host(&name.to_string_lossy(), value));
    // The command has a terminal even where shdrift has none, and tmux refuses a dumb one.
    if env::var_os("TERM").is_none_or(|term| term.is_empty() || term == "dumb") {
        variables.push(("TERM".into(), "xterm".into()));
    }
    for (name, value) in GIT_IDENTITY.into_iter().filter(|(name, _)| env::var_os(name).is_none()) {
        variables.push((name.into(), value.into()));
    }
    variables
}

fn points_at_host(name: &str, value: &OsStr) -> bool {
    is_listed(HOST_SESSION_NAMES, name)
        || HOST_SESSION_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
        || value.as_encoded_bytes().starts_with(b"unix:/")
        || value.as_encoded_bytes().starts_with(b"unix:path=")
        || Path::new(value).is_absolute()
            && Path::new(value).metadata().is_ok_and(|file| file.file_type().is_socket())
}

pub fn folder(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

pub fn scratch_folders() -> impl Iterator<Item = PathBuf> {
    SCRATCH_FOLDERS.into_iter().filter_map(folder)
}

pub fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}
