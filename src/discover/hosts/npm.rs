//! The scripts of a `package.json`, and the shell that its package manager gives them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::Value;
use serde_json::value::RawValue;

use super::snippet::{Entry, Folder, Snippet, Spelling, shell_of};
use super::text::{self, Escapes};
use super::{HostKind, Reading, glob};
use crate::base::files::Files;
use crate::base::source::{Source, Span};
use crate::discover::Shebang;
use crate::targets::{Dialect, System, Targets};

/// Of the patterns in a `workspaces` list.
const MOST_WORKSPACES: usize = 1000;

struct ScriptShell {
    shell: Shebang,
    why: String,
    doubt: Option<String>,
}

/// As JSON.parse does, this keeps the last of two equal keys.
type Object<'t> = BTreeMap<String, &'t RawValue>;

pub fn read(source: &Arc<Source>, files: &dyn Files) -> Result<Reading> {
    let json = str::from_utf8(&source.text).context("not UTF-8 text; save it as UTF-8")?;
    let package: Object = serde_json::from_str(json)?;
    let scripts = package.get("scripts").and_then(|it| serde_json::from_str(it.get()).ok());
    let scripts: Object = scripts.unwrap_or_default();
    let folder = source.real_path.parent().filter(|_| !scripts.is_empty());
    let Some(folder) = folder else { return Ok(Reading::default()) };
    let ScriptShell { shell, why, doubt } = shell(project_folder(folder, source, files), files)?;
    let with_hooks =
        |name: &String| (name.clone(), vec![format!("pre{name}"), format!("post{name}")]);
    let prerequisites = scripts.keys().map(with_hooks).collect();
    let entry =
        Arc::new(Entry { path: source.real_path.clone(), default_goal: None, prerequisites });
    let draft = |(name, raw): (&String, &&RawValue)| {
        let decoded: String = serde_json::from_str(raw.get()).ok()?;
        let start = raw.get().as_ptr().addr() - json.as_ptr().addr();
        let span = Span::new(start + 1, start + raw.get().len() - 1);
        let snippet = Snippet {
            only_on: targets_by_name(name)?,
            doubt: doubt.clone(),
            folder: Folder::Project(folder.to_owned()),
            entry: Some(entry.clone()),
            goals: vec![name.clone()],
            spelling: Spelling::DoubleQuoted,
            ..Snippet::new(HostKind::Package, span, shell.clone(), &why)
        };
        Some(snippet.with(text::aligned(&decoded, &text::of(source, 0, span), Escapes::Backslash)))
    };
    let drafts = scripts.iter().filter_map(draft).sorted_by_key(|it| it.snippet.statement);
    Ok(Reading { drafts: drafts.collect(), ..Reading::default() })
}

/// `None` for a script that is for Windows, or that is a remark, as one named `//` is.
fn targets_by_name(name: &str) -> Option<Targets> {
    let parts = || name.split([':', '-', '_', '.']);
    let is_remark = name.starts_with(['/', '#']) || parts().any(|it| it == "comment");
    let is_for_windows = parts().any(|it| matches!(it, "win" | "win32" | "win64" | "windows"));
    let system =
        parts().find_map(|it| if it == "ios" { Some(System::Macos) } else { System::named(it) });
    let targets = system.map(|system| Targets::ALL.filter(|it| it.is_of(system)));
    let targets = targets.filter(|it| !it.is_empty()).unwrap_or(Targets::ALL);
    (!is_remark && !is_for_windows).then_some(targets)
}

fn manifest(folder: &Path, files: &dyn Files) -> Option<Value> {
    serde_json::from_str(&files.read_text(&folder.join("package.json")).ok()?).ok()
}

/// The root of the workspace that holds a package, or else its own folder.
fn project_folder<'f>(folder: &'f Path, source: &Source, files: &dyn Files) -> &'f Path {
    let holds_it = |root: &&Path| {
        let inside = folder.strip_prefix(root).unwrap_or(folder);
        let fits = |pattern: &Value| {
            let pattern = pattern.as_str().unwrap_or_default().trim_start_matches("./");
            glob(pattern.trim_end_matches('/')).is_some_and(|it| it.is_match(inside))
        };
        let lists_it = |manifest: Value| {
            let list = manifest["workspaces"].get("packages").unwrap_or(&manifest["workspaces"]);
            list.as_array().is_some_and(|it| it.iter().take(MOST_WORKSPACES).any(fits))
        };
        files.is_file(&root.join("pnpm-workspace.yaml"))
            || manifest(root, files).is_some_and(lists_it)
    };
    let is_in_project =
        |it: &&Path| source.work_tree.as_ref().is_none_or(|root| it.starts_with(root));
    folder.ancestors().skip(1).take_while(is_in_project).find(holds_it).unwrap_or(folder)
}

/// It fails where a program that is no shell is told to run the scripts.
fn shell(root: &Path, files: &dyn Files) -> Result<ScriptShell> {
    let setting = |dashed: &str, camel: &str| {
        let places = [(".npmrc", dashed), (".yarnrc", dashed), ("pnpm-workspace.yaml", camel)];
        places.into_iter().find_map(|(file, key)| {
            Some((file, value_in(&files.read_text(&root.join(file)).ok()?, key)?))
        })
    };
    let has = |name: &str| files.is_file(&root.join(name));
    let manager =
        manifest(root, files).and_then(|it| Some(it["packageManager"].as_str()?.to_owned()));
    let manager = manager.unwrap_or_default();
    let known = |shell, why: &str| ScriptShell { shell, why: why.to_owned(), doubt: None };
    // Such a shell has a part of bash's syntax, and the scripts that it starts are still followed.
    let own_shell = |manager: &str| ScriptShell {
        shell: Shebang {
            options: vec!["-O".into(), "globstar".into()],
            ..Shebang::of(Dialect::Bash)
        },
        why: format!("bash stands for the shell that {manager} has built in"),
        doubt: Some(format!("{manager} runs its scripts with a shell of its own")),
    };
    if has(".yarnrc.yml") || manager.starts_with("yarn@") && !manager.starts_with("yarn@1.") {
        return Ok(own_shell("Yarn"));
    }
    if setting("shell-emulator", "shellEmulator").is_some_and(|it| it.1 == "true") {
        return Ok(own_shell("pnpm"));
    }
    if let Some((file, program)) = setting("script-shell", "scriptShell") {
        let shell = shell_of(&program).filter(|it| it.options.is_empty());
        let shell = shell.with_context(|| format!("{file} has {program} run its scripts"))?;
        return Ok(known(shell, &format!("{file} names that shell")));
    }
    Ok(match has("bun.lock") || has("bun.lockb") || manager.starts_with("bun@") {
        true => known(Shebang::of(Dialect::Bash), "bun runs scripts with bash"),
        false => known(Shebang::of(Dialect::Sh), "npm runs scripts with sh"),
    })
}

/// The last `key=value`, `key value` or `key: value` before any `[section]`, unless it is empty.
fn value_in(settings: &str, key: &str) -> Option<String> {
    const SEPARATORS: [char; 4] = [' ', '\t', '=', ':'];
    let lines = settings.lines().map(str::trim).take_while(|it| !it.starts_with('['));
    let values = lines.filter_map(|it| it.strip_prefix(key)?.strip_prefix(SEPARATORS));
    let value = values.last()?.split(['#', ';']).next()?.trim_matches(SEPARATORS);
    Some(value.trim_matches(['"', '\'']).to_owned()).filter(|it| !it.is_empty())
}
