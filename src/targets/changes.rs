//! What changed between the versions of a shell, and the code that may notice.
//!
//! It tells whether a run on an installed version says anything about the modelled one. The rows
//! come from the shells' release notes, and from running the corpus on several versions. They
//! match text and no tree, so that they also see strings for `eval` and code that was not parsed.
//! A match too many only keeps a run from deciding.

use std::sync::LazyLock;

use regex::Regex;

use super::Feature::{self, *};
use super::Program::{self, Bash, Dash, Zsh};
use super::Shell;
use super::releases::Version;

/// What a run does with its script.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Run,
    Parse,
}

/// A shell of this machine, as it describes itself.
#[derive(Clone, Copy)]
pub struct Installed<'a> {
    pub version: Option<Version>,
    /// The features whose examples do not give what the table says of the modelled shell.
    pub unexpected: &'a [Feature],
}

/// Why an installed shell may do something else with a script than the modelled one.
#[derive(Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// The table does not list the changes that lie between the two.
    Version,
    /// It has or lacks a feature against the table, and no row says which code notices that.
    Feature(Feature),
    /// The script may use what the text names.
    Change(&'static str),
}

struct Change {
    program: Program,
    /// The first version with the new behaviour. Without one, any two versions may differ.
    since: Option<Version>,
    /// A build may have these in any version: distributions patch them in, and leave them out.
    features: &'static [Feature],
    changes_syntax: bool,
    what: &'static str,
    code: &'static str,
}

const fn row(program: Program, since: Version, what: &'static str, code: &'static str) -> Change {
    Change { since: Some(since), ..any_version(program, what, code) }
}

const fn any_version(program: Program, what: &'static str, code: &'static str) -> Change {
    Change { program, since: None, features: &[], changes_syntax: false, what, code }
}

/// For what no version brings, but a way to build the shell.
const fn by_build(
    program: Program,
    features: &'static [Feature],
    what: &'static str,
    code: &'static str,
) -> Change {
    row(program, [0; 3], what, code).of(features)
}

impl Change {
    const fn of(self, features: &'static [Feature]) -> Change {
        Change { features, ..self }
    }

    const fn in_syntax(self) -> Change {
        Change { changes_syntax: true, ..self }
    }
}

#[rustfmt::skip]
const CHANGES: &[Change] = &[
    any_version(Bash, "its version", r"BASH_VERS|BASH_COMPAT"),
    any_version(Bash, "listings", r"BASHOPTS|\b(help|compgen|enable|ulimit|bind) |shopt( -\w+)? *($|[|;)>])|set [-+]o *($|[|;)>])"),
    any_version(Bash, "the wording of errors", r"2>&1|\|&"),
    by_build(Bash, &[EchoEscapes], "escapes in `echo`", r"\\"),
    row(Bash, [4, 0, 0], "the syntax of bash 4", r";&|\|&|&>>|\bcoproc\b|=~").in_syntax(),
    row(Bash, [4, 1, 0], "`{name}>file`", r"\{\w+\}[<>]").in_syntax(),
    row(Bash, [4, 3, 0], "`-v` and `-R` in tests", r"\[\[.* -[vR] ").in_syntax(),
    row(Bash, [5, 0, 0], "the variables of bash 5.0", r"EPOCH|BASH_ARG[VC]|\$\{?_\b"),
    row(Bash, [5, 0, 0], "the options of bash 5.0", r"localvar_|assoc_expand_once|\bwait -"),
    row(Bash, [5, 0, 0], "`break` in a subshell", r"(\([^)]*|[^|]\|[^|\n]+)\b(break|continue)\b"),
    row(Bash, [5, 0, 0], "an assignment before a declaration", r"=[^\s;]* +(export|readonly|declare|typeset)\b"),
    row(Bash, [5, 0, 0], "name references", r"(declare|typeset|local) -\w*n"),
    row(Bash, [5, 1, 0], "the variables of bash 5.1", r"SRANDOM|BASH_REMATCH=|(unset|local) BASH_REMATCH"),
    row(Bash, [5, 1, 0], "the options of bash 5.1", r#"(declare|typeset|local) -\w*I|local -p|-v ["']?\d|hash -l|posix|POSIXLY"#),
    row(Bash, [5, 1, 0], "keys and values in one list", r"-\w*A\b(?s:.*)=\(\s*[^\s\[)]"),
    row(Bash, [5, 2, 0], "`${name@operator}`", r"\$\{[^}]*@\w"),
    row(Bash, [5, 2, 0], "`&` in a replacement", r"\$\{[^}/]*//?[^}]*/[^}]*[&$`\\]").of(&[AmpersandIsMatch]),
    row(Bash, [5, 2, 0], "globs that begin with a dot", r#"(^|[\s/=("'])\.[*?\[@+!]"#).of(&[SkipsDotEntries]),
    row(Bash, [5, 2, 0], "subscripts that are expanded twice", r"unset [^;\n]*\[|-v \S*\[[@*$]|(\(\(|\blet ).*\[[^\]]*\$"),
    row(Bash, [5, 2, 0], "quotes in arithmetic", r#"\(\([^)\n]*["']"#),
    row(Bash, [5, 2, 0], "the options of bash 5.2", r"%[-\d.]*Q|varredir_close|globskipdots|patsub_replacement|-\w*[lui]\b(?s:.*)\$\{\w+:?="),
    row(Bash, [5, 2, 0], "how `$(…)` is parsed", r"\$\([^)]*(<<|\bcase\b|\s#|[?*+@!]\()").in_syntax(),
    row(Bash, [5, 3, 0], "`${ command; }`", r"\$\{[\s|]").of(&[CurrentShellSubstitution]).in_syntax(),
    row(Bash, [5, 3, 0], "the variables of bash 5.3", r#"GLOBSORT|BASH_MONOSECONDS|BASH_TRAPSIG|\bPATH=($|[\s;]|""|'')"#),
    row(Bash, [5, 3, 0], "the options of bash 5.3", r"array_expand_once|bash_source_fullpath|read .*-\w*E|trap -P|(source|\.) -p|type -\w*a|umask [ugoa=+]|%#[qQ]|%l[sc]|%[SC]"),
    row(Bash, [5, 3, 0], "`command` before a declaration", r"command (declare|typeset|local|export|readonly)"),
    row(Bash, [5, 3, 0], "parentheses in `test`", r#"(\[|test) .*(\\\(|'\('|"\(")"#),

    any_version(Zsh, "its version", r"ZSH_VERSION|ZSH_PATCHLEVEL|is-at-least"),
    any_version(Zsh, "modules", r"zmodload|autoload|=~|-regex-match|-pcre-match").of(&[MatchVariables, MathFunctions, ModuleConditions, Modules, TestRegex]),
    row(Zsh, [5, 9, 0], "quotes in arithmetic", r#"(\(\(|\$\[)[^)\n]*""#),
    row(Zsh, [5, 9, 0], "slices of a joined list", r"(\[\*\]|\{\*):[^-+=?]"),
    row(Zsh, [5, 9, 0], "`unset` of an element", r"unset [^;\n]*\["),
    row(Zsh, [5, 9, 0], "the flags of zsh 5.9", r"function -|\$\{\([^)]*[-*]").in_syntax(),
    row(Zsh, [5, 9, 0], "the options of zsh 5.9", r"emulate|zstyle|zformat|(?i:posix_?(builtins|traps)|short_?repeat|clobber_?empty|case_?paths|typeset_?to_?unset)"),

    by_build(Dash, &[LineNumbers], "`$LINENO`", r"LINENO"),
    // dash leaves numbers to the C library, and glibc 2.38 reads binary ones.
    by_build(Dash, &[BinaryLiterals], "binary numbers", r"0[bB][01]"),
    by_build(Dash, &[CaretNegation], "`[^…]`", r"\[\^"),
    row(Dash, [0, 5, 12], "the status of `! return`, and of a missing file for `.`", r"! +(return|break|continue)|(^|[\s;(])\. ").of(&[MissingSourceIsFatal]),
    row(Dash, [0, 5, 12], "`set -e` and a failed redirection", r"set \+\w*e|set -\w*e(?s:.*)([})]|done|fi|esac) *\d?[<>]"),
    row(Dash, [0, 5, 13], "`pipefail`", r"pipefail|set [-+]\w*o *($|[|;)>$\x22])").of(&[Pipefail]),
    row(Dash, [0, 5, 13], "`$'…'`", r"\$'").of(&[DollarQuotes]).in_syntax(),
    row(Dash, [0, 5, 13], "characters outside ASCII", r"[^\x00-\x7f]|\\0?[23][0-7]{2}").of(&[CountsCharacters]),
    row(Dash, [0, 5, 13], "escapes in `printf` and `echo`", r"\\[xuUeE]").of(&[PrintfHexEscapes]),
    row(Dash, [0, 5, 13], "`-nt` and `-ot`", r"-[no]t\b").of(&[NewerThanMissing]),
    row(Dash, [0, 5, 13], "jobs and traps in a subshell", r"\bjobs\b|(\(|`|^|; *)trap *($|[)`|])").of(&[JobsInSubstitution]),
    row(Dash, [0, 5, 13], "the builtins of dash 0.5.13", r"\b(type -|getopts|alias|hash|ulimit|set -\w*m)").of(&[TypeWord]),
];

impl Program {
    /// The oldest and the newest series between which the changes are listed.
    fn listed_versions(self, usage: Use) -> [Version; 2] {
        match (self, usage) {
            (Bash, Use::Run) => [[4, 4, 0], [5, 3, 0]],
            (Bash, Use::Parse) => [[3, 2, 0], [5, 3, 0]],
            (Zsh, _) => [[5, 8, 0], [5, 9, 0]],
            (Dash, _) => [[0, 5, 11], [0, 5, 13]],
            (Program::Ash, _) => [[1, 37, 0]; 2],
            (Program::AppleSh, _) => [[3, 2, 0]; 2],
        }
    }
}

impl Shell {
    /// The features that an installed shell is asked for: all, unless it tells its version.
    pub fn features_to_ask(self) -> Vec<Feature> {
        let program = self.program();
        let may_vary = |feature: &Feature| {
            program.version_variable().is_none()
                || CHANGES.iter().any(|it| it.program == program && it.features.contains(feature))
        };
        Feature::all().filter(|it| it.replays_in_subshell()).filter(may_vary).collect()
    }

    /// Why the installed shell may not do with this script what this one does.
    pub fn mismatch(self, installed: Installed, script: &str, usage: Use) -> Option<Mismatch> {
        // Asking whether the version is set, and discarding errors, is the same in all versions.
        static NEUTRAL: LazyLock<Regex> = LazyLock::new(|| {
            regex(r#"-[nz] "?\$\{?(BASH|ZSH)_VERSION(:?-)?\}?"?|>\s*/dev/null 2>&1|^\s*#.*"#)
        });
        static CODE: LazyLock<Vec<LazyLock<Regex, Compile>>> = LazyLock::new(|| {
            CHANGES.iter().map(|it| LazyLock::new(Box::new(|| regex(it.code)) as Compile)).collect()
        });
        let program = self.program();
        let [oldest, newest] = program.listed_versions(usage);
        let found = installed.version.map(|it| program.series(it));
        let Some(found) = found.filter(|it| (oldest..=newest).contains(it)) else {
            return Some(Mismatch::Version);
        };
        let own = || CHANGES.iter().zip(&*CODE).filter(|(change, _)| change.program == program);
        let is_listed = |feature: &&Feature| own().any(|(it, _)| it.features.contains(feature));
        if let Some(feature) = installed.unexpected.iter().find(|it| !is_listed(it))
            && usage == Use::Run
        {
            return Some(Mismatch::Feature(*feature));
        }
        let modelled = program.series(self.version());
        let lies_between = |change: &Change| {
            change.since.map_or(found != modelled, |it| (found < it) != (modelled < it))
                || change.features.iter().any(|it| installed.unexpected.contains(it))
        };
        let mut changes =
            own().filter(|(it, _)| lies_between(it) && (usage == Use::Run || it.changes_syntax));
        let noticed = changes.find(|(_, code)| code.is_match(&NEUTRAL.replace_all(script, "")));
        noticed.map(|(change, _)| Mismatch::Change(change.what))
    }
}

type Compile = Box<dyn FnOnce() -> Regex + Send>;

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?m){pattern}")).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mismatch(program: Program, version: Version, script: &str) -> Option<Mismatch> {
        let installed = Installed { version: Some(version), unexpected: &[] };
        program.dialect().usual_shell().mismatch(installed, script, Use::Run)
    }

    #[test]
    fn each_row_notices_the_examples_of_its_features() {
        for change in CHANGES {
            let code = regex(change.code);
            for feature in change.features {
                assert!(code.is_match(feature.example()), "{feature:?} in {}", change.what);
            }
        }
    }

    #[test]
    fn only_a_change_between_the_two_versions_counts() {
        let script = "x=a; echo \"${x/a/&}\"";
        let change = Some(Mismatch::Change("`&` in a replacement"));
        assert_eq!(mismatch(Bash, [5, 1, 16], script), change);
        assert_eq!(mismatch(Bash, [5, 2, 37], script), None);
        assert_eq!(mismatch(Bash, [5, 3, 0], script), None);
        assert_eq!(mismatch(Bash, [4, 4, 18], "[ -n \"${BASH_VERSION-}\" ]; echo ${x/a/b}"), None);
    }

    #[test]
    fn a_version_whose_changes_are_not_listed_stands_for_nothing() {
        for (program, version) in [(Bash, [3, 2, 57]), (Bash, [5, 4, 0]), (Zsh, [5, 10, 0])] {
            assert_eq!(mismatch(program, version, ":"), Some(Mismatch::Version));
        }
    }
}
