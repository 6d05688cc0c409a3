//! Operands and values that a target's utility rejects, or misses.

use super::call::{Call, Fault, quote};
use super::frame::{command_with, spell};
use crate::base::rule::Rule;
use crate::semantic::Slot;
use crate::syntax::CommandKind;
use crate::targets::Target;
use crate::targets::utilities::{Behaviour, GNU_TAR_OPTIONS, UNKNOWN, UNKNOWN_WORDS};

const TEMPLATE: &str = "write `mktemp \"${TMPDIR:-/tmp}/name.XXXXXX\"`";

pub fn check<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let lacking =
        |behaviour, example, at| call.lacking(behaviour, Rule::UtilityOperand, example, at);
    let has_none = call.line.operands.is_empty() && !call.line.is_open && !call.gets_operands;
    let first = call.line.operands.first().map(|&at| (at, call.words[at]));
    Some(match call.name {
        "head" => return head(call),
        "tar" => return tar_option(call),
        "mktemp" => return template(call),
        "stat" => return stat_format(call),
        "base64" => lacking(Behaviour::Base64FileOperand, "file", first?.0)?
            .saying("base64 takes no file as an operand, and fails", "write `base64 <file`"),
        "paste" if has_none => lacking(Behaviour::PasteWithoutOperand, "standard-input", 0)?
            .saying(
                "paste needs an operand, and fails without one",
                "name standard input, as in `paste -s -`",
            ),
        "md5sum" | "sha1sum" | "sha256sum" | "sha512sum" if has_none => {
            let option = call.line.get(&["c", "check"])?;
            let fault = lacking(Behaviour::ChecksumsWithoutOperand, "standard-input", option.at)?;
            let code = format!("{} file | {}\noutcome", call.name, command_with(call, &[]));
            let message =
                format!("{} checks no list from standard input unless it is named", call.name);
            fault.saying(message, "write `-c -`").after("echo one >file").running(code)
        }
        "sleep" if first?.1.ends_with(['s', 'm', 'h', 'd']) => {
            lacking(Behaviour::SleepUnits, "count", first?.0)?
                .saying(
                    format!("sleep does not know the unit in {}", quote(first?.1)),
                    "count in seconds",
                )
                .running("sleep 0s\noutcome")
        }
        "expr" if call.words.len() > 2 => {
            let advice = match call.words[1] {
                "length" => "write `${#name}`",
                "match" => "write `expr \"$name\" : pattern`",
                "substr" | "index" => "cut the text with `cut -c`, or with `${name%%pattern}`",
                _ => return None,
            };
            lacking(Behaviour::ExprKeywords, "expr", 1)?
                .saying(format!("expr has no `{}`, and fails", call.words[1]), advice)
                .running(format!("{}\noutcome", command_with(call, &[])))
        }
        "install" if !call.read_on(Target::Linux).has(&["d"]) => {
            let option = call.line.get(&["D"])?;
            call.lacking(Behaviour::InstallMakesFolders, Rule::UtilityOption, "meaning", option.at)?
                .saying(
                    "install takes what follows `-D` for a root folder, and makes no folders",
                    "make the folder first, with `mkdir -p`",
                )
        }
        _ => return None,
    })
}

fn tar_option<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let names = call.words.iter().map(|it| it.split_once('=').map_or(*it, |it| it.0));
    let (at, name) = names.enumerate().find(|it| GNU_TAR_OPTIONS.contains(&it.1))?;
    let fault = call.lacking(Behaviour::TarGnuOptions, Rule::UtilityOption, "gnu-option", at)?;
    // A probe would need the archive.
    Some(
        Fault { working: None, ..fault }
            .saying(format!("tar has no option `{name}`, and fails"), super::options::DO_WITHOUT),
    )
}

fn head<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let (at, count) = call.line.value(&["n", "c", "lines", "bytes"])?;
    let (behaviour, advice) = match count {
        "0" => (Behaviour::HeadOfNothing, "leave the command out"),
        _ if count.starts_with('-') && call.line.has(&["n", "lines"]) => {
            (Behaviour::HeadAllButLast, "write `sed '$d'` for each line to drop")
        }
        _ if count.starts_with('-') => {
            (Behaviour::HeadAllButLast, "write `${name%?}` for each character to drop")
        }
        _ if count.ends_with(char::is_alphabetic) => (Behaviour::HeadSizeUnits, "count in bytes"),
        _ => return None,
    };
    let fault = call.lacking(behaviour, Rule::UtilityOperand, "count", at)?;
    Some(fault.saying(format!("head rejects the count {}", quote(count)), advice))
}

fn template<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let (at, template) = call.operands().pop().filter(|it| it.1 != UNKNOWN_WORDS)?;
    let name = template.rsplit('/').next()?;
    let (stem, suffix) = name.rsplit_once("XXX").map_or((None, name), |it| (Some(it.0), it.1));
    let code = quote(name);
    let (behaviour, message) = match stem {
        None if name.contains(UNKNOWN) && !is_plain_name(call, at) => return None,
        None => {
            (Behaviour::MktempPrefix, format!("mktemp rejects {code}, which has no row of `X`"))
        }
        Some(_) if suffix.chars().all(|c| c == UNKNOWN) && !suffix.is_empty() => return None,
        Some(_) if !suffix.is_empty() && call.target == Target::Alpine => {
            (Behaviour::MktempSuffix, format!("mktemp rejects {code}, which does not end in `X`"))
        }
        Some(_) if !suffix.is_empty() => (
            Behaviour::MktempSuffix,
            format!(
                "mktemp fills in only the `X` at the end, so it makes {code} itself, and \
                 fails while that exists"
            ),
        ),
        Some(stem) if stem.ends_with("XXX") || stem.trim_end_matches('X').ends_with(UNKNOWN) => {
            return None;
        }
        Some(_) => (
            Behaviour::MktempShortTemplate,
            format!("mktemp rejects {code}, which has fewer than six `X`"),
        ),
    };
    let fault = call.lacking(behaviour, Rule::UtilityOperand, "template", at)?;
    let command = command_with(call, &[(at, &spell(name))]);
    let code = format!(
        "made=$(TMPDIR=. {command})\noutcome\n\
         case $made in *XXX.*.*) ;; *XXX*) echo 'the X remain' ;; esac\nrm -rf \"$made\""
    );
    let is_loud = behaviour != Behaviour::MktempSuffix || call.target == Target::Alpine;
    Some(Fault { is_loud, ..fault }.saying(message, TEMPLATE).running(code))
}

/// Whether the unknown parts of a template are only the script's name or its process id.
fn is_plain_name(call: &Call, at: usize) -> bool {
    let argument = &call.arguments[at];
    argument.word.flat_parts().all(|(part, _)| match part.parameter() {
        Some(parameter) => matches!(parameter.name, "$" | "0"),
        None => part.text().is_some() || argument.site.mentions("0"),
    })
}

/// `stat -f %z file`
fn stat_format<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let option = call.line.get(&["f"]).filter(|_| !call.line.has(&["c", "format", "printf"]))?;
    let (_, format) = call.read_on(Target::Macos).value(&["f"]).filter(|it| it.1.contains('%'))?;
    let fault =
        call.lacking(Behaviour::StatFormatAfterF, Rule::UtilityOption, "meaning", option.at)?;
    let message = format!(
        "`stat -f` takes {} for a file, and prints lines about the file system before it fails",
        quote(format)
    );
    // What it has printed stays in front of what a fallback prints.
    let is_in_chain = matches!(call.site.slot(), Slot::Operand(_))
        && call.site.parent().is_some_and(|it| matches!(it.kind(), CommandKind::AndOr { .. }));
    let is_discarded = call.site.command().redirects.iter().any(|it| it.diverts(1));

    Some(
        Fault { is_loud: !is_in_chain || is_discarded, ..fault }
            .saying(message, super::options::GNU_STAT_FIRST),
    )
}
