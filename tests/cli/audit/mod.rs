//! `shdrift audit`: launchers in other languages, history, drills, and the report.

mod drills;
mod history;
mod launchers;
mod page;
mod report;
mod resources;

use crate::support::{Outcome, Project};

fn audit(project: &Project, args: &[&str]) -> Outcome {
    project.shdrift(&[&["audit", "--format", "json"], args].concat())
}

const STOP: &str = r#"#!/bin/bash
socket=$1
shift
for session in "$@"; do
  tmux -S "$socket" kill-session -t "=$session"
done
"#;

/// A launcher whose first pane ends the others, and a stop command that is meant to.
fn crew() -> Project {
    let launcher = r#"import subprocess
for index, role in enumerate(ROLES):
    line = f"agent --role {role}"
    if index == 0:
        line += f"; nohup {HERE}/stop.sh {socket} {names} >/dev/null 2>&1 &!; exit"
    subprocess.run(["tmux", "-S", socket, "new-session", "-d", "-s", session])
    subprocess.run(["tmux", "-S", socket, "send-keys", "-t", session, line, "Enter"])
"#;
    Project::with(&[
        ("start", "#!/bin/bash\n. \"$SETTINGS\"\nexec python3 \"${0%/*}/launch.py\"\n"),
        ("launch.py", launcher),
        ("stop.sh", STOP),
        ("close", "#!/bin/bash\n\"${0%/*}/stop.sh\" \"$@\"\n"),
    ])
}
