//! Text that a script writes for another shell to read later: a line for a start-up file, a
//! generated script, or the output of an `init` that users `eval`.

use std::path::Path;

use super::claims::LOGIN_DIALECTS;
use crate::discover;
use crate::semantic::{Condition, EdgeKind, Outcome, Site, Slot, Value};
use crate::syntax::{CommandKind, RedirectKind, Word};
use crate::targets::{Dialect, Shells, dialects_named, words_of};

/// Who reads a printed text.
pub struct Reader {
    pub kind: EdgeKind,
    pub is_guessed: bool,
}

/// The file that a `cat`, `tee`, `echo` or `printf` prints to.
pub fn output_file(site: Site<'_>) -> Option<(Site<'_>, &Word<'_>)> {
    if site.name() == "tee" {
        return Some((site, site.flags("").operands.first()?));
    }
    site.lineage_in_scope().take_while(|it| !matches!(it.slot(), Slot::Substitution(_))).find_map(
        |it| {
            let redirect = it.command().redirects.iter().rfind(|it| it.diverts(1))?;
            matches!(redirect.kind, RedirectKind::Write | RedirectKind::Append)
                .then_some((it, &redirect.target))
        },
    )
}

/// `what_if` stands in for the user's own shell, where the script does not say which that is.
pub fn reader(site: Site, texts: impl Fn() -> Vec<Value>, what_if: Shells) -> Option<Reader> {
    let users = if what_if.is_empty() { LOGIN_DIALECTS.into_iter().collect() } else { what_if };
    let Some((writer, file)) = output_file(site) else {
        let shells = is_for_eval(site).then(|| chosen_shells(site, users))?;
        return (!shells.is_empty())
            .then_some(Reader { kind: EdgeKind::Under(shells), is_guessed: false });
    };
    if file.leading_text().0.starts_with("/dev/") {
        return None;
    }
    let readers = |path: &Value| readers_of(Path::new(&path.with_unknowns_as("_")), users);
    let by_name: Shells = writer.values(file).iter().map(readers).collect();
    if by_name.is_empty() {
        let is_script = writer == site
            && site.text(site.command().extent()).contains("#!")
            && texts().iter().all(|it| it.outline().starts_with("#!"));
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

/// Whether the command prints to the standard output of something that users are told to `eval`.
fn is_for_eval(site: Site) -> bool {
    let spells =
        |text: &str| memchr::memmem::find(&site.unit.source.text, text.as_bytes()).is_some();
    let is_init = |name: &str| {
        words_of(name).any(|it| matches!(&*it, "init" | "hook" | "env" | "shellenv" | "activate"))
    };
    let is_captured =
        |it: Site| it.starts_subshell() || it.command().redirects.iter().any(|it| it.diverts(1));
    site.unit.is_file()
        && !site.lineage_in_scope().any(is_captured)
        && labels(site).iter().any(|it| is_init(it))
        && (spells("eval \"$(") || spells("eval \"\\$(") || spells("eval \\\"\\$("))
        && spells("zsh")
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
