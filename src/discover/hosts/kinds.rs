//! Telling a host from its path.

use std::path::Path;

use crate::base::spelling::is_listed;
use crate::discover::language::{self, Language};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostKind {
    Makefile,
    Dockerfile,
    Workflow,
    /// A composite action.
    Action,
    Package,
    /// Markdown whose shell blocks a coding agent runs.
    Instructions,
    /// Any other Markdown, from which people paste.
    Page,
}

/// In the order in which make looks for them.
pub const MAKEFILE_NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

const INSTRUCTION_NAMES: &str =
    "agents.md claude.md claude.local.md copilot-instructions.md gemini.md skill.md";
const INSTRUCTION_ENDINGS: [&str; 4] = [".agent.md", ".instructions.md", ".mdc", ".prompt.md"];
const INSTRUCTION_FOLDERS: &str = ".agents .claude .codex .cursor .gemini .opencode .windsurf";

impl HostKind {
    pub fn of(path: &Path) -> Option<HostKind> {
        let name = path.file_name()?.to_str()?.to_ascii_lowercase();
        let extension = name.rsplit_once('.').map_or("", |it| it.1);
        let is_yaml = matches!(extension, "yml" | "yaml");
        let is_in = |folder: &str| path.parent().is_some_and(|it| it.ends_with(folder));
        // `Dockerfile.dev` is one, and `dockerfile.go` and `Makefile.in` are not.
        let is_variant = || {
            !is_listed("am bak dockerignore in orig pl template", extension)
                && (extension.is_empty() || language::by_name(path) == Language::Unknown)
        };
        let mut parts = name.split(['.', '-', '_']);
        Some(match &*name {
            "package.json" => HostKind::Package,
            "action.yml" | "action.yaml" if !is_in(".github/workflows") => HostKind::Action,
            _ if is_yaml && is_in(".github/workflows") => HostKind::Workflow,
            _ if matches!(extension, "md" | "markdown" | "mdc") => of_markdown(path, &name),
            "gnumakefile" | "makefile" => HostKind::Makefile,
            _ if matches!(extension, "mk" | "make" | "makefile") => HostKind::Makefile,
            _ if name.starts_with("makefile.") && is_variant() => HostKind::Makefile,
            _ if parts.any(|it| matches!(it, "dockerfile" | "containerfile")) && is_variant() => {
                HostKind::Dockerfile
            }
            _ => return None,
        })
    }

    pub fn is_markdown(self) -> bool {
        matches!(self, HostKind::Instructions | HostKind::Page)
    }

    pub fn name(self) -> &'static str {
        match self {
            HostKind::Makefile => "Makefile",
            HostKind::Dockerfile => "Dockerfile",
            HostKind::Workflow => "workflow",
            HostKind::Action => "composite action",
            HostKind::Package => "package.json",
            HostKind::Instructions | HostKind::Page => "Markdown",
        }
    }

    /// What a command must spell to start the code of such a host.
    pub fn words_of_callers(self) -> &'static [&'static str] {
        match self {
            HostKind::Makefile => &["make"],
            HostKind::Package => &["npm", "yarn", "bun "],
            HostKind::Action
            | HostKind::Dockerfile
            | HostKind::Workflow
            | HostKind::Instructions
            | HostKind::Page => &[],
        }
    }
}

fn of_markdown(path: &Path, name: &str) -> HostKind {
    let folders = path.iter().rev().skip(1).take(4).filter_map(|it| it.to_str());
    let is_for_agents = is_listed(INSTRUCTION_NAMES, name)
        || INSTRUCTION_ENDINGS.iter().any(|it| name.ends_with(it))
        || name != "readme.md"
            && folders.collect::<Vec<_>>().windows(2).any(|pair| {
                is_listed("agents commands rules skills workflows", pair[0])
                    && is_listed(INSTRUCTION_FOLDERS, pair[1])
            });
    if is_for_agents { HostKind::Instructions } else { HostKind::Page }
}

/// What to call a file that is known to hold shell, and that is not read.
pub fn unread_host(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_str()?.to_ascii_lowercase();
    let stem = name.strip_suffix(".yml").or(name.strip_suffix(".yaml"));
    Some(match (&*name, stem) {
        ("justfile" | ".justfile", _) => "a justfile",
        (_, _) if name.ends_with(".just") => "a justfile",
        ("jenkinsfile", _) => "a Jenkinsfile",
        ("earthfile", _) => "an Earthfile",
        ("makefile.am" | "makefile.in", _) => "a template of a Makefile",
        (_, Some("taskfile" | "taskfile.dist")) => "a Taskfile",
        (_, Some(stem)) if stem.ends_with(".gitlab-ci") => "GitLab CI",
        (_, Some(".travis")) => "Travis CI",
        (_, Some("azure-pipelines")) => "Azure Pipelines",
        (_, Some("bitbucket-pipelines")) => "Bitbucket Pipelines",
        (_, Some("config")) if path.parent()?.ends_with(".circleci") => "CircleCI",
        (_, _) => return None,
    })
}

#[cfg(test)]
#[test]
fn hosts_by_their_paths() {
    for (paths, kind) in [
        ("Makefile a/GNUmakefile rules.mk Makefile.common", Some(HostKind::Makefile)),
        ("Dockerfile web.Dockerfile Dockerfile.dev Containerfile-ci", Some(HostKind::Dockerfile)),
        (".github/workflows/ci.yaml .github/workflows/action.yml", Some(HostKind::Workflow)),
        ("a/SKILL.md CLAUDE.md .claude/commands/git/ship.md", Some(HostKind::Instructions)),
        ("README.md docs/commands/ship.md Dockerfile.md", Some(HostKind::Page)),
        ("Makefile.in Makefile.PL dockerfile.go make-dockerfile.sh Dockerfile.j2 ci.yml", None),
    ] {
        paths.split(' ').for_each(|it| assert_eq!(HostKind::of(Path::new(it)), kind, "{it}"));
    }
}
