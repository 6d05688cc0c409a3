//! What shows that code is meant for one kind of machine, and what `sh` is on macOS.

use super::{Feature, Program, Shell, Shells};

/// `/bin/sh` on macOS is this bash, in its POSIX mode.
const APPLE_BASH: Shell = Shell::release(Program::Bash, [3, 2, 57]);

/// Whether the `sh` of macOS has what these shells have.
pub fn apple_sh_is_among(shells: Shells, feature: Option<Feature>) -> bool {
    use Feature::{EchoOptions, FreeFunctionNames, ProcessSubstitution};
    shells.contains(APPLE_BASH)
        && !matches!(feature, Some(EchoOptions | FreeFunctionNames | ProcessSubstitution))
}

/// What `uname` prints under a shell, if that shell is `sh` on one system alone.
pub fn system_of(shell: Shell) -> Option<&'static str> {
    (shell.program() == Program::Dash).then_some("Linux")
}

/// Homebrew runs on Linux too, but a script that is meant for both says so.
#[rustfmt::skip]
pub fn is_macos_program(name: &str) -> bool {
    matches!(
        name,
        "PlistBuddy" | "afplay" | "agvtool" | "brew" | "caffeinate" | "chflags" | "codesign"
        | "csrutil" | "defaults" | "diskutil" | "ditto" | "dockutil" | "dscacheutil" | "dscl"
        | "dseditgroup" | "duti" | "fdesetup" | "hdiutil" | "iconutil" | "install_name_tool"
        | "ioreg" | "kextload" | "kextstat" | "kextunload" | "launchctl" | "lipo" | "mas" | "mdfind"
        | "mdls" | "mdutil" | "networksetup" | "osascript" | "otool" | "pbcopy" | "pbpaste"
        | "pkgbuild" | "pkgutil" | "plutil" | "pmset" | "productbuild" | "screencapture" | "scutil"
        | "sips" | "sketchybar" | "softwareupdate" | "spctl" | "sw_vers" | "system_profiler"
        | "systemsetup" | "tmutil" | "xcode-select" | "xcodebuild" | "xcrun" | "yabai"
    )
}

/// A program of Linux alone, or one that asks which system this is.
#[rustfmt::skip]
pub fn allows_for_linux(name: &str) -> bool {
    matches!(
        name,
        "apk" | "apt" | "apt-get" | "dnf" | "dpkg" | "gsettings" | "lsb_release" | "notify-send"
        | "pacman" | "systemctl" | "uname" | "wl-copy" | "wl-paste" | "xclip" | "xdg-open" | "xsel"
        | "yum" | "zypper"
    )
}
