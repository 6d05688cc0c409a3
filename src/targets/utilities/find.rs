//! The options and primaries of `find`. All were tried, but for Apple's, which were read.

use super::{APPLE, BUSYBOX, GNU};
use crate::targets::Targets;

pub struct Primary {
    pub having: Targets,
    /// How many words it takes. Those that run a command take all up to `;` or `+`.
    pub operands: usize,
}

const NOT_BUSYBOX: Targets = GNU.and(APPLE);

pub(super) const PRIMARIES: &[(Targets, usize, &str)] = &[
    (
        Targets::ALL,
        0,
        "-a -and -delete -depth -empty -exec -follow -not -o -or -print -print0 -prune -quit -xdev",
    ),
    (
        Targets::ALL,
        1,
        "-amin -atime -cmin -ctime -group -iname -inum -ipath -links -maxdepth -mindepth -mmin \
         -mtime -name -newer -path -perm -regex -samefile -size -type -user -wholename",
    ),
    (
        NOT_BUSYBOX,
        0,
        "-d -execdir -false -ignore_readdir_race -ls -mount -nogroup -noleaf -nouser -ok -okdir \
         -true",
    ),
    (
        NOT_BUSYBOX,
        1,
        "-anewer -cnewer -fstype -gid -ilname -iregex -iwholename -lname -newerat -newerct \
         -newermm -newermt -uid",
    ),
    (GNU.and(BUSYBOX), 0, "-executable"),
    (GNU, 0, "-daystart -nowarn -readable -warn -writable"),
    (GNU, 1, "-fls -fprint -fprint0 -printf -regextype -used -xtype"),
    (GNU, 2, "-fprintf"),
    (APPLE, 0, "-acl -E -s -sparse -x -X -xattr"),
    (APPLE, 1, "-Bmin -Bnewer -Btime -f -mnewer -xattrname"),
];

pub fn primary(name: &str) -> Option<Primary> {
    let row = PRIMARIES.iter().find(|it| it.2.split(' ').any(|it| it == name))?;
    Some(Primary { having: row.0, operands: row.1 })
}
