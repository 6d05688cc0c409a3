//! What a script learns of the system that it runs on. Only a viewpoint with a target knows.

use super::status::Status;
use super::{Evaluator, PieceKind, Value};
use crate::base::source::Span;
use crate::semantic::Site;
use crate::syntax::Word;
use crate::targets::{self, Target, Targets};

const RELEASE_FILES: [&str; 2] = ["/etc/os-release", "/usr/lib/os-release"];

impl<'p> Evaluator<'p> {
    pub(super) fn target(&self) -> Option<Target> {
        self.viewpoint?.level.target
    }

    /// Notes that the system has had a say, as a shell has in `$ZSH_VERSION`.
    pub(super) fn answer<T>(&self, answer: Option<T>) -> Option<T> {
        answer.inspect(|_| self.has_asked_shell.set(true))
    }

    pub(super) fn uname(&self, site: Site) -> Option<Value> {
        let text = |text| Value::of(PieceKind::Text, text, site.origin(site.span()));
        let option = match site.arguments() {
            [] => "-s",
            [option] => option.plain()?,
            _ => return None,
        };
        match (self.target(), option) {
            (None, "-s") => {
                self.ask_shell_if(true);
                targets::kernel_of(self.viewpoint?.shell).map(text)
            }
            (Some(target), "-a" | "-sm" | "-ms" | "-sr" | "-rs") => {
                let kernel = self.answer(target.uname("-s"))?;
                Some(text(kernel).followed_by(&text(" ")).followed_by(&Value::unknown()))
            }
            (target, _) => self.answer(target?.uname(option)).map(text),
        }
    }

    /// `$OSTYPE`, and `$ID` in a script that has sourced the system's description.
    pub(super) fn system_variable(&self, site: Site, name: &str, span: Span) -> Option<Vec<Value>> {
        let (target, shell) = (self.target()?, self.viewpoint?.shell);
        let text = |text: &&str| Value::of(PieceKind::Text, text, site.origin(span));
        let sources_release = || {
            let sources = [".", "source"].into_iter().flat_map(|it| site.calls(it));
            sources.filter_map(|it| it.arguments().first()).any(is_release_file)
        };
        let values = match name {
            "OSTYPE" if site.reaching(name).assignments.is_empty() => {
                self.ask_shell_if(true);
                let is_set = targets::uneven_variable(name)?.shells.contains(shell);
                vec![if is_set { text(&target.ostype()) } else { Value::unset() }]
            }
            "ID" if sources_release() => match target.release_ids() {
                [] => vec![Value::unset()],
                ids => ids.iter().map(text).collect(),
            },
            _ => return None,
        };
        self.answer(Some(values))
    }

    /// `[ -f /etc/alpine-release ]`
    pub(super) fn system_file_test(&self, letter: char, path: &Word) -> Option<bool> {
        let exists = self.target()?.has_file(&path.constant()?)?;
        self.answer((!exists || "edfrs".contains(letter)).then_some(exists))
    }

    /// `grep -qi alpine /etc/os-release`
    pub(super) fn search_of_release(&self, site: Site) -> Option<Status> {
        let (target, flags) = (self.target()?, site.flags(""));
        let [pattern, file] = flags.operands else { return None };
        let pattern = pattern.constant().filter(|_| is_release_file(file) && !flags.has('v'))?;
        let named = targets::System::named(&pattern)?;
        let is_found = target.is_of(named) && !target.release_ids().is_empty();
        // `linux` is Debian or Ubuntu, and only one of them is found.
        self.answer((!is_found || target.release_ids().len() == 1).then(|| Status::of(is_found)))
    }

    /// `None` also for a program that users may have added.
    pub(super) fn has_program(&self, site: Site, name: &str) -> Option<bool> {
        let target = self.target()?;
        let home =
            targets::home_of_program(name).filter(|_| site.definitions(name).next().is_none())?;
        let is_stock = matches!(name, "apk" | "apt-get" | "dpkg" | "sw_vers")
            || home == Targets::MACOS
                && matches!(name, "defaults" | "launchctl" | "osascript" | "pbcopy");
        // Homebrew runs on Linux too.
        let is_absent = !home.contains(target) && name != "brew";
        self.answer((is_absent || is_stock).then_some(!is_absent))
    }
}

fn is_release_file(word: &Word) -> bool {
    word.constant().is_some_and(|it| RELEASE_FILES.contains(&&*it))
}
