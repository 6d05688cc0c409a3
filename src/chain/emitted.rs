//! Text that a script writes for another shell to read later: a line for a start-up file, a
//! generated script, or the output of an `init` that users `eval`.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::{Regex, bytes};

use super::claims::LOGIN_DIALECTS;
use crate::discover;
use crate::semantic::{Condition, EdgeKind, Outcome, Site, Slot, Unit, Value};
use crate::syntax::{CommandKind, Flags, RedirectKind, Word};
use crate::targets::{Dialect, Shells, dialects_named, words_of};

/// Who reads a printed text.
pub struct Reader {
    pub kind: EdgeKind,
    pub is_guessed: bool,
}

/// `tee` is how a script writes to a file under `sudo`.
pub fn tee_arguments(site: Site<'_>) -> Option<&[Word<'_>]> {
    site.launched().split_first().filter(|(name, _)| name.plain() == Some("tee")).map(|it| it.1)
}

/// The file that a `cat`, `tee`, `echo` or `printf` prints to.
pub fn output_file(site: Site<'_>) -> Option<(Site<'_>, &Word<'_>)> {
    if let Some(arguments) = tee_arguments(site) {
        return Some((site, Flags::read(arguments, "").operands.first()?));
    }
    site.lineage_in_scope().take_while(|it| !matches!(it.slot(), Slot::Substitution(_))).find_map(
        |it| {
            let redirect = it.command().redirects.iter().rfind(|it| it.diverts(1))?;
            matches!(redirect.kind, RedirectKind::Write | RedirectKind::Append)
                .then_some((it, &redirect.target))
        },
    )
}

/// What the printing commands of one unit share.
pub struct Audience {
    /// The shells of the script's users, for where it does not say which one it writes for.
    users: Shells,
    has_init: OnceCell<bool>,
}

impl Audience {
    pub fn new(what_if: Shells) -> Audience {
        let users = if what_if.is_empty() { LOGIN_DIALECTS.into_iter().collect() } else { what_if };
        Audience { users, has_init: OnceCell::new() }
    }
}

pub fn reader(site: Site, texts: impl Fn() -> Vec<Value>, audience: &Audience) -> Option<Reader> {
    let users = audience.users;
    let Some((writer, file)) = output_file(site) else {
        let shells = chosen_shells(site, evaluating_shells(site, audience)?);
        return (!shells.is_empty())
            .then_some(Reader { kind: EdgeKind::Under(shells), is_guessed: false });
    };
    let is_named =
        !readers_of(Path::new(&*site.text(file.span).replace(['"', '\''], "")), users).is_empty();
    if !is_named && !looks_like_code(site) {
        return None;
    }
    let readers = |path: &Value| readers_of(Path::new(&path.with_unknowns_as("_")), users);
    let by_name: Shells = writer.values(file).iter().map(readers).collect();
    if by_name.is_empty() {
        let is_script = writer == site && texts().iter().all(|it| it.outline().starts_with("#!"));
        return is_script.then_some(Reader { kind: EdgeKind::Execute, is_guessed: false });
    }
    // Of several files and several texts, each text may go with one file.
    let shells = if by_name.len() > 1 { chosen_shells(site, by_name) } else { by_name };
    let is_guessed = shells.len() > 1 && texts().len() > 1;
    (!shells.is_empty()).then_some(Reader { kind: EdgeKind::Under(shells), is_guessed })
}

fn readers_of(path: &Path, users: Shells) -> Shells {
    let name = path.file_name().and_then(|it| it.to_str()).unwrap_or_default();
    let is_in_profile_d = path.parent().is_some_and(|it| it.ends_with("profile.d"));
    match (discover::dialect_by_name(path), name) {
        (_, ".profile") => Dialect::Sh.into(),
        (None, _)
            if path == Path::new("/etc/profile") || is_in_profile_d && name.ends_with(".sh") =>
        {
            Dialect::Sh.into()
        }
        (None, "activate" | "activate.sh") => users,
        (dialect, _) => dialect.into_iter().collect(),
    }
}

/// A quick look at the command, which spares most messages and logs a search for their values.
fn looks_like_code(site: Site) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        let starts = r"\.|\[\[?|alias|autoload|complete|declare|eval|export|function|if|setopt|shopt|source|typeset";
        let signs = &format!(r#"(?m)#!/|\(\) *\{{|(^|['"&;]|\\n)\s*({starts}) "#);
        Regex::new(signs).expect("the pattern is valid")
    });
    let pipeline = site.parent().filter(|_| matches!(site.slot(), Slot::Stage(_)));
    SIGNS.is_match(&site.text(pipeline.unwrap_or(site).command().extent()))
}

/// The words after which a program prints code for its user's shell.
const INIT_WORDS: [&str; 5] = ["activate", "env", "hook", "init", "shellenv"];

/// Whether the script shows its users a line such as `eval "$(tool init)"`.
fn offers_init(unit: &Unit) -> bool {
    static USAGE: LazyLock<bytes::Regex> = LazyLock::new(|| {
        let usage = format!(r#"eval \\?"\\?\$\([^)\n]*\b({})\b"#, INIT_WORDS.join("|"));
        bytes::Regex::new(&format!("(?-u){usage}")).expect("the pattern is valid")
    });
    unit.is_file() && USAGE.is_match(&unit.source.text)
}

/// The shells that may `eval` what a command prints to its script's standard output.
fn evaluating_shells(site: Site, audience: &Audience) -> Option<Shells> {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*(function +[\w-]+|[\w-]+ *\(\))\s*\{").expect("the pattern is valid")
    });
    let body = site.command().redirects.iter().find_map(|it| it.body());
    let is_spelt = body.is_some() || site.arguments().iter().all(|it| it.constant().is_some());
    let is_init = *audience.has_init.get_or_init(|| offers_init(site.unit));
    let has_callers = site.project.edges_to(site.unit).next().is_some();
    if !(body.is_some() || is_init || is_spelt && has_callers) || !looks_like_code(site) {
        return None;
    }
    let is_captured = |it: Site| {
        let mut around = it.lineage_in_scope();
        around
            .any(|it| it.starts_subshell() || it.command().redirects.iter().any(|it| it.diverts(1)))
    };
    if is_captured(site) || site.function().into_iter().flat_map(Site::callers).any(is_captured) {
        return None;
    }
    let labels = labels(site);
    let has_label = |wanted: &dyn Fn(&str) -> bool| {
        labels.iter().flat_map(|it| words_of(it)).any(|it| wanted(&it))
    };
    // Where a script has several commands, the caller's argument says which one prints code.
    let of_caller = |call: Site| {
        let user = call.parent().filter(|it| matches!(it.name(), "eval" | "source" | "."))?;
        let verb = call.launched().get(1).and_then(Word::plain);
        let is_its_text = labels.len() == 1 || verb.is_some_and(|verb| has_label(&|it| it == verb));
        is_its_text.then(|| user.unit.written_for.map_or(audience.users, Shells::from))
    };
    let calls =
        site.project.edges_to(site.unit).filter(|it| !it.shares_process() && !it.is_guessed);
    let callers: Shells = calls.filter_map(|it| of_caller(it.site(site.project))).collect();
    let speaks_of_zsh = || site.unit.source.text.to_ascii_lowercase().contains_str("zsh");
    let is_for_users = is_init && has_label(&|it| INIT_WORDS.contains(&it))
        || body.is_some_and(|it| DEFINITION.is_match(&site.text(it.span)))
        || body.is_some()
            && labels[..labels.len() - 1].iter().any(|it| dialects_named(it).is_some());
    Some(if is_for_users && speaks_of_zsh() { callers | audience.users } else { callers })
}

/// The names of the file, the functions and the arms of `case` that the command is in.
fn labels(site: Site) -> Vec<String> {
    let file = site.unit.source.path.file_name().unwrap_or_default().to_string_lossy();
    let label = |step: Site| match (step.parent()?.kind(), step.slot()) {
        (CommandKind::Case { arms, .. }, Slot::Body(arm)) => {
            let patterns = arms.get(arm as usize)?.patterns;
            Some(site.text(patterns.first()?.span.to(patterns.last()?.span)).into_owned())
        }
        _ => step.parent()?.function_name().map(str::to_owned),
    };
    site.lineage().filter_map(label).chain([file.into_owned()]).collect()
}

/// Those of `shells` that the labels and the conditions around a command leave.
fn chosen_shells(site: Site, shells: Shells) -> Shells {
    let mut labels = labels(site);
    labels.pop();
    let named = labels.iter().find_map(|label| dialects_named(label));
    let left = |shells: Shells, condition: Condition| match condition.named_shells() {
        Some(_) if matches!(condition.outcome, Outcome::Arm(_)) && named.is_some() => shells,
        Some(admitted) => shells & admitted,
        None => shells,
    };
    site.conditions().fold(named.map_or(shells, |it| it & shells), left)
}
