//! The packages that a unit installs with apk or Homebrew.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::semantic::commands::launch::program_name;
use crate::semantic::{Packages, Project, Site, Unit};
use crate::targets::is_telling_package;

pub fn installed_by(project: &Project, unit: &Unit) -> Packages {
    static GNU_FIRST: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?-u)gnubin|\bln .*\bg(date|find|grep|readlink|sed|stat|tar|xargs)\b";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let text = &unit.source.text;
    let mut packages = Packages { has_gnu_first: GNU_FIRST.is_match(text), ..Packages::default() };
    if text.contains_str("apk") || text.contains_str("brew") {
        project.sites(unit).for_each(|site| add(site, &mut packages));
    }
    packages
}

fn add(site: Site, packages: &mut Packages) {
    let Some((program, arguments)) = site.launched().split_first() else { return };
    let verbs: &[&str] = match program_name(program).as_deref() {
        Some("apk") => &["add"],
        Some("brew") => &["install", "reinstall", "bundle"],
        _ => return,
    };
    let mut operands =
        arguments.iter().skip_while(|it| !it.plain().is_some_and(|it| verbs.contains(&it)));
    if operands.next().is_none() {
        return;
    }
    let operands = operands.filter(|it| !it.leading_text().0.starts_with('-'));
    let values: Vec<String> =
        operands.flat_map(|it| site.values(it)).map(|it| it.with_unknowns_as("*")).collect();
    // The names come from a file, as with `brew bundle` or `xargs apk add`.
    packages.has_unknown |= values.is_empty();
    for spelt in values.iter().flat_map(|it| it.split_whitespace()) {
        let name = spelt.split(['=', '~', '<', '>', '@']).next().unwrap_or(spelt);
        packages.has_unknown |= name.contains('*');
        // As `bash-completion` does, a package brings the one that it is named after.
        packages.names.extend(name.starts_with("bash-").then(|| "bash".to_owned()));
        packages.names.extend(is_telling_package(name).then(|| name.to_owned()));
    }
}
