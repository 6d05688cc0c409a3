//! Whether a toolchain can answer for its target on a script. It holds only some of the target's
//! programs, and the kernel and the files around them are this machine's.

use std::sync::LazyLock;

use regex::Regex;

use super::compare::ShellRunner;
use super::runtime::Runtime;
use super::script::{Script, regex};
use crate::base::finding::Run;
use crate::sandbox::{self, Toolchain};
use crate::semantic::{Site, writes_of};
use crate::syntax::Word;
use crate::targets::{self, Target};

/// They look a program up, and do not start it.
const LOOK_UPS: &[&str] = &["command", "hash", "type", "whence", "which"];
const ASKS_FOR_SYSTEM: &[&str] = &["OSTYPE", "MACHTYPE"];
const SYSTEM_FILES: &[&str] = &["/etc/", "/proc/", "/sys/", "/System/", "/Library/"];

impl ShellRunner {
    /// Why this script cannot be run as on the runtime's target.
    pub(super) fn gap(&self, runtime: Runtime, script: &Script) -> Option<String> {
        if let Err(obstacle) = self.start_up(runtime) {
            return Some(self.noted(obstacle));
        }
        let (target, toolchain) = (runtime.target?, self.toolchain(runtime)?);
        if toolchain.is_native {
            return None;
        }
        let sites = script.sites();
        let mut needed = sites.iter().flat_map(|&it| programs_of(it));
        if let Some(name) = needed.find(|name| is_left_out(name, target, toolchain)) {
            return Some(match name.starts_with('/') {
                true => format!("`{name}` is this machine's, and not that of {target}"),
                false => left_out(&name, target, toolchain),
            });
        }
        let has_own_shebang = script.text.lines().skip(1).any(|line| line.contains("#!/"));
        let outside = sites.iter().find_map(|&it| way_out(it, target));
        let outside = outside.or(has_own_shebang.then(|| "#!".to_owned()))?;
        Some(format!(
            "with `{outside}` it would get this machine's answer, and not that of {target}"
        ))
    }

    /// What shows that a run was spoilt by the toolchain, where the code did not show it.
    pub(super) fn gap_in_run(&self, run: &Run) -> Option<String> {
        static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
            regex(r"(?m)([\w.+-]+): (command )?not found$|command not found: ([\w.+-]+)$")
        });
        static CRASH: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                "Function not implemented|Segmentation fault|Exec format error|error while loading shared",
            )
        });
        let target = run.target?;
        let toolchain = self.toolchain(Runtime { shell: run.shell, target: run.target })?;
        if sandbox::shows_toolchain_path(&run.stdout) {
            return Some(format!("the output on {target} shows where its programs lie here"));
        }
        if let Some(crash) = CRASH.find(&run.stderr) {
            return Some(format!("a program of {target} does not work here: {}", crash.as_str()));
        }
        // An older shell takes what it does not know for a command, so only a real program counts.
        let names = NOT_FOUND.captures_iter(&run.stderr).filter_map(|it| it.get(1).or(it.get(3)));
        let mut names = names.map(|it| it.as_str()).filter(|name| sandbox::is_installed(name));
        let name = names.find(|name| is_left_out(name, target, toolchain))?;
        Some(left_out(name, target, toolchain))
    }
}

fn left_out(name: &str, target: Target, toolchain: &Toolchain) -> String {
    match &toolchain.stand_in {
        _ if toolchain.programs.is_empty() => format!("the programs of {target} are not here"),
        Some(stand_in) => format!("there is no `{name}` in {stand_in}, and {target} may have it"),
        None => format!("the toolchain of {target} has no `{name}`"),
    }
}

/// Whether the toolchain lacks a program that the real target may have.
fn is_left_out(name: &str, target: Target, toolchain: &Toolchain) -> bool {
    let is_own_file = name.contains('/') && !name.starts_with('/');
    !(name.is_empty()
        || is_own_file
        || toolchain.is_native
        || targets::is_builtin(name)
        || toolchain.programs.contains_key(name)
        || target.lacks_program(name))
}

/// The programs that a command starts or looks up, as they are spelt.
fn programs_of(site: Site) -> Vec<String> {
    if site.callee().is_some() || site.has_alias(site.name()) {
        return Vec::new();
    }
    let (words, launched) = (site.words(), site.launched());
    let is_action = |it: &Word| matches!(it.plain(), Some("-exec" | "-execdir" | "-ok"));
    let actions = words.windows(2).filter(|pair| is_action(&pair[0])).map(|pair| &pair[1]);
    let asked = site.arguments().last().filter(|_| LOOK_UPS.contains(&site.name()));
    let asked = asked.filter(|_| launched.is_empty() || launched.len() == words.len());
    let named = words.first().into_iter().chain(launched.first()).chain(actions).chain(asked);
    let values = named.flat_map(|word| site.values(word)).filter_map(|it| it.constant());
    let names = values.filter_map(|it| Some(it.split_whitespace().next()?.to_owned()));
    names.filter(|name| site.definitions(name).next().is_none()).collect()
}

/// The code by which a command gets past the toolchain.
fn way_out(site: Site, target: Target) -> Option<String> {
    let asks_kernel = site.name() == "uname" && site.callee().is_none();
    if asks_kernel && (cfg!(target_os = "macos") || target.uname("-s") != Some("Linux")) {
        return Some("uname".to_owned());
    }
    if site.name() == "command" && site.arguments().first().and_then(Word::plain) == Some("-p") {
        return Some("command -p".to_owned());
    }
    if writes_of(site).iter().any(|it| it.name == "PATH") || site.reads("PATH") {
        return Some("PATH".to_owned());
    }
    let mut file = None;
    site.command().each_word(&mut |word, _| {
        let text = word.leading_text().0;
        let is_opened = site.is_test() || !targets::is_builtin(site.name()) || site.name() == ".";
        if is_opened && !site.name().is_empty() && site.callee().is_none() {
            file =
                file.take().or(SYSTEM_FILES.iter().any(|it| text.starts_with(it)).then_some(text));
        }
    });
    let variable = ASKS_FOR_SYSTEM.iter().find(|name| site.reads(name));
    variable.map(|name| format!("${name}")).or(file.map(|it| it.to_string()))
}
