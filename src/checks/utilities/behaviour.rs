//! Calls that every target accepts, and on which they act differently.

use super::call::{Call, Fault, quote, statement_of};
use super::output::least_input;
use crate::base::rule::Rule;
use crate::semantic::{Outcome, Site, trace};
use crate::syntax::{RedirectKind, Word};
use crate::targets::utilities::{Behaviour, is_known};

/// How many statements or commands around a call are searched for a witness.
const MOST_NEAR: usize = 40;
/// Apple's xargs builds no longer argument from `-I`.
const LONGEST_REPLACEMENT: usize = 254;

pub fn check<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let fault = match call.name {
        "cp" => trailing_slash(call).or_else(|| copied_link(call)).or_else(|| skipped_copy(call)),
        "readlink" | "realpath" => missing_file(call),
        "xargs" => long_replacement(call).or_else(|| empty_input(call)),
        "mktemp" => temporary_folder(call),
        "tr" => random_bytes(call),
        _ => None,
    };
    fault.map(Fault::silent)
}

fn lacking<'p>(
    call: &Call<'_, 'p>,
    behaviour: Behaviour,
    example: &'static str,
    at: usize,
) -> Option<Fault<'p>> {
    call.lacking(behaviour, Rule::UtilityBehaviour, example, at)
}

/// The commands of a name that come before the call, nearest first.
fn earlier<'p>(call: &Call<'_, 'p>, name: &str) -> impl Iterator<Item = Site<'p>> + use<'p> {
    let node = call.site.node;
    call.site.calls_in_unit(name).rev().filter(move |it| it.node < node).take(MOST_NEAR)
}

fn path(site: Site, word: &Word) -> String {
    trace::spelling(site, word).trim_end_matches('/').to_owned()
}

fn operand_path(call: &Call, at: usize) -> String {
    path(call.arguments[at].site, call.arguments[at].word)
}

/// `cp -R folder/ existing`
fn trailing_slash<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let operands = call.operands();
    let (&(last, destination), sources) = operands.split_last()?;
    let &(at, source) = sources.iter().find(|it| it.1.ends_with('/') && !it.1.ends_with("./"))?;
    call.line.get(&["r", "R", "a"])?;
    let fault = lacking(call, Behaviour::CpIgnoresTrailingSlash, "slash", at)?;
    let is_made = || {
        let wanted = operand_path(call, last);
        earlier(call, "mkdir").any(|it| it.arguments().iter().any(|word| path(it, word) == wanted))
    };
    let name = |path: &'_ str| path.trim_end_matches('/').rsplit('/').next().map(str::to_owned);
    // `cp -R a/ b/a/` names the copy, which does not exist yet.
    let names_copy = name(source) == name(destination) && is_known(&name(source)?);
    let exists = sources.len() > 1 || matches!(destination, "." | "./" | "..") || is_made();
    if !exists && (names_copy || !destination.ends_with('/')) {
        return None;
    }
    let fault =
        fault.after("mkdir from to\ntouch from/file").running("cp -R from/ to\nfind to | sort");
    Some(fault.doubted_if(!exists, "it is a guess that the destination exists").saying(
        format!("cp copies what is in {}, and not the folder itself", quote(source)),
        "leave the slash out to copy the folder, or write `cp -R folder/. new` for what is in it",
    ))
}

/// `cp -r`, of a folder in which the script has made a link.
fn copied_link<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let option = call.line.get(&["r"]).filter(|_| !call.line.has(&["R", "P", "a", "L", "H"]))?;
    let fault = lacking(call, Behaviour::CpKeepsLinks, "links", option.at)?;
    let (_, sources) = call.line.operands.split_last()?;
    let link = earlier(call, "ln").filter(|it| it.flags("").has('s')).find(|ln| {
        let made = ln.arguments().last().map(|it| path(*ln, it)).unwrap_or_default();
        sources.iter().any(|&at| made.starts_with(&format!("{}/", operand_path(call, at))))
    })?;
    let fault = Fault { related: Some((link, "a link is made here")), ..fault };
    let fault = fault.after("mkdir from\ntouch from/file\nln -s file from/link");
    Some(fault.running("cp -r from to\n[ -L to/link ]\noutcome").saying(
        "`cp -r` copies the files that links point to, and not the links",
        "write `cp -RP`",
    ))
}

fn skipped_copy<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let option = call.line.get(&["n"])?;
    let fault = lacking(call, Behaviour::CpSkipsWithSuccess, "status", option.at)?;
    stops_script(call.site).then(|| {
        fault.after("touch file old").running("cp -n file old\noutcome").saying(
            "`cp -n` fails where the file exists, which ends the script under `set -e`",
            "test first, as in `[ -e new ] || cp file new`",
        )
    })
}

fn stops_script(site: Site) -> bool {
    site.has_errexit() && !site.ignores_errexit()
}

/// `readlink -f` of a file that the script has yet to make.
fn missing_file<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let [(at, text)] = call.operands()[..] else { return None };
    let resolves = call.name == "realpath" || call.line.has(&["f"]);
    let (behaviour, sample) = match is_known(text) && !text.contains('/') {
        true => (Behaviour::ResolvesMissingName, "missing"),
        false => (Behaviour::ResolvesMissingFile, "./missing"),
    };
    let fault = lacking(call, behaviour, "missing-file", at).filter(|_| resolves)?;
    let (assignment, name) = call.stored_in()?;
    let wanted = operand_path(call, at);
    let is_result =
        |word: &Word| word.sole_parameter().is_some_and(|it| it.name == name && it.is_plain());
    let uses_it = |site: &Site| site.reads(&name) && !matches!(site.name(), "echo" | "printf");
    let makes_it = |site: &Site| {
        let mut files = site.command().redirects.iter().filter(|it| it.kind == RedirectKind::Write);
        files.any(|it| is_result(&it.target))
            || matches!(site.name(), "mkdir" | "touch") && site.arguments().iter().any(is_result)
    };
    let mut later = assignment.later_in_scope().take(MOST_NEAR);
    let maker = later.find(|it| makes_it(it) || uses_it(it)).filter(makes_it);
    // A folder that a plain `mkdir` has just made is empty.
    let in_new_folder = || {
        let mkdir =
            statement_of(call.site).earlier_siblings().next().filter(|it| it.name() == "mkdir")?;
        let [folder] = mkdir.arguments() else { return None };
        wanted.starts_with(&format!("{}/", path(mkdir, folder))).then_some(mkdir)
    };
    let is_provided = call.site.before().take(MOST_NEAR).flat_map(Site::subtree).any(|it| {
        let targets = it.command().redirects.iter().map(|it| &it.target);
        !it.contains(call.site)
            && it.arguments().iter().chain(targets).any(|word| path(it, word) == wanted)
            && it.name() != "echo"
            && !it.is_test()
    });
    let related = match maker {
        _ if is_provided || text.contains("..") => return None,
        Some(maker) => (maker, "the file is only made here"),
        None => (in_new_folder()?, "its folder is new"),
    };
    let command = if call.name == "realpath" { "realpath" } else { "readlink -f" };
    let fault = Fault { related: Some(related), ..fault };
    Some(fault.running(format!("{command} {sample} >/dev/null\noutcome")).saying(
        format!("{} prints no path for a file that does not exist yet, and fails", call.name),
        "resolve the folder with `(cd folder && pwd -P)`, and add the name",
    ))
}

fn long_replacement<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let (_, mark) =
        call.line.value(&["I"]).filter(|it| !it.1.is_empty() && !call.line.has(&["S"]))?;
    let (at, longest) =
        call.operands().into_iter().filter(|it| it.1.contains(mark)).max_by_key(|it| it.1.len())?;
    let fault = lacking(call, Behaviour::XargsLongReplacement, "long-line", at)?;
    let is_one_line =
        call.stage(-1).is_some_and(|it| it.name() == "echo" && it.arguments().len() == 1);
    let input = least_input(call).filter(|_| is_one_line).unwrap_or(1);
    let length = longest.replace(mark, "").len() + input;
    (length > LONGEST_REPLACEMENT).then(|| {
        fault
            .running(format!("printf '%0{length}d\\n' 0 | xargs -I{{}} echo a{{}}\noutcome"))
            .saying(
                "`xargs -I` builds no argument of more than 254 bytes",
                "take the lines in a loop, with `while read -r line`",
            )
    })
}

/// `find … | xargs rm`
fn empty_input<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let behaviour = Behaviour::XargsSkipsEmptyInput;
    let fault =
        lacking(call, behaviour, "empty-input", 0).filter(|_| call.is_divided_on(behaviour))?;
    if call.line.is_open || call.line.has(&["r", "no-run-if-empty", "I", "i", "replace"]) {
        return None;
    }
    let command: Vec<&str> = call.operands().iter().map(|it| it.1).collect();
    let needs_operand = match command[..] {
        ["rm", ref options @ ..] => {
            options.iter().all(|it| it.starts_with('-') && !it.contains('f'))
        }
        ["kill" | "rmdir" | "basename" | "dirname" | "chmod" | "chown" | "touch", ..] => true,
        ["docker", "rm" | "rmi" | "stop" | "kill", ..] | ["git", "branch", "-d" | "-D"] => true,
        _ => false,
    };
    // These are there to leave some lines out, and may leave none.
    let is_filter = |it: Site| {
        let selects = |word: &Word| {
            matches!(word.plain(), Some("-name" | "-iname" | "-mtime" | "-mmin" | "-empty"))
        };
        matches!(it.name(), "grep" | "pgrep" | "lsof")
            || it.name() == "find" && it.arguments().iter().any(selects)
    };
    let pipeline = call.site.parent().filter(|_| needs_operand && call.stage(1).is_none())?;
    let filter = (1..).map_while(|it| call.stage(-it)).find(|it| is_filter(*it))?;
    let is_checked = pipeline.conditions().any(|it| {
        it.outcome == Outcome::Success && it.site.subtree().any(|it| it.name() == filter.name())
    });
    let is_tested = pipeline.is_status_tested() && !pipeline.shrugs_off_failure();
    ((stops_script(pipeline) || is_tested) && !is_checked).then(|| {
        let message = format!("xargs runs {} even with no input, and then fails", command[0]);
        let fault = fault.saying(message, "write `xargs -r`").running(": | xargs echo ran");
        fault.doubted_if(
            command[0] == "chmod" || command[0] == "chown",
            "it is a guess that the input can be empty",
        )
    })
}

/// `TMPDIR=folder mktemp`
fn temporary_folder<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    call.site.command().simple()?.assignments.iter().find(|it| it.name == "TMPDIR")?;
    let has_folder =
        !call.line.operands.is_empty() || call.line.is_open || call.line.has(&["p", "tmpdir"]);
    let fault =
        lacking(call, Behaviour::MktempPrefersTmpdir, "tmpdir", 0).filter(|_| !has_folder)?;
    // The folder of the user is the system's to name, so no run on another system shows this.
    Some(Fault { working: None, ..fault }.saying(
        "mktemp prefers the user's own temporary folder to `TMPDIR`",
        "write `mktemp \"${TMPDIR:-/tmp}/name.XXXXXX\"`",
    ))
}

/// `tr -dc a-z </dev/urandom`
fn random_bytes<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let is_device = |word: &Word| matches!(word.plain(), Some("/dev/urandom" | "/dev/random"));
    let reads_device = |site: Site| {
        site.arguments().iter().any(is_device)
            || site.command().redirects.iter().any(|it| is_device(&it.target))
    };
    let feeder = call.stage(-1).filter(|it| matches!(it.name(), "cat" | "head"));
    let fault = lacking(call, Behaviour::TrOfAnyBytes, "bytes", 0)?;
    if !reads_device(call.site) && !feeder.is_some_and(reads_device) {
        return None;
    }
    let is_locale = |name: &str| matches!(name, "LC_ALL" | "LC_CTYPE" | "LANG");
    let simple = call.site.command().simple()?;
    let sets_locale = simple.assignments.iter().any(|it| is_locale(it.name))
        || call.site.name() == "env"
        || ["LC_ALL", "LC_CTYPE", "LANG"]
            .iter()
            .any(|it| call.site.all_writes(it).next().is_some());
    // Probes run in the C locale.
    (!sets_locale).then(|| {
        Fault { working: None, ..fault }.saying(
            "tr stops at the first bytes that are not UTF-8, with \"Illegal byte sequence\"",
            "write `LC_ALL=C tr`",
        )
    })
}
