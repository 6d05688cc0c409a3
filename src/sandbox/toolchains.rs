//! Finds a target's own programs: in a folder that the user names, on this machine, or in busybox.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, OnceLock};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Access, access};

use crate::base::disk::search_path::{self, SearchPath};
use crate::targets::{Target, Targets, Userland};

const MAC_FOLDERS: [&str; 4] = ["/sbin", "/usr/sbin", "/bin", "/usr/bin"];
const MAC_VERSION: &str = "/System/Library/CoreServices/SystemVersion.plist";

/// The target that this machine is.
static NATIVE: LazyLock<Option<Target>> = LazyLock::new(|| {
    if cfg!(target_os = "macos") {
        return mac_named_in(&fs::read_to_string(MAC_VERSION).ok()?);
    }
    Some(if Path::new("/etc/alpine-release").exists() { Target::Alpine } else { Target::Linux })
});

/// All that a run on a target finds on its `PATH`.
#[derive(Clone, Default)]
pub struct Toolchain {
    pub programs: BTreeMap<String, PathBuf>,
    /// What they are, if they are not the target's own.
    pub stand_in: Option<String>,
    /// Whether the kernel, and the files at absolute paths, are the target's too.
    pub is_native: bool,
}

/// Each is looked for when it is first needed.
pub struct Toolchains {
    named: Vec<(Target, PathBuf)>,
    busybox: Option<PathBuf>,
    bash: Option<PathBuf>,
    found: [OnceLock<Option<Toolchain>>; Target::ALL.len()],
}

impl Toolchains {
    /// The `named` folders come from [`folder_of_programs`]. Of two for one target, the last counts.
    pub fn new(named: &[(Target, PathBuf)], search_path: &SearchPath) -> Toolchains {
        let (busybox, bash) = (search_path.find("busybox"), search_path.find("bash"));
        Toolchains { named: named.to_vec(), busybox, bash, found: Default::default() }
    }

    /// The folders that were named.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.named.iter().map(|(_, folder)| folder.as_path())
    }

    /// The files that lie outside the system's folders, or may.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.folders().flat_map(|it| programs_in(it).into_values()).chain(self.busybox.clone())
    }

    /// Whether a run with no target has this target's programs already.
    pub fn is_this_machine(&self, target: Target) -> bool {
        target == Target::Linux && *NATIVE == Some(target) && self.folder(target).is_none()
    }

    pub fn of(&self, target: Target) -> Option<&Toolchain> {
        let find = || self.own(target).or_else(|| self.stand_in(target));
        self.found[target as usize].get_or_init(find).as_ref()
    }

    fn folder(&self, target: Target) -> Option<&Path> {
        self.named.iter().rfind(|it| it.0 == target).map(|it| it.1.as_path())
    }

    fn own(&self, target: Target) -> Option<Toolchain> {
        let is_native = *NATIVE == Some(target);
        let programs = match (self.folder(target), target.userland()) {
            (Some(folder), _) => programs_in(folder),
            (None, Userland::Apple) if is_native => {
                MAC_FOLDERS.iter().flat_map(|it| programs_in(Path::new(it))).collect()
            }
            // `/usr/bin` may hold GNU's programs, which a stock Alpine lacks.
            (None, Userland::Busybox) if is_native => self.applets()?,
            (None, Userland::Gnu | Userland::Apple | Userland::Busybox) => return None,
        };
        let is_native = is_native && self.folder(target).is_none();
        Some(Toolchain { programs, stand_in: None, is_native })
    }

    fn stand_in(&self, target: Target) -> Option<Toolchain> {
        let (programs, name) = match target.userland() {
            // With no utilities, this machine's shells can still show what needs none.
            Userland::Gnu => return Some(Toolchain::default()),
            Userland::Busybox => (self.applets()?, "this machine's busybox".to_owned()),
            Userland::Apple => {
                let (other, own) =
                    Targets::MACOS.iter().find_map(|it| Some((it, self.own(it)?)))?;
                (own.programs, format!("the programs of {other}"))
            }
        };
        Some(Toolchain { programs, stand_in: Some(name), is_native: false })
    }

    /// With bash, which a script for it takes to be installed.
    fn applets(&self) -> Option<BTreeMap<String, PathBuf>> {
        let busybox = self.busybox.as_ref()?;
        let listing = Command::new(busybox).arg("--list").env_clear().stdin(Stdio::null()).output();
        let names = String::from_utf8(listing.ok()?.stdout).ok()?;
        let mut programs: BTreeMap<_, _> = (names.lines().filter(|it| !it.contains('/')))
            .map(|name| (name.to_owned(), busybox.clone()))
            .collect();
        programs.extend(self.bash.clone().map(|bash| ("bash".to_owned(), bash)));
        programs.contains_key("sh").then_some(programs)
    }
}

/// The folder itself, or its `bin`.
pub fn folder_of_programs(given: &Path) -> Result<PathBuf> {
    let real = given.canonicalize().context("cannot find the folder")?;
    ensure!(real.is_dir(), "this is not a folder");
    fs::read_dir(&real).context("cannot read the folder")?;
    let folder = [real.join("bin"), real].into_iter().find(|it| !programs_in(it).is_empty());
    let folder = folder.context("there is no program in this folder, or in its `bin`")?;
    ensure!(
        !search_path::home().starts_with(&folder),
        "probes may read a toolchain, so it cannot hold your home folder"
    );
    Ok(folder)
}

fn programs_in(folder: &Path) -> BTreeMap<String, PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let programs = files.filter(|it| it.is_file() && access(it, Access::EXEC_OK).is_ok());
    programs.filter_map(|it| Some((it.file_name()?.to_str()?.to_owned(), it))).collect()
}

fn mac_named_in(property_list: &str) -> Option<Target> {
    let after_key = property_list.split_once("<key>ProductVersion</key>")?.1;
    let version = after_key.trim_start().strip_prefix("<string>")?;
    match version.split(['.', '<']).next()?.parse::<u32>().ok()? {
        15.. => Some(Target::Macos),
        14 => Some(Target::Macos14),
        13 => Some(Target::Macos13),
        _ => None,
    }
}

#[cfg(test)]
#[test]
fn a_mac_is_the_target_of_its_version() {
    let named = |it| mac_named_in(&format!("<key>ProductVersion</key>\n\t<string>{it}</string>"));
    let expected = [Some(Target::Macos), Some(Target::Macos14), Some(Target::Macos13), None];
    assert_eq!(["26.0", "14.7.1", "13", "12.6"].map(named), expected);
}
