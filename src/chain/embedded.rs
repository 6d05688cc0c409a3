//! Text that a script hands to a shell: `-c` strings, here-documents, `eval`, traps and panes.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::claims::LOGIN_DIALECTS;
use super::emitted::{self, Audience, Reader};
use super::{guesses, path_word};
use crate::base::source::Location;
use crate::base::source_map::SourceMap;
use crate::discover::Shebang;
use crate::semantic::commands::launch::{Input, Invocation, program_name};
use crate::semantic::commands::tmux::TmuxCall;
use crate::semantic::{
    EdgeKind, EmbeddedAs, Embedding, Origin, Piece, PieceKind, Project, Site, Slot, Unit, Value,
};
use crate::syntax::{self, Parameter, PartKind, Redirect, RedirectKind, Word, is_name_byte};
use crate::targets::{self, Dialect, Shells};

/// Of the values that one string can have, how many are parsed.
const MOST_READINGS: usize = 6;
/// How far past the writing of a file a command that runs it is looked for.
const MOST_LATER_COMMANDS: usize = 200;

/// Text for a shell, in each of the forms that it can have.
struct Handover {
    form: EmbeddedAs,
    kind: EdgeKind,
    values: Vec<Value>,
}

pub fn units(project: &Project, unit: &Unit, what_if: Shells) -> Vec<(Reader, Unit)> {
    let mut units = Vec::new();
    let (written, audience) = (written_files(project, unit), Audience::new(what_if));
    let mut tmux_lookalikes = project.tmux_lookalikes(unit).peekable();
    for site in project.sites(unit).filter(|site| !site.words().is_empty()) {
        let may_be_tmux = tmux_lookalikes.next_if_eq(&site).is_some();
        let at_once = handovers(site, &written, may_be_tmux).into_iter().map(|it| (it, false));
        for (Handover { form, kind, values }, is_guessed) in
            at_once.chain(for_later(site, &written, &audience))
        {
            let mut covered = FxHashSet::default();
            let adds_text = |value: &Value| {
                let texts =
                    value.pieces.iter().filter(|it| it.is_text() && !it.text.trim().is_empty());
                texts.fold(false, |any, piece| covered.insert(piece.origin) | any)
            };
            let is_readable =
                |it: &Value| site.name() != "eval" || it.pieces.iter().all(Piece::is_known);
            let is_one_of_several = values.len() > 1;
            let readings =
                values.into_iter().filter(is_readable).filter(adds_text).take(MOST_READINGS);
            for mut text in readings.filter_map(|value| parse(site, form, kind, value)) {
                guesses::mark(site, &mut text, is_one_of_several);
                units.push((Reader { kind, is_guessed }, text));
            }
        }
    }
    units
}

fn handovers(site: Site, written: &Writers, may_be_tmux: bool) -> Vec<Handover> {
    let in_process = |form, values| vec![Handover { form, kind: EdgeKind::Source, values }];
    match (site.name(), site.arguments()) {
        ("eval", words) => {
            let has_dashes = words.first().is_some_and(|word| word.plain() == Some("--"));
            let words = &words[usize::from(has_dashes)..];
            if guesses::starts_out_of_sight(site, words) {
                return Vec::new();
            }
            return in_process(EmbeddedAs::Eval, site.values_spaced(words));
        }
        ("trap", _) => {
            return match site.flags("").operands {
                [handler, _, ..] if handler.constant().as_deref() != Some("-") => {
                    in_process(EmbeddedAs::Trap, site.values(handler))
                }
                _ => Vec::new(),
            };
        }
        ("emulate", [.., flag, text]) if flag.plain() == Some("-c") => {
            return in_process(EmbeddedAs::Eval, site.values(text));
        }
        ("." | "exec" | "command", _) => {}
        (name, _) if targets::is_common_builtin(name) => return Vec::new(),
        _ => {}
    }
    if !written.is_empty()
        && let Some((kind, word)) = path_word(site)
        && let Some(writers) = written.get(&file_key(site, word))
        && let Some(&writer) = writers.iter().rfind(|it| it.node < site.node)
    {
        return vec![Handover { form: EmbeddedAs::WrittenFile, kind, values: printed(writer) }];
    }
    if let Some(handover) = to_shell(site, site.launched()) {
        return vec![handover];
    }
    let calls = if may_be_tmux { site.tmux_calls() } else { Vec::new() };
    calls.iter().filter_map(|call| to_pane(site, call)).collect()
}

/// Text that the script prints and does not run itself, and whether its reader is a guess.
fn for_later(site: Site, written: &Writers, audience: &Audience) -> Option<(Handover, bool)> {
    if !matches!(site.name(), "cat" | "echo" | "printf") && emitted::tee_arguments(site).is_none() {
        return None;
    }
    let Reader { kind, is_guessed } = emitted::reader(site, || printed(site), audience)?;
    // How the script itself runs the file outranks what its name or shebang says.
    let key = emitted::output_file(site).map(|(at, file)| file_key(at, file));
    let runs_it = |it: Site| path_word(it).is_some_and(|(_, word)| Some(file_key(it, word)) == key);
    let is_run = key.as_ref().is_some_and(|it| written.contains_key(it))
        && site.later_in_scope().take(MOST_LATER_COMMANDS).any(runs_it);
    (!is_run)
        .then(|| (Handover { form: EmbeddedAs::Emitted, kind, values: printed(site) }, is_guessed))
}

fn to_shell(site: Site, words: &[Word]) -> Option<Handover> {
    let of_find = if words.first()?.plain() == Some("find") { words } else { &[] };
    let exec = of_find.iter().position(|it| matches!(it.plain(), Some("-exec" | "-execdir")));
    let invocation = Invocation::of(&words[exec.map_or(0, |at| at + 1)..])?;
    let values = match invocation.input {
        Input::Text(word) => site.values(word),
        Input::File(_) => return None,
        Input::Stdin => fed(site).or_else(|| piped(site))?,
    };
    let kind = EdgeKind::Under(invocation.dialect.into());
    Some(Handover { form: EmbeddedAs::Shell, kind, values })
}

/// A pane runs the user's own shell, which may be bash or zsh. `run-shell` runs `/bin/sh`.
fn to_pane(site: Site, call: &TmuxCall) -> Option<Handover> {
    let kind = EdgeKind::Under(LOGIN_DIALECTS.into_iter().collect());
    let by_tmux = EdgeKind::Under(Dialect::Sh.into());
    let hand = |form, kind, word| Some(Handover { form, kind, values: site.values(word) });
    match call.flags.operands {
        [command] if command.sole_parameter().is_some_and(Parameter::is_whole_list) => None,
        [command] if call.starts_pane() => hand(EmbeddedAs::Pane, kind, command),
        // tmux runs several operands directly, with no shell in between.
        words if call.starts_pane() => to_shell(site, words),
        [_, commands] if call.command == "set-hook" => hand(EmbeddedAs::Hook, by_tmux, commands),
        [command, ..] if call.command == "run-shell" && !call.flags.has('C') => {
            hand(EmbeddedAs::Shell, by_tmux, command)
        }
        keys if call.command == "send-keys" => {
            let typed =
                keys.iter().skip_while(|key| is_key_name(key)).take_while(|key| !is_key_name(key));
            let values = typed.map(|word| site.values(word)).reduce(|heads, tails| {
                heads.iter().map(|head| head.followed_by(&tails[0])).collect()
            })?;
            Some(Handover { form: EmbeddedAs::Keys, kind, values })
        }
        _ => None,
    }
}

fn is_key_name(word: &Word) -> bool {
    word.constant().is_some_and(|key| {
        key.len() < 10 && (key.starts_with("C-") || key.starts_with("M-") || key.starts_with('^'))
            || ["enter", "kpenter", "escape", "tab", "up", "down"]
                .contains(&&*key.to_ascii_lowercase())
    })
}

/// The here-document or here-string on a command's standard input.
fn fed(site: Site) -> Option<Vec<Value>> {
    let redirect = site.command().redirects.iter().rfind(|it| it.feeds_standard_input())?;
    let here_string = (redirect.kind == RedirectKind::HereString).then_some(&redirect.target);
    Some(site.values(redirect.body().or(here_string)?))
}

/// What the stage before this one puts out.
fn piped(site: Site) -> Option<Vec<Value>> {
    let Slot::Stage(stage @ 1..) = site.slot() else { return None };
    site.parent()?.children_in(Slot::Stage(stage - 1)).next().map(printed)
}

/// What a `cat`, `tee`, `echo` or `printf` puts out.
fn printed(site: Site) -> Vec<Value> {
    let with_newlines = |mut value: Value| {
        for piece in &mut value.pieces {
            piece.text = piece.text.replace("\\n", " \n").into();
        }
        value
    };
    match (site.name(), site.arguments()) {
        ("echo", _) if site.flags("").has('e') => {
            site.values_spaced(site.flags("").operands).into_iter().map(with_newlines).collect()
        }
        ("echo", _) => site.values_spaced(site.flags("").operands),
        ("printf", [format]) => site.values(format).into_iter().map(with_newlines).collect(),
        ("printf", [format, lines @ ..]) if format.constant().as_deref() == Some("%s\\n") => {
            let line = |word: &Word| {
                let value = site.values(word).swap_remove(0);
                let origin = value.pieces.last().map(|piece| piece.origin).unwrap_or_default();
                value.followed_by(&Value::of(PieceKind::Text, "\n", origin))
            };
            lines.iter().map(line).reduce(|all, next| all.followed_by(&next)).into_iter().collect()
        }
        ("cat", []) => fed(site).unwrap_or_default(),
        _ if emitted::tee_arguments(site).is_some() => {
            fed(site).or_else(|| piped(site)).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// By file, the commands that write it whole.
type Writers<'p> = HashMap<String, Vec<Site<'p>>>;

fn written_files<'p>(project: &'p Project, unit: &'p Unit) -> Writers<'p> {
    let writer = |site: Site<'p>| {
        let is_output = |it: &&Redirect| it.kind == RedirectKind::Write && it.diverts(1);
        let file = match site.name() {
            "tee" => site.flags("").operands.first(),
            "cat" | "echo" | "printf" => {
                site.command().redirects.iter().find(is_output).map(|it| &it.target)
            }
            _ => None,
        };
        file.map(|file| (file_key(site, file), site))
    };
    project.sites(unit).filter_map(writer).into_group_map()
}

/// The spelling of a path without what does not change its meaning.
fn file_key(site: Site, word: &Word) -> String {
    let spelt = site.text(word.span).replace(['"', '\'', '{', '}'], "");
    spelt.trim_start_matches("$PWD/").trim_start_matches("./").to_owned()
}

fn parse(site: Site, form: EmbeddedAs, kind: EdgeKind, value: Value) -> Option<Unit> {
    let (mut text, mut pieces, mut map) = (String::new(), Vec::new(), SourceMap::default());
    for piece in value.pieces.into_iter().filter(|piece| !piece.is_text() || !piece.text.is_empty())
    {
        let start = text.len() as u32;
        let Origin { unit, span } = piece.origin;
        let origin = Location { source: site.project.unit(unit).source.clone(), span };
        map.push(text.len(), origin, piece.is_text() && piece.text.len() == span.len());
        text.push_str(&if piece.is_text() { piece.text.to_string() } else { placeholder(&piece) });
        pieces.push((start, piece));
    }
    let shebang = text
        .strip_prefix("#!")
        .and_then(|line| line.lines().next()?.split(' ').find_map(Dialect::of_program));
    let outer = site.unit.written_for;
    let written_for = match (form, kind) {
        (EmbeddedAs::WrittenFile | EmbeddedAs::Emitted, EdgeKind::Execute) => Some(shebang?),
        (EmbeddedAs::Emitted, EdgeKind::Under(shells)) => shells.dialects().exactly_one().ok(),
        (EmbeddedAs::Pane | EmbeddedAs::Keys, _) => outer.filter(|&shell| shell != Dialect::Sh),
        (_, EdgeKind::Under(shells)) => shebang.or(shells.dialects().next()),
        (_, EdgeKind::Source | EdgeKind::Execute) => shebang.or(outer),
    };
    // tmux replaces a format such as `#{pane_id}` before any shell sees it.
    let is_for_tmux =
        form == EmbeddedAs::Hook || text.contains("#{") && !site.tmux_calls().is_empty();
    let mut unit = Unit::new(Arc::new(site.unit.source.embedded(text, map)), written_for);
    if matches!(form, EmbeddedAs::Keys | EmbeddedAs::Emitted)
        && !is_command_line(site.project, &unit)
        || is_for_tmux && !unit.unparsed.is_empty()
    {
        return None;
    }

    unit.shebang = shebang.map(Shebang::of);
    unit.embedding = Some(Embedding {
        kind: form,
        site: (site.unit.id, site.node),
        pieces,
        doubtful_joints: Vec::new(),
    });
    Some(unit)
}

/// A name in capitals, which no shell reads as syntax.
fn placeholder(piece: &Piece) -> String {
    let is_name = piece.kind != PieceKind::Path && syntax::is_name(&piece.text);
    if is_name { piece.text.as_str().to_ascii_uppercase() } else { "VALUE".to_owned() }
}

/// Keys also go to agents, and output to people. Prose has capitals, apostrophes and asides in parentheses.
fn is_command_line(project: &Project, unit: &Unit) -> bool {
    let is_prose = |site: Site| {
        let words = site.words();
        let name = words.first().and_then(program_name).unwrap_or_default();
        let is_capitalised =
            name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        let mut starts = words.iter().filter_map(|word| word.parts.first());
        let has_aside = starts.any(|it| matches!(it.kind, PartKind::Group { prefix: None, .. }));
        let is_word = |word: &&Word| word.plain().is_some_and(|it| it.bytes().all(is_name_byte));
        is_capitalised
            || has_aside
            || name.ends_with(':') && name.len() > 1
            || words.iter().filter(is_word).count() > 6
    };
    let is_keystroke = unit.source.text.first().is_some_and(|it| b";,".contains(it));
    unit.unparsed.is_empty() && !is_keystroke && !project.top_level(unit).any(is_prose)
}
