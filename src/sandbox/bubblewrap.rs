//! What the sandbox and `drill` both need to know about bubblewrap.

use std::path::Path;
use std::process::{Command, Stdio};

pub const PROGRAM: &str = "bwrap";

/// Not `--unshare-all`, which goes on without a user namespace. Root keeps its capabilities unless
/// they are dropped, and could then make the read-only mounts writable.
pub const ISOLATION: &str = "--unshare-user --unshare-pid --unshare-net --unshare-ipc \
    --unshare-uts --unshare-cgroup-try --cap-drop ALL --die-with-parent --as-pid-1 --proc /proc";

pub const INSTALL: &str =
    "install it with `apt install bubblewrap`, `dnf install bubblewrap` or the like";

const ALLOW_NAMESPACES: &str = "bubblewrap needs user namespaces: on Ubuntu 24.04 run `sudo sysctl \
    kernel.apparmor_restrict_unprivileged_userns=0`, in Docker use `--privileged`, and elsewhere \
    see that `sysctl user.max_user_namespaces` is above 0";

/// How a ban on user namespaces shows. AppArmor lets one be made, and refuses what comes after.
const REFUSALS: [&str; 3] = ["namespace", "Operation not permitted", "Permission denied"];

/// What to do about the complaint with which bubblewrap gave up.
pub fn remedy(program: &Path, complaint: &str) -> String {
    if complaint.contains("Unknown option") {
        format!("{} is too old; install 0.5.0 or later", name_and_version(program))
    } else if complaint.contains("Resource temporarily unavailable") {
        super::limits::ALLOW_MORE_PROCESSES.to_owned()
    } else if REFUSALS.iter().any(|words| complaint.contains(words)) {
        ALLOW_NAMESPACES.to_owned()
    } else {
        "see whether `bwrap --unshare-all --ro-bind / / true` works on this machine".to_owned()
    }
}

fn name_and_version(program: &Path) -> String {
    let answer = Command::new(program).arg("--version").env_clear().stdin(Stdio::null()).output();
    let answer = answer.map(|it| String::from_utf8_lossy(&it.stdout).into_owned());
    answer.unwrap_or_default().lines().next().unwrap_or("bubblewrap").to_owned()
}
