//! Options that a target's utility rejects, or takes for something else.

use super::call::{Call, Fault, USERLANDS, quote};
use crate::base::rule::Rule;
use crate::targets::utilities::{CommandLine, Refusal, Takes, UNKNOWN, UNKNOWN_WORDS};
use crate::targets::{Target, Userland};

pub const DO_WITHOUT: &str = "do without the option, or choose the command by `uname`";

pub const GNU_STAT_FIRST: &str =
    "try GNU's form first, as in `stat -c %s file 2>/dev/null || stat -f %z file`";

pub fn check<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    match call.line.refusal {
        Some(refusal) => refused(call, refusal),
        None => after_operand(call),
    }
}

fn dashed(name: &str) -> String {
    format!("{}{name}", if name.chars().count() > 1 { "--" } else { "-" })
}

fn refused<'p>(call: &Call<'_, 'p>, refusal: Refusal) -> Option<Fault<'p>> {
    let (at, option) = refusal.place();
    let gets_further = |line: &CommandLine| {
        line.options.iter().any(|it| it.at == at) && line.refusal.is_none_or(|it| it.place().0 > at)
    };
    let lines = USERLANDS.map(|it| (it, call.read_on(it)));
    let accepting = || lines.iter().filter(|it| gets_further(&it.1));
    let (working, meant) = accepting().find(|it| it.1.refusal.is_none()).or(accepting().next())?;
    let in_word = || meant.options.iter().filter(|it| it.at == at).map(|it| it.name);
    // In `stat -f%z`, what is refused is the value of another option.
    let is_value = !in_word().any(|it| it.starts_with(option));
    let full = in_word().find(|it| it.starts_with(option)).or(in_word().next_back())?;
    let name = call.name;
    // These are how a script asks which utility it has.
    if matches!((name, full), (_, "help" | "version") | ("getopt", "T" | "test")) {
        return None;
    }
    let code = quote(&dashed(option));
    let message = match refusal {
        Refusal::NoValue(..) if call.gets_operands || call.line.is_open => return None,
        Refusal::NoValue(..) => format!("{name} wants a value after {code}, and fails without one"),
        Refusal::Letter(..) if is_value => format!(
            "{name} takes no value after `-{full}`, so it rejects {}",
            quote(call.words[at])
        ),
        Refusal::Letter(..) | Refusal::Long(..) if name == "getopt" => {
            format!("getopt has no options of its own, and takes {code} for the list of letters")
        }
        Refusal::Letter(..) | Refusal::Long(..) => {
            format!("{name} has no option {code}, and fails")
        }
    };
    let example = match (working.userland(), call.target.userland()) {
        _ if name == "getopt" => "getopt",
        (Userland::Apple, _) => "macos-option",
        (_, Userland::Busybox) => "long-option",
        _ => "gnu-option",
    };
    let working = Some(*working).filter(|_| meant.refusal.is_none());
    let fault = Fault::new(Rule::UtilityOption, example, at, working);
    Some(Fault { is_loud: name != "getopt", ..fault }.saying(message, advice(call, full)))
}

fn after_operand<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let utility =
        call.utility.filter(|it| !it.permutes(call.target) && it.permutes(Target::Linux))?;
    let first = *call.line.operands.first().unwrap_or(&call.words.len());
    let is_open = call.words.contains(&UNKNOWN_WORDS);
    if !is_open && !call.words[first..].iter().any(|it| it.starts_with('-')) {
        return None;
    }
    let meant = call.read_on(Target::Linux);
    let takes_files =
        matches!(utility.name, "chmod" | "chown" | "cp" | "ln" | "mkdir" | "mv" | "rm" | "touch");
    // With no other operand in sight, the unknown words are its files.
    let spread = call.words.iter().position(|it| *it == UNKNOWN_WORDS);
    let first = spread.filter(|_| takes_files && meant.operands.is_empty()).unwrap_or(first);
    let is_last = |at| !call.words[at..].contains(&UNKNOWN_WORDS) && !call.gets_operands;
    let option = meant.options.iter().find(|it| it.at > first && it.name != "#");
    let is_end = |at: &usize| call.words[*at] == "--" && !meant.operands.contains(at);
    let end = || Some(((first + 1..call.words.len()).find(is_end)?, "-"));
    let (at, letter) = option.map(|it| (it.at, it.name)).or_else(end)?;
    let is_followed = meant.operands.iter().any(|it| *it > at) || !is_last(at);
    // An unknown word may itself be an option, and then the operands come later.
    let may_be_option = call.words[first].starts_with(UNKNOWN)
        && (is_followed || call.stage(-1).is_some())
        && call.words[first].chars().all(|c| c == UNKNOWN || c == '*');
    // `chmod u+r -w` has two modes, and GNU's sed takes the suffix after `-i` for an operand.
    let is_mode = utility.name == "chmod" && !matches!(letter, "-" | "R" | "v" | "f" | "recursive");
    if may_be_option || is_mode || meant.refusal.is_some() {
        return None;
    }
    let (name, code) = (call.name, quote(call.words[at]));
    Some(Fault::new(Rule::UtilityOption, "order", at, Some(Target::Linux)).saying(
        format!(
            "{name} looks for no options after its first operand, and takes {code} for another"
        ),
        "put the options first",
    ))
}

#[rustfmt::skip]
fn advice(call: &Call, option: &str) -> String {
    let name = call.utility.map_or(call.name, |it| it.name);
    let own = match (name, option) {
        ("base64", "D" | "decode") => "write `base64 -d`",
        ("base64", "w" | "wrap" | "b" | "break") => r"write `base64 | tr -d '\n'`",
        ("base64", "o" | "input" | "output") => "write `base64 <file >new`",
        ("cat", "A" | "show-all") => "write `cat -vet`",
        ("cp", "T" | "no-target-directory") => "write `cp -R folder/. new`",
        ("cp" | "mv" | "ln" | "install", "t" | "target-directory") => "name the folder last",
        ("cp" | "mv", "u" | "update") => "compare the files first, with `[ file -nt new ]`",
        ("cp", "d") => "write `cp -P`",
        ("cp", "preserve") => "write `cp -p`",
        ("cut", "complement") => "list the fields to keep, as in `cut -f 1,3-`",
        ("date", "d" | "date" | "v" | "j" | "f") => {
            "count in seconds, and print them with `date -d \"@$n\" 2>/dev/null || date -r \"$n\"`"
        }
        ("date", "iso-8601" | "rfc-3339") => "spell the format, as in `date +%Y-%m-%dT%H:%M:%S%z`",
        ("du", "b" | "bytes" | "apparent-size") => "write `du -k`, or `wc -c <file` for one file",
        ("getopt", _) => "read the options with `getopts`, or with a `case` in a loop",
        ("grep", "P" | "perl-regexp") => {
            "write the pattern for `grep -E`, or pick the text out with `sed -n`"
        }
        ("grep", "include" | "exclude" | "exclude-dir") => {
            "let find pick the files, as in `find . -name '*.c' -exec grep text {} +`"
        }
        ("grep", "Z" | "null") => super::grep::LET_FIND_ACT,
        ("ln", "T" | "h" | "no-target-directory") => "write `ln -sfn`",
        ("ln", "r" | "relative") => "spell the relative path",
        ("mktemp", "suffix") => "make a folder with `mktemp -d`, and name the file in it",
        ("mktemp", _) => "write `mktemp \"${TMPDIR:-/tmp}/name.XXXXXX\"`",
        ("readlink" | "realpath", "e" | "canonicalize" | "canonicalize-existing") => {
            "write `readlink -f`"
        }
        ("readlink" | "realpath", _) => {
            "resolve the folder with `(cd folder && pwd -P)`, and add or strip the rest as text"
        }
        ("sed", "in-place") => super::sed::IN_PLACE,
        ("sed", "z" | "null-data") => "join the lines with tr or awk",
        ("stat", _) => GNU_STAT_FIRST,
        ("tail", "r") => r"write `sed -n '1!G;h;$p'`",
        ("xargs", "d" | "delimiter") => r"write `tr '\n' '\0' | xargs -0`",
        ("xargs", "i" | "replace" | "J") => "write `xargs -I{}`",
        ("xargs", "a" | "arg-file") => "write `xargs <file`",
        _ => "",
    };
    match short_form(call, option) {
        _ if !own.is_empty() => own.to_owned(),
        Some(letter) => format!("write `{} -{letter}`", call.name),
        None => DO_WITHOUT.to_owned(),
    }
}

/// For each utility, long options and the letters that mean the same in every userland.
pub const SHORT_FORMS: &[(&str, &str)] = &[
    ("basename", "multiple:a suffix:s"),
    ("cat", "number:n number-nonblank:b squeeze-blank:s show-nonprinting:v"),
    ("chmod", "recursive:R verbose:v"),
    ("chown", "no-dereference:h recursive:R verbose:v"),
    ("cp", "archive:a dereference:L force:f link:l no-clobber:n no-dereference:P recursive:R"),
    ("cp", "verbose:v"),
    ("cut", "bytes:b characters:c delimiter:d fields:f only-delimited:s"),
    ("date", "reference:r rfc-email:R universal:u utc:u"),
    ("du", "human-readable:h max-depth:d summarize:s total:c"),
    ("env", "ignore-environment:i null:0 unset:u"),
    ("grep", "after-context:A before-context:B context:C count:c extended-regexp:E file:f"),
    ("grep", "files-with-matches:l files-without-match:L fixed-strings:F ignore-case:i"),
    ("grep", "invert-match:v line-number:n line-regexp:x max-count:m no-filename:h no-messages:s"),
    ("grep", "only-matching:o quiet:q recursive:r regexp:e silent:q text:a with-filename:H"),
    ("grep", "word-regexp:w"),
    ("head", "bytes:c lines:n"),
    ("install", "directory:d group:g mode:m owner:o"),
    ("ln", "force:f no-dereference:n symbolic:s verbose:v"),
    ("ls", "all:a almost-all:A directory:d recursive:R reverse:r"),
    ("mkdir", "mode:m parents:p verbose:v"),
    ("mv", "force:f no-clobber:n verbose:v"),
    ("paste", "delimiters:d serial:s"),
    ("rm", "force:f recursive:r verbose:v"),
    ("rmdir", "parents:p"),
    ("sed", "expression:e file:f quiet:n regexp-extended:E silent:n"),
    ("seq", "equal-width:w separator:s"),
    ("sha256sum", "check:c"),
    ("sort", "field-separator:t ignore-case:f key:k numeric-sort:n output:o reverse:r stable:s"),
    ("sort", "unique:u version-sort:V zero-terminated:z"),
    ("tail", "bytes:c follow:f lines:n"),
    ("tee", "append:a"),
    ("touch", "no-create:c reference:r"),
    ("tr", "complement:c delete:d squeeze-repeats:s"),
    ("uname", "all:a kernel-name:s kernel-release:r machine:m nodename:n"),
    ("uniq", "count:c ignore-case:i repeated:d unique:u"),
    ("wc", "bytes:c chars:m lines:l words:w"),
    ("xargs", "max-args:n max-procs:P no-run-if-empty:r null:0 verbose:t"),
];

/// The letter for a long option, if all the unit's targets have it.
fn short_form(call: &Call, option: &str) -> Option<char> {
    let utility = call.utility?;
    let pairs = SHORT_FORMS.iter().filter(|it| it.0 == utility.name).flat_map(|it| it.1.split(' '));
    let letter =
        { pairs }.find_map(|it| it.strip_prefix(option)?.strip_prefix(':'))?.chars().next()?;
    let takes = |target| utility.letter(target, letter).filter(|it| *it != Takes::Attached);
    call.site.unit.targets().iter().all(|it| takes(it).is_some()).then_some(letter)
}
