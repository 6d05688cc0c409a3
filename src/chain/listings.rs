//! Paths that a loop takes from `find` or `ls`, as the globs that they amount to.

use crate::semantic::{PieceKind, Site, Slot, Value};
use crate::syntax::{CommandKind, RedirectKind, Word};

/// `None` unless the whole value is one line of a listing.
pub fn globs(site: Site, value: &Value) -> Option<Vec<Value>> {
    let [piece] = &value.pieces[..] else { return None };
    let PieceKind::Input(unit, node) = piece.kind else { return None };
    let lister = first_stage(feeder(site.project.site(unit, node))?);
    let text = |text: &str| Value::of(PieceKind::Text, text, piece.origin);
    let values = |words| <[Word]>::iter(words).flat_map(|word| lister.values(word));
    match lister.name() {
        "ls" => Some(values(lister.flags("").operands).collect()),
        "find" => {
            let is_option = |word: &Word| word.leading_text().0.starts_with(['-', '!', '(']);
            let is_link_option = |word: &&Word| matches!(word.plain(), Some("-H" | "-L" | "-P"));
            let words = lister.arguments();
            let words = &words[words.iter().take_while(is_link_option).count()..];
            let (folders, tests) = words.split_at(words.iter().position(is_option)?);
            let after = |name| tests.windows(2).find(|it| it[0].plain() == Some(name));
            let is_flat = after("-maxdepth").is_some_and(|it| it[1].plain() == Some("1"));
            let name =
                after("-name").map_or_else(|| text("*"), |it| lister.values(&it[1]).swap_remove(0));
            let below = text(if is_flat { "/" } else { "/**/" }).followed_by(&name);
            Some(values(folders).map(|folder| folder.followed_by(&below)).collect())
        }
        _ => None,
    }
}

/// For a `read`, the command that feeds its loop; for any other command, that command.
fn feeder(site: Site) -> Option<Site> {
    if site.name() != "read" {
        return Some(site);
    }
    let reading = site.lineage_in_scope().find(|it| it.is_loop())?;
    if let Slot::Stage(1..) = reading.slot() {
        return reading.parent();
    }
    let input = reading.command().redirects.iter().rfind(|it| it.kind == RedirectKind::Read)?;
    reading.children_in(Slot::Substitution(input.target.span.start)).next()
}

fn first_stage(site: Site) -> Site {
    match site.kind() {
        CommandKind::Pipeline(_) => site.children().next().unwrap_or(site),
        _ => site,
    }
}
