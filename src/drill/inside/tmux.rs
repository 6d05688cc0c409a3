//! Asks each tmux server in the namespace for its sessions, whatever its socket.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::procfs;
use crate::drill::outcome::Session;
use crate::drill::sockets::named_sockets;

/// A server that was stopped never answers.
const TIMEOUT: Duration = Duration::from_secs(3);

pub fn sessions(servers: &[i32]) -> Vec<Session> {
    let mut sessions = Vec::new();
    for &server in servers {
        let Some(socket) = socket_of(server) else { continue };
        let listing = list_panes(server, &socket).unwrap_or_default();
        let panes: Vec<_> = listing.lines().filter_map(|line| line.split_once(' ')).collect();
        sessions.extend(panes.chunk_by(|one, other| one.1 == other.1).map(|panes| Session {
            name: panes[0].1.to_owned(),
            socket: socket.to_string_lossy().into_owned(),
            panes: panes.iter().filter_map(|(pid, _)| pid.parse().ok()).collect(),
        }));
    }
    sessions
}

fn socket_of(server: i32) -> Option<PathBuf> {
    let mut sockets = named_sockets();
    procfs::open_sockets(server).find_map(|inode| sockets.remove(&inode))
}

/// The server's own program is the one client that is sure to speak its protocol.
fn list_panes(server: i32, socket: &Path) -> Option<String> {
    let program = format!("/proc/{server}/exe");
    let format = "#{pane_pid} #{session_name}";
    let client = duct::cmd!(program, "-u", "-S", socket, "list-panes", "-a", "-F", format)
        .dir(format!("/proc/{server}/cwd"))
        .stdin_null()
        .stdout_capture()
        .stderr_null()
        .start()
        .ok()?;
    match client.wait_timeout(TIMEOUT).ok()? {
        Some(output) => Some(String::from_utf8_lossy(&output.stdout).into_owned()),
        None => client.kill().ok().map(|()| String::new()),
    }
}
