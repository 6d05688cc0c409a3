//! From a project's signs to its targets, and to those of the scripts that differ.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::finding::Remark;
use crate::chain::signs::{self, Scope, Sign};
use crate::semantic::{Project, Unit};
use crate::targets::{System, Target, Targets};

/// With fewer scripts, a folder is no shorter than their list.
const FEWEST_FOR_A_FOLDER: usize = 3;

pub struct Plan {
    pub targets: Targets,
    /// What shows each of them. Linux needs no sign.
    pub(super) evidence: Vec<(Target, Remark)>,
    /// Images of a target that is named nowhere, since the Dockerfile or the job says it all.
    pub(super) images: Vec<(Target, Remark)>,
    pub(super) tables: Vec<Table>,
}

/// One `[[files]]` table.
pub(super) struct Table {
    pub targets: Targets,
    /// Files and folders, from the project's root.
    pub paths: BTreeSet<PathBuf>,
    pub evidence: Vec<(Target, Remark)>,
}

impl Plan {
    pub fn of(project: &Project, root: &Path) -> Plan {
        let mut signs = signs::find(project);
        // A symlink may lead out of the project, where no pattern reaches.
        signs.retain(|it| it.script().is_none_or(|it| it.source.real_path.starts_with(root)));
        let is_for_macs = project.reported().any(|it| it.project_system == Some(System::Macos));
        let targets = of_project(&signs, is_for_macs);
        let tables = tables(project, root, &signs, targets);
        let named = targets | tables.iter().map(|it| it.targets).collect();
        let is_for_all = |it: &&Sign| it.is_of_project() || is_for_macs;
        let shown = signs.iter().filter(|it| targets.contains(it.target)).filter(is_for_all);
        let images = signs.iter().filter(|it| matches!(it.scope, Scope::Image));
        let images = evidence(images.filter(|it| !named.contains(it.target)));
        Plan { targets, evidence: evidence(shown), images, tables }
    }

    /// How many files and folders have targets of their own.
    pub fn exceptions(&self) -> usize {
        self.tables.iter().map(|it| it.paths.len()).sum()
    }
}

/// Linux is taken for granted, unless all that the project shows is a Mac. A Linux runner does not
/// outweigh scripts that are mostly for macOS, since it is the cheap place to lint them.
fn of_project(signs: &[Sign], is_for_macs: bool) -> Targets {
    let shown: Targets = signs.iter().filter(|it| it.is_of_project()).map(|it| it.target).collect();
    let has_branch = signs.iter().any(|it| matches!(it.scope, Scope::Branch));
    let macos = Targets::of(Target::Macos);
    if !has_branch && (shown == macos || is_for_macs) { macos } else { shown | Targets::LINUX }
}

fn tables(project: &Project, root: &Path, signs: &[Sign], of_project: Targets) -> Vec<Table> {
    let mut by_targets = BTreeMap::<Targets, Vec<&Sign>>::new();
    for sign in signs {
        let targets = match sign.scope {
            Scope::AlsoFor(_) => of_project | sign.target.into(),
            // The check itself keeps a script that runs `apt-get` from the project's other targets.
            Scope::OnlyFor(_) if !of_project.contains(sign.target) => sign.target.into(),
            Scope::OnlyFor(_) | Scope::Runner | Scope::Branch | Scope::Image => continue,
        };
        by_targets.entry(targets).or_default().push(sign);
    }
    let table = |(targets, signs): (Targets, Vec<&Sign>)| {
        let scripts = signs.iter().filter_map(|it| it.script()).collect_vec();
        let paths = shortest_list(project, root, &scripts);
        Table { targets, paths, evidence: evidence(signs.into_iter()) }
    };
    by_targets.into_iter().map(table).collect()
}

/// A folder stands for its scripts if it holds no other code whose targets a table would change.
fn shortest_list(project: &Project, root: &Path, scripts: &[&Unit]) -> BTreeSet<PathBuf> {
    let members: FxHashSet<&Path> = scripts.iter().map(|it| &*it.source.real_path).collect();
    let others = project.reported().filter(|it| {
        it.is_shell_file() || it.snippet.as_ref().is_some_and(|it| it.machines.is_empty())
    });
    let others = others.map(|it| &*it.source.real_path).filter(|it| !members.contains(it));
    let mixed: FxHashSet<&Path> = others.flat_map(Path::ancestors).chain([root]).collect();
    let mut by_folder = FxHashMap::<&Path, Vec<&Path>>::default();
    for &script in &members {
        let highest = script.ancestors().take_while(|it| !mixed.contains(it)).last();
        by_folder.entry(highest.unwrap_or(script)).or_default().push(script);
    }
    let paths = by_folder.into_iter().flat_map(|(folder, scripts)| {
        if scripts.len() < FEWEST_FOR_A_FOLDER { scripts } else { vec![folder] }
    });
    paths.filter_map(|it| Some(it.strip_prefix(root).ok()?.to_owned())).collect()
}

/// One line of each file for each target.
fn evidence<'s>(signs: impl Iterator<Item = &'s Sign<'s>>) -> Vec<(Target, Remark)> {
    let firsts = signs.unique_by(|it| (it.target, &it.remark.location.source.real_path));
    firsts.map(|it| (it.target, it.remark.clone())).collect()
}
