//! Asks each tmux server in the namespace for its sessions, whatever its socket.

use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;

use super::procfs;
use crate::drill::outcome::{Pane, Session};
use crate::drill::sockets::named_sockets;

/// A server that was stopped never answers.
const TIMEOUT: Duration = Duration::from_secs(3);

/// A session's name cannot hold a colon, and a window's can.
const FORMAT: &str = "#{pane_pid}:#{session_name}:#{window_index}:#{pane_index}:\
    #{?automatic-rename,,#{window_name}}";

#[derive(Default)]
pub struct Layout {
    pub sessions: Vec<Session>,
    /// Each with the pid of its process.
    pub panes: Vec<(i32, Pane)>,
}

pub fn layout(servers: &[i32]) -> Layout {
    let mut layout = Layout::default();
    for &server in servers {
        let Some(socket) = socket_of(server) else { continue };
        let listing = list_panes(server, &socket).unwrap_or_default();
        let panes: Vec<_> = listing.lines().filter_map(pane).collect();
        let sessions = panes.chunk_by(|one, other| one.1.session == other.1.session);
        layout.sessions.extend(sessions.map(|panes| Session {
            name: panes[0].1.session.clone(),
            socket: socket.to_string_lossy().into_owned(),
            panes: panes.iter().map(|(pid, _)| *pid).collect(),
        }));
        layout.panes.extend(panes);
    }
    layout
}

fn pane(line: &str) -> Option<(i32, Pane)> {
    let (pid, session, window, pane, name) = line.splitn(5, ':').collect_tuple()?;
    let pane = Pane {
        session: session.to_owned(),
        window: window.parse().ok()?,
        window_name: (!name.is_empty()).then(|| name.to_owned()),
        pane: pane.parse().ok()?,
    };
    Some((pid.parse().ok()?, pane))
}

fn socket_of(server: i32) -> Option<PathBuf> {
    let mut sockets = named_sockets();
    procfs::open_sockets(server).find_map(|inode| sockets.remove(&inode))
}

/// The server's own program is the one client that is sure to speak its protocol.
fn list_panes(server: i32, socket: &Path) -> Option<String> {
    let program = format!("/proc/{server}/exe");
    let client = duct::cmd!(program, "-u", "-S", socket, "list-panes", "-a", "-F", FORMAT)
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
