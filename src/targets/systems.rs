//! Kinds of machine, the signs that code is meant for one, and what `sh` is there.

use super::{Dialect, Feature, Program, Shell, Shells, Target, words_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum System {
    /// Debian and Ubuntu, whose `sh` the tables describe.
    Debian,
    /// Any Linux.
    Linux,
    /// Fedora, SUSE, Arch and their like, where `sh` is bash.
    BashLinux,
    /// Alpine and OpenWrt.
    Busybox,
    /// A container of an image that is not known.
    Container,
    Macos,
    Bsd,
    /// Solaris, AIX, HP-UX, Android and Windows, where `sh` is a ksh or a bash.
    Other,
}

impl System {
    /// Where code for this system runs, and what `sh` is there. `None` if that may be dash.
    pub fn other_sh(self) -> Option<&'static str> {
        Some(match self {
            System::Debian | System::Linux => return None,
            System::BashLinux => "a Linux whose sh is bash",
            System::Busybox => "a Linux whose sh is busybox's",
            System::Container => "a container, whose sh is not known",
            System::Macos => "macOS, whose sh is bash",
            System::Bsd => "a BSD, whose sh is not dash",
            System::Other => "a system whose sh is not dash",
        })
    }

    /// Whether its `sh` may have what these shells have.
    pub fn sh_may_be_among(self, shells: Shells, feature: Option<Feature>) -> bool {
        let is_in_bash = shells.contains(Dialect::Bash.usual_shell());
        match self {
            System::Debian | System::Linux => false,
            System::BashLinux | System::Other => is_in_bash,
            System::Busybox | System::Container | System::Bsd => {
                is_in_bash && feature != Some(Feature::Arrays)
            }
            System::Macos => shells.contains(Target::Macos.shell(Dialect::Sh)),
        }
    }

    /// Whether code that shows a sign of `other` can still be meant for this system alone.
    pub fn agrees_with(self, other: System) -> bool {
        self == other
            || other == System::Linux && matches!(self, System::BashLinux | System::Busybox)
    }

    /// The system that has a program, or a file that scripts source, to itself. Homebrew runs on
    /// Linux too, but a script that is meant for both says so.
    #[rustfmt::skip]
    pub fn of_program(name: &str) -> Option<System> {
        Some(match name {
            "PlistBuddy" | "afplay" | "agvtool" | "brew" | "caffeinate" | "codesign" | "csrutil"
            | "defaults" | "diskutil" | "ditto" | "dockutil" | "dscacheutil" | "dscl" | "dseditgroup"
            | "duti" | "fdesetup" | "hdiutil" | "iconutil" | "install_name_tool" | "ioreg"
            | "kextload" | "kextstat" | "kextunload" | "launchctl" | "lipo" | "mas" | "mdfind"
            | "mdls" | "mdutil" | "networksetup" | "osascript" | "otool" | "pbcopy" | "pbpaste"
            | "pkgbuild" | "pkgutil" | "plutil" | "pmset" | "productbuild" | "screencapture"
            | "scutil" | "security" | "sips" | "sketchybar" | "softwareupdate" | "spctl" | "sw_vers"
            | "system_profiler" | "systemsetup" | "tmutil" | "xcode-select" | "xcodebuild" | "xcrun"
            | "yabai" => System::Macos,
            "apt" | "apt-get" | "dpkg" | "start-stop-daemon" | "update-rc.d" => System::Debian,
            "gsettings" | "lsb_release" | "notify-send" | "systemctl" | "wl-copy" | "wl-paste"
            | "xclip" | "xdg-open" | "xsel" => System::Linux,
            "chkconfig" | "dnf" | "emerge" | "makepkg" | "pacman" | "paru" | "rpm" | "rpmbuild" | "yay" | "yum"
            | "zypper" | "/etc/init.d/functions" | "/etc/rc.d/init.d/functions" | "/etc/rc.status" => {
                System::BashLinux
            }
            "apk" | "opkg" | "su-exec" | "ubus" | "uci" | "/etc/rc.common" | "/lib/functions.sh" => System::Busybox,
            "kldload" | "pkg_add" | "rcctl" | "sysrc" | "/etc/rc.subr" => System::Bsd,
            _ => return None,
        })
    }

    /// The one system that a path, a value or a variable's name speaks of. `mac` alone counts only
    /// in a few phrases, since it is also a network address.
    pub fn named(text: &str) -> Option<System> {
        let words: Vec<String> = words_of(text).collect();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
        let of_word = |word: &String| {
            Some(match word.as_str() {
                "darwin" | "macos" | "macosx" | "osx" | "sketchybar" | "xcode" | "yabai" => {
                    System::Macos
                }
                "mac" if words.len() == 1 || has(&["is", "os", "on"]) => System::Macos,
                "debian" | "ubuntu" => System::Debian,
                "linux" => System::Linux,
                "almalinux" | "amazonlinux" | "archlinux" | "centos" | "fedora" | "gentoo"
                | "opensuse" | "redhat" | "rhel" | "rocky" | "rockylinux" | "rpm" | "slackware"
                | "suse" | "ubi" => System::BashLinux,
                "alpine" | "ash" | "busybox" | "openwrt" => System::Busybox,
                "bsd" | "dragonfly" | "freebsd" | "netbsd" | "openbsd" => System::Bsd,
                "aix" | "android" | "cygwin" | "hpux" | "illumos" | "mingw" | "msys"
                | "solaris" | "sunos" | "windows" => System::Other,
                _ => return None,
            })
        };
        let named: Vec<System> = words.iter().filter_map(of_word).collect();
        let is_not_dash = |it: &System| it.other_sh().is_some();
        let first = *named.iter().find(|it| is_not_dash(it)).or(named.first())?;
        named.iter().all(|it| first.agrees_with(*it) || is_not_dash(it)).then_some(first)
    }
}

/// What `uname` prints under a shell, if that shell is `sh` on one system alone.
pub fn kernel_of(shell: Shell) -> Option<&'static str> {
    (shell.program() == Program::Dash).then_some("Linux")
}
