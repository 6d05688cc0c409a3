//! `$_`: the last argument of the command before, which is sometimes taken for a script's own path.

use crate::base::rule::Rule;
use crate::checks::portability::context::CheckContext;
use crate::checks::portability::facts;
use crate::checks::portability::words::Expansion;
use crate::semantic::{Assignment, Site, Written, writes_of};
use crate::syntax::{OperatorKind, Word};
use crate::targets::{self, Feature};

const OWN_PATH: &str = "BASH_SOURCE";

pub fn check(cx: CheckContext, it: Expansion) {
    let site = cx.site;
    // A script that tests the value knows that it may be anything.
    let tests_it = |it: Site| it.is_test() && it.reads("_");
    if tests_it(site) || site.guards().into_iter().any(tests_it) {
        return;
    }
    let is_first = site.function().is_none()
        && site.lineage().all(|it| it.before().all(|it| it.function_name().is_some()));
    match (stands_in_for_own_path(site, it), is_first) {
        (true, false) => too_late(cx, it),
        (true, true) => {}
        (false, false) => after_command(cx, it),
        (false, true) => at_start(cx, it),
    }
}

/// `${BASH_SOURCE:-$_}`, or an assignment to a variable that otherwise gets `$BASH_SOURCE`.
fn stands_in_for_own_path(site: Site, it: Expansion) -> bool {
    let gets_own_path =
        |it: &Assignment| matches!(it.write.what, Written::Scalar(word) if word.mentions(OWN_PATH));
    let is_no_rival = |it: &Assignment| match it.write.what {
        Written::Scalar(word) => gets_own_path(it) || word.constant().is_some(),
        _ => true,
    };
    let is_second_choice = |name: &str| {
        site.all_writes(name).any(|it| it.site.unit.id == site.unit.id && gets_own_path(&it))
            && site.reaching(name).assignments.iter().all(is_no_rival)
    };
    facts::fallbacks_around(site, it.part.span).iter().any(|(_, it)| it.name == OWN_PATH)
        || assigned_names(site, it).iter().any(|name| is_second_choice(name))
}

/// The variables that get a value with this expansion in it.
fn assigned_names(site: Site, it: Expansion) -> Vec<String> {
    let writes = site.lineage_in_scope().take(4).flat_map(writes_of);
    writes
        .filter(|write| matches!(write.what, Written::Scalar(to) if to.span.contains(it.part.span)))
        .map(|write| write.name.to_string())
        .collect()
}

fn sourcing(lines: &str) -> String {
    format!("cat > library.sh <<'END'\n{lines}\nEND\n: 'an earlier argument'\n. ./library.sh")
}

fn too_late(cx: CheckContext, it: Expansion) {
    let Some(diff) = targets::uneven_variable(OWN_PATH).and_then(|it| cx.lacking_row(it.shells))
    else {
        return;
    };
    let span = it.part.span;
    let message = format!(
        "under {} {} stands in for `{OWN_PATH}`, but after other commands it is not this file's path",
        diff.wrong,
        cx.quote(span)
    );
    let advice =
        "take `${BASH_SOURCE:-$0}` at the top level of the file; sh cannot name a sourced file";
    let lines = format!(
        ": 'the command before'\npath_found=\"${{{OWN_PATH}:-{}}}\"\n\
         case $path_found in *library.sh) echo 'this file' ;; *) echo 'something else' ;; esac",
        cx.text(span)
    );
    diff.report(Rule::BashVariable, span, message, advice).running(sourcing(&lines));
}

/// `mkdir "$1" && cd "$_"`
fn after_command(cx: CheckContext, it: Expansion) {
    let statement = cx.site.lineage_in_scope().find(|it| it.before().next().is_some());
    let previous = statement.and_then(|it| it.before().next());
    let has_arguments = previous.is_some_and(|it| !it.is_test() && !it.arguments().is_empty());
    // `_` is also a name for a variable, and `saved=$_` only keeps the value for others.
    let is_own = || cx.site.reaching("_").is_closed || cx.site.words().is_empty();
    let Some(diff) = cx.lacking(Feature::LastArgument).filter(|_| has_arguments && !is_own())
    else {
        return;
    };
    let span = it.part.span;
    let message = format!(
        "under {} {} is not the last argument of the command before",
        diff.wrong,
        cx.quote(span)
    );
    let code = format!(
        ": argument\ncase \"{}\" in argument) echo 'the argument' ;; *) echo 'something else' ;; esac",
        cx.text(span)
    );
    diff.report(Rule::BashVariable, span, message, "repeat the argument")
        .running(code)
        .or_running(": argument\n[ \"$_\" = argument ]\noutcome");
}

/// `dirname "$_"` as the first command of a sourced file.
fn at_start(cx: CheckContext, it: Expansion) {
    let site = cx.site;
    let resolves = |it: Site| matches!(it.name(), "dirname" | "readlink" | "realpath");
    let is_resolved = |name: &String| {
        let reads = |word: &Word| word.mentions(name);
        site.later_in_scope().any(|it| resolves(it) && it.arguments().iter().any(reads))
    };
    let is_path = resolves(site)
        || it.parameter.operator_kind() == Some(OperatorKind::Trim)
        || assigned_names(site, it).iter().any(is_resolved);
    let is_sourced =
        site.unit.shebang.is_none() || site.project.sourcing_sites(site.unit).next().is_some();
    let diff = cx.differing_on(Feature::LastArgumentIsSourcedFile);
    let Some(diff) = diff.filter(|_| is_path && is_sourced) else { return };
    let span = it.part.span;
    let message = diff.contrast(
        span,
        "is the path of the sourced file",
        "is left over from an earlier command",
    );
    let lines = format!("value=\"{}\"\nshow \"$value\"", cx.text(span));
    diff.report(Rule::BashVariable, span, message, "use `${BASH_SOURCE:-$0}`")
        .running(sourcing(&lines));
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use crate::checks::portability::tests::expect;
    let hits = &[
        r#"own=${BASH_SOURCE-}; [ -n "$own" ] || own=$_"#,
        r#"if [ -n "$BASH_VERSION" ]; then own=$BASH_SOURCE; else own=$_; fi"#,
        r#"set -e; cd "$(dirname "${BASH_SOURCE:-$_}")""#,
        r#"here=$(dirname "$_")"#,
    ];
    let misses = &[
        "own=${BASH_SOURCE:-$_}",
        r#"a; if [ -f "${BASH_SOURCE:-$_}" ]; then own=${BASH_SOURCE:-$_}; fi"#,
        r#"own=${BASH_SOURCE-}; [ -z "$KSH_VERSION" ] || own=$_"#,
        r#"mkdir a && cd "$_""#,
    ];
    expect(Rule::BashVariable, "bash under zsh", hits, misses);
    let misses = &[r#"a b; [ "$_" != /bin/ksh ]"#, r#"read _ a; echo "$_""#];
    expect(Rule::BashVariable, "sh under sh", &[r#"mkdir a && cd "$_""#], misses);
}
