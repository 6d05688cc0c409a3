//! What a script finds when it asks a target about itself: `uname`, `$OSTYPE`, files and programs.

use super::utilities::uneven_program;
use super::{System, Target, Targets, Userland};

impl Target {
    /// What `uname` prints with one option.
    pub fn uname(self, option: &str) -> Option<&'static str> {
        Some(match (option, self.userland()) {
            ("-s" | "-o", Userland::Apple) => "Darwin",
            ("-o", Userland::Gnu) => "GNU/Linux",
            ("-s" | "-o", Userland::Gnu | Userland::Busybox) => "Linux",
            _ => return None,
        })
    }

    /// In bash and zsh.
    pub fn ostype(self) -> &'static str {
        match self {
            Target::Linux => "linux-gnu",
            Target::Macos => "darwin24",
            Target::Macos14 => "darwin23",
            Target::Macos13 => "darwin22",
            Target::Alpine => "linux-musl",
        }
    }

    /// The values of `ID` in `/etc/os-release`.
    pub fn release_ids(self) -> &'static [&'static str] {
        match self.userland() {
            Userland::Gnu => &["debian", "ubuntu"],
            Userland::Apple => &[],
            Userland::Busybox => &["alpine"],
        }
    }

    /// Whether a file or folder exists, where the system alone decides that.
    pub fn has_file(self, path: &str) -> Option<bool> {
        const ANY_LINUX: Targets = Targets::LINUX.and(Targets::ALPINE);
        let path = path.trim_end_matches('/');
        let surely = match path {
            "/etc/os-release" | "/proc" | "/proc/version" | "/proc/cpuinfo" | "/proc/meminfo"
            | "/proc/self" | "/sys" => ANY_LINUX,
            // Only there is `/bin` a link to `/usr/bin`.
            "/etc/debian_version" | "/bin/env" | "/usr/bin/bash" | "/usr/bin/sh" => Targets::LINUX,
            "/usr/bin/zsh" | "/usr/bin/dash" if self.userland() == Userland::Apple => Targets::NONE,
            "/etc/alpine-release" => Targets::ALPINE,
            "/Applications" | "/Library" | "/System" | "/System/Library" | "/Users" => {
                Targets::MACOS
            }
            "/etc/redhat-release" | "/etc/fedora-release" | "/etc/arch-release" => Targets::NONE,
            _ => {
                let is_in = |folders: &[&str]| folders.iter().any(|it| path.starts_with(it));
                let is_of_linux =
                    is_in(&["/proc/", "/root/", "/sys/", "/etc/lsb-release", "/run/systemd"]);
                let is_of_macos =
                    is_in(&["/Applications/", "/Library/", "/System/", "/opt/homebrew"]);
                let is_foreign = if ANY_LINUX.contains(self) { is_of_macos } else { is_of_linux };
                return is_foreign.then_some(false);
            }
        };
        Some(surely.contains(self))
    }

    /// Whether a stock installation is known to have no program of this name.
    pub fn lacks_program(self, name: &str) -> bool {
        uneven_program(name).is_some_and(|it| it.lacking.contains(self))
    }

    /// Whether code that is meant for the system may run here.
    pub fn is_of(self, system: System) -> bool {
        match system {
            System::Debian | System::BashLinux => self == Target::Linux,
            System::Linux | System::Container => self.userland() != Userland::Apple,
            System::Busybox => self == Target::Alpine,
            System::Macos | System::Bsd => self.userland() == Userland::Apple,
            System::Other => false,
        }
    }
}

/// The targets that a program belongs to, for one that administers a system. Code that needs it
/// is not meant for the others.
#[rustfmt::skip]
pub fn home_of_program(name: &str) -> Option<Targets> {
    Some(match name {
        "add-apt-repository" | "apt-cache" | "apt-key" | "debootstrap" | "dpkg-buildpackage"
        | "dpkg-deb" | "dpkg-query" | "dpkg-reconfigure" | "flatpak" | "groupadd" | "hostnamectl"
        | "journalctl" | "localectl" | "loginctl" | "lsb_release" | "nmcli" | "snap" | "systemctl"
        | "systemd-run" | "timedatectl" | "ufw" | "update-alternatives" | "update-grub"
        | "update-initramfs" | "useradd" | "usermod" => Targets::LINUX,
        "blkid" | "cryptsetup" | "insmod" | "iptables" | "ldconfig" | "losetup" | "lsblk"
        | "lsmod" | "mkfs.ext4" | "mkswap" | "modprobe" | "nsenter" | "parted" | "setcap"
        | "swapon" | "udevadm" | "unshare" | "xrandr" => Targets::LINUX.and(Targets::ALPINE),
        "rc-service" | "rc-update" => Targets::ALPINE,
        _ => {
            let system = System::of_program(name).filter(|it| *it != System::Bsd)?;
            Targets::ALL.filter(|it| it.is_of(system))
        }
    })
}
