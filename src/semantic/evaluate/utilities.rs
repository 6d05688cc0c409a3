//! What a script learns when it asks which utilities a target has. The target is a stock one.

use super::Evaluator;
use super::status::Status;
use crate::semantic::Site;
use crate::targets::utilities::{banner, is_gnu_alias, uneven_program, utility};
use crate::targets::{Target, Userland};

impl<'p> Evaluator<'p> {
    /// For `command -v timeout` and `command -v gsed`.
    pub(super) fn has_utility(&self, site: Site, name: &str) -> Option<bool> {
        let target = self.target()?;
        let has_it = match uneven_program(name) {
            Some(program) => !program.lacking.contains(target),
            None if is_gnu_alias(name) => false,
            None => return None,
        };
        // A script looks first, and then defines its own.
        let is_defined =
            site.definitions(name).any(|it| it.unit.id != site.unit.id || it.node < site.node);
        self.answer(
            (!is_defined && !site.has_alias(name) && !site.may_put_gnu_first(target))
                .then_some(has_it),
        )
    }

    /// `sed --version`
    pub(super) fn version_query(&self, site: Site) -> Option<Status> {
        let has_option = has_version_option(site, self.target()?)?;
        self.answer(Some(if has_option { Status::Code(0) } else { Status::Failure }))
    }

    /// `sed --version 2>&1 | grep -q GNU`
    pub(super) fn search_of_version(&self, pipeline: Site) -> Option<Status> {
        let target = self.target()?;
        let (query, search) = (pipeline.children().next()?, pipeline.last_child()?);
        let has_option = has_version_option(query, target)?;
        let flags = search.flags("");
        let is_plain = search.name() == "grep"
            && flags.flags.iter().all(|it| "qiFsE".contains(it.letter))
            && pipeline.children().all(|it| it == query || it == search || it.name() == "head");
        let ([pattern], true) = (flags.operands, is_plain) else { return None };
        let fold = |text: &str| if flags.has('i') { text.to_lowercase() } else { text.to_owned() };
        let pattern = fold(&pattern.constant()?);
        let is_in = |target| fold(banner(query.name(), target)).contains(&pattern);
        // The rest of what it prints is not known.
        Target::ALL.into_iter().find(|it| is_in(*it))?;
        let joins_errors =
            query.command().redirects.iter().any(|it| it.target.plain() == Some("1"));
        self.answer(Some(Status::of(is_in(target) && (has_option || joins_errors))))
    }
}

/// `None` unless the command is a stock utility with `--version` alone.
fn has_version_option(site: Site, target: Target) -> Option<bool> {
    let ([option], name) = (site.arguments(), site.name()) else { return None };
    if option.plain() != Some("--version") || !site.has_stock_utility(name, target) {
        return None;
    }
    match name {
        "find" => Some(target.userland() == Userland::Gnu),
        // Outside GNU, these take it for an operand.
        "basename" | "dirname" | "getopt" | "realpath" => None,
        _ => Some(utility(name)?.long(target, "version").is_some()),
    }
}
