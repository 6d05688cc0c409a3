//! The repositories and labels of `corpus/ecosystem`.

use anyhow::{Result, anyhow, ensure};

const REPOSITORIES: &str = include_str!("../../corpus/ecosystem/repositories.tsv");
const LABELS: &str = include_str!("../../corpus/ecosystem/labels.tsv");

pub struct Repository {
    /// `owner/name`.
    pub name: &'static str,
    pub commit: &'static str,
    pub kind: &'static str,
}

impl Repository {
    pub fn short_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or(self.name)
    }

    /// The name of its folders in the cache.
    pub fn key(&self) -> String {
        format!("{}@{}", self.name.replace('/', "+"), &self.commit[..12])
    }

    fn answers_to(&self, name: &str) -> bool {
        [self.name, self.short_name(), self.kind].iter().any(|it| it.eq_ignore_ascii_case(name))
    }
}

/// Our judgement of one alarm of a plain `check`.
pub struct Label {
    pub repository: &'static str,
    pub path: &'static str,
    pub line: usize,
    pub rule: &'static str,
    pub text: &'static str,
}

/// Those that answer to one of the names, or all if there is none.
pub fn repositories(names: &[String]) -> Result<Vec<Repository>> {
    let mut all = Vec::new();
    for [name, commit, kind] in rows(REPOSITORIES)? {
        let is_hash = commit.len() == 40 && commit.bytes().all(|it| it.is_ascii_hexdigit());
        ensure!(is_hash, "{name}: `{commit}` is not a full commit hash");
        all.push(Repository { name, commit, kind });
    }
    for name in names {
        ensure!(all.iter().any(|it| it.answers_to(name)), "`{name}` is not in repositories.tsv");
    }
    all.retain(|it| names.is_empty() || names.iter().any(|name| it.answers_to(name)));
    Ok(all)
}

pub fn labels() -> Result<Vec<Label>> {
    let pinned = repositories(&[])?;
    let label = |[repository, commit, path, line, rule, text]: [&'static str; 6]| {
        // Lines move, so a label holds only for the commit that it was made on.
        let holds = pinned.iter().any(|it| it.name == repository && it.commit.starts_with(commit));
        ensure!(holds, "labels.tsv: {repository} is not pinned at {commit}");
        Ok(Label { repository, path, line: line.parse()?, rule, text })
    };
    rows(LABELS)?.into_iter().map(label).collect()
}

fn rows<const N: usize>(table: &str) -> Result<Vec<[&str; N]>> {
    let lines = table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    lines.map(|row| row.try_into().map_err(|row| anyhow!("{row:?} needs {N} fields"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_label_is_for_a_pinned_commit() {
        assert_eq!(labels().unwrap().len(), LABELS.lines().count() - 1);
    }
}
