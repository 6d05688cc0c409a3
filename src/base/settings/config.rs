//! Reading one `shdrift.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use serde::Deserialize;

use super::patterns::Pattern;
use super::selection::Selector;
use crate::base::files::Files;
use crate::base::finding::Severity;
use crate::base::rule::Rule;
use crate::base::spelling;
use crate::targets::{Dialect, Shell, Shells, Target};

pub const FILE_NAME: &str = "shdrift.toml";

#[derive(Debug)]
pub struct Config {
    /// The real path of the folder that its paths are relative to.
    folder: PathBuf,
    pub file: ConfigFile,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ConfigFile {
    exclude: Vec<Pattern>,
    pub select: Vec<Selector>,
    pub ignore: Vec<Selector>,
    pub targets: Vec<Target>,
    pub oldest_bash: Option<BashVersion>,
    baseline: Option<PathBuf>,
    severity: BTreeMap<Selector, Severity>,
    files: Vec<Section>,
    sources: BTreeMap<String, PathBuf>,
}

/// One `[[files]]` table.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Section {
    paths: Vec<Pattern>,
    pub written_for: Option<Dialect>,
    runs_under: Option<Vec<Dialect>>,
    pub targets: Option<Vec<Target>>,
    #[serde(default)]
    pub ignore: Vec<Selector>,
}

/// A series of bash, such as "4.4".
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct BashVersion(pub Shell);

impl TryFrom<toml::Value> for BashVersion {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<BashVersion, String> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let series = text.split('.').chain(["0"]).take(2).join(".");
        Shell::bash_named(&series).map(BashVersion).ok_or_else(|| {
            let known = Shell::released_bashes().iter().map(Shell::series_name).join(", ");
            format!("unknown version of bash `{text}`; expected one of {known}")
        })
    }
}

impl Section {
    pub fn runs_under(&self) -> Option<Shells> {
        Some(self.runs_under.as_ref()?.iter().copied().collect())
    }
}

impl Config {
    pub fn read(path: &Path, files: &dyn Files) -> Result<Config> {
        let located = files.locate(path).with_context(|| path.display().to_string())?;
        let shown = files.relative(&located).display().to_string();
        let text = files.read_text(path).with_context(|| shown.clone())?;
        let file = toml::from_str(&text).map_err(|error: toml::de::Error| {
            anyhow!("{shown}:{}: {}", line_of(&error, &text), plain_words(error.message()))
        })?;
        Ok(Config { folder: located.parent().unwrap_or(&located).to_owned(), file })
    }

    pub fn baseline(&self, files: &dyn Files) -> Option<PathBuf> {
        Some(files.relative(&self.folder.join(self.file.baseline.as_ref()?)))
    }

    pub fn excludes(&self, path: &Path) -> bool {
        let relative = path.strip_prefix(&self.folder).ok().filter(|_| path != self.folder);
        relative.is_some_and(|path| self.file.exclude.iter().any(|pattern| pattern.names(path)))
    }

    /// The last in the file comes first, since it wins.
    pub fn sections_for<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a Section> {
        self.file.files.iter().rev().filter(move |section| {
            (file.strip_prefix(&self.folder))
                .is_ok_and(|path| section.paths.iter().any(|pattern| pattern.covers(path)))
        })
    }

    pub fn severity(&self, rule: Rule) -> Option<Severity> {
        let selectors = [Selector::Rule(rule), Selector::Group(rule.group)];
        selectors.iter().find_map(|selector| self.file.severity.get(selector)).copied()
    }

    /// The longest prefix wins.
    pub fn redirect_source(&self, target: &str) -> Option<PathBuf> {
        let target = one_spelling(target);
        let matches = (self.file.sources.iter())
            .filter_map(|(prefix, to)| Some((target.strip_prefix(one_spelling(prefix)).ok()?, to)));
        let (rest, to) = matches.min_by_key(|(rest, _)| rest.as_os_str().len())?;
        Some(self.folder.join(to).components().chain(rest.components()).collect())
    }
}

/// `${ZSH}` is `$ZSH`, and `$HOME` is `~`.
fn one_spelling(path: &str) -> PathBuf {
    let mut parts = path.split('/').map(|part| {
        let braced = part.strip_prefix("${").and_then(|name| name.strip_suffix('}'));
        match braced.or(part.strip_prefix('$')) {
            Some("HOME") => "~".to_owned(),
            Some(name) => format!("${name}"),
            None => part.to_owned(),
        }
    });
    parts.join("/").into()
}

/// toml blames a whole list for one bad item, which the message quotes.
fn line_of(error: &toml::de::Error, text: &str) -> usize {
    let span = error.span().unwrap_or_default();
    let item = error.message().split('`').nth(1).unwrap_or_default();
    let blamed = text.get(span.clone()).unwrap_or_default();
    let within = ['"', '\''].iter().find_map(|mark| blamed.find(&format!("{mark}{item}{mark}")));
    text.bytes().take(span.start + within.unwrap_or(0)).filter(|&byte| byte == b'\n').count() + 1
}

/// serde words a wrong name as "unknown field `x`, expected one of `a`, `b`".
fn plain_words(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let kind = match message.split(" `").next() {
        Some("unknown field") => "key",
        Some("unknown variant") => "value",
        _ => {
            return (message.replace("a sequence", "a list in [brackets]"))
                .replace("missing field", "missing key")
                .replace("wanted string or table", "expected a name in quotes");
        }
    };
    spelling::unknown(kind, quoted.next().unwrap_or_default(), quoted)
}
