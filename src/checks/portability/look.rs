//! What a portability check sees: one command, the shells around it, and where to report.

use std::borrow::Cow;
use std::cell::{RefCell, RefMut};

use super::frame;
use crate::base::finding::Finding;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::{Drift, Probe, Suspect};
use crate::semantic::{Site, budget};
use crate::targets::{Dialect, Shell, Shells};

#[derive(Clone, Copy)]
pub struct Look<'a> {
    pub site: Site<'a>,
    /// The shells that run the unit, or that are tried on it when nothing says.
    pub running: Shells,
    /// The shells that get to this part of the command. `${ZSH_VERSION:+…}` lets in only one.
    pub admitted: Shells,
    pub suspects: &'a RefCell<Vec<Suspect>>,
}

/// Shells that do something else with a construct than the `reference` does.
#[derive(Clone, Copy)]
pub struct Clash<'a> {
    look: Look<'a>,
    pub wrong: Shells,
    pub reference: Shell,
    kind: ClashKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ClashKind {
    Foreign,
    Unparsable,
    Ambiguous,
}

impl<'a> Look<'a> {
    pub fn text(self, span: Span) -> Cow<'a, str> {
        self.site.text(span)
    }

    /// The code for a message: in backquotes, and cut if it is long.
    pub fn quote(self, span: Span) -> String {
        let text = self.text(span);
        let line = text.lines().next().unwrap_or_default();
        let shown: String = line.chars().take(40).collect();
        format!("`{shown}{}`", if shown.len() < text.len() { "…" } else { "" })
    }

    /// A file that makes no claim is taken to be written for the one shell that runs it.
    pub fn written_for(self) -> Option<Shell> {
        self.site.unit.intended_shell().or(self.running.first().filter(|_| self.running.len() == 1))
    }

    pub fn reach(self) -> Shells {
        self.admitted & self.site.reach()
    }

    /// Every shell whose reading of this unit matters.
    pub fn involved(self) -> Shells {
        self.running | self.written_for().into_iter().collect()
    }

    /// Whether the unit runs under a shell that it was not written for, or under two.
    pub fn is_crossed(self) -> bool {
        self.involved().len() > 1
    }

    /// Whether the author may have had this shell in mind here.
    pub fn is_meant_for(self, shell: Shell) -> bool {
        self.involved().contains(shell) && self.reach().contains(shell)
    }

    /// For a construct that only these shells have: the running shells that get here without it.
    pub fn only_in(self, having: Shells) -> Option<Clash<'a>> {
        let wrong = self.running - having;
        let is_excused = wrong.is_empty() || super::facts::is_behind_feature_test(self.site);
        self.clash(
            having,
            if is_excused { Shells::NONE } else { wrong & self.reach() },
            ClashKind::Foreign,
        )
    }

    /// For syntax that only these shells can parse. A guard around it keeps no shell away.
    pub fn only_parsed_by(self, having: Shells) -> Option<Clash<'a>> {
        let wrong = self.running - having;
        let is_excused = wrong.is_empty()
            || self.site.embedder().is_some_and(super::facts::is_behind_feature_test);
        let wrong = if is_excused { Shells::NONE } else { wrong & self.site.parsing_reach() };
        self.clash(having, wrong, ClashKind::Unparsable)
    }

    fn clash(self, having: Shells, wrong: Shells, kind: ClashKind) -> Option<Clash<'a>> {
        let reference =
            self.written_for().filter(|&it| having.contains(it)).or(having.usual().first())?;
        (!wrong.is_empty()).then_some(Clash { look: self, wrong, reference, kind })
    }

    /// For a construct that every shell accepts: the running shells in which it has another
    /// `meaning` than where it was written for. A shell with no meaning is left out.
    pub fn differing<T: PartialEq>(
        self,
        meaning: impl Fn(Shell) -> Option<T>,
    ) -> Option<Clash<'a>> {
        if !self.is_crossed() {
            return None;
        }
        let reach = self.reach();
        let meanings = Dialect::ALL
            .map(Dialect::usual_shell)
            .map(|it| (self.involved() & reach).contains(it).then(|| meaning(it)).flatten());
        let has_meaning = |shell: &Shell| meanings[shell.dialect() as usize].is_some();
        let reference = self
            .written_for()
            .filter(has_meaning)
            .or_else(|| self.running.iter().find(has_meaning))?;
        let wrong = self.running.filter(|it| {
            has_meaning(&it)
                && meanings[it.dialect() as usize] != meanings[reference.dialect() as usize]
        });
        (!wrong.is_empty()).then_some(Clash {
            look: self,
            wrong,
            reference,
            kind: ClashKind::Ambiguous,
        })
    }

    /// [`Self::differing`], where these shells do one thing and the others another.
    pub fn peculiar_to(self, shells: Shells) -> Option<Clash<'a>> {
        self.differing(|shell| Some(shells.contains(shell)))
    }

    /// [`Self::differing`], where zsh alone does something unless this option is in this state.
    pub fn peculiar_to_zsh_unless(self, option: &str, state: bool) -> Option<Clash<'a>> {
        self.differing(|shell| {
            Some(shell == Shell::Zsh && self.site.option(shell, option) != Some(state))
        })
    }

    /// Whether the script expects that this command may fail, and hides its complaint.
    pub fn is_tolerated(self) -> bool {
        super::facts::is_tolerated(self.site)
    }
}

impl<'a> Clash<'a> {
    pub fn involves(self, shell: Shell) -> bool {
        self.reference == shell || self.wrong.contains(shell)
    }

    /// The message for code that the wrong shells cannot parse.
    pub fn syntax_error(self, span: Span) -> String {
        format!(
            "{} is a syntax error under {}, so the script stops before this command",
            self.look.quote(span),
            self.wrong
        )
    }

    /// The message for an expansion that the wrong shells reject when they get to it.
    pub fn bad_substitution(self, span: Span, meaning: &str) -> String {
        let code = self.look.quote(span);
        format!(
            "{code} {meaning} in {}; under {} it stops the command with an error",
            self.reference, self.wrong
        )
    }

    /// The message for code that means one thing in zsh and another in bash and sh.
    pub fn contrast(self, span: Span, in_zsh: &str, elsewhere: &str) -> String {
        let (meant, happens) =
            if self.reference == Shell::Zsh { (in_zsh, elsewhere) } else { (elsewhere, in_zsh) };
        format!(
            "under {} {} {happens}; under {} it {meant}",
            self.wrong,
            self.look.quote(span),
            self.reference
        )
    }

    /// Without the shells that `is_fine` in.
    pub fn unless(self, is_fine: impl Fn(Shell) -> bool) -> Option<Clash<'a>> {
        let wrong = self.wrong.filter(|shell| !is_fine(shell));
        (!wrong.is_empty()).then_some(Clash { wrong, ..self })
    }

    /// Reports the code at `span`. The probe that it gives runs the whole command until it is told otherwise.
    pub fn report(
        self,
        rule: Rule,
        span: Span,
        message: impl Into<String>,
        advice: impl Into<String>,
    ) -> RefMut<'a, Drift> {
        let Clash { look: Look { site, suspects, .. }, wrong, reference, kind } = self;
        budget::keep_probe_code(site.command().extent().len());
        let mut finding = Finding::new(rule, site.location(span), message);
        (finding.advice, finding.shells) = (advice.into(), wrong);
        if let Some(shell) = wrong.first() {
            (finding.chain, finding.why) = crate::chain::explain(site.project, site.unit, shell);
        }
        let drift = Drift {
            unit: site.unit.id,
            node: site.node,
            reference,
            wrong,
            code: frame::command(site, span),
            fallbacks: (kind == ClashKind::Unparsable)
                .then(|| frame::parsed_only(site))
                .into_iter()
                .collect(),
            setup: String::new(),
            samples: Drift::SAMPLES,
            witness: None,
            is_ambiguous: kind == ClashKind::Ambiguous,
        };
        // That the author's own shell rejects a guess says more about the guess. But an author
        // who names sh may only have tried bash.
        let own_shell =
            site.project.file_of(site.unit.id).intended_shell().filter(|&it| it != Shell::Sh);
        let relevant = if kind == ClashKind::Unparsable {
            Span { start: 0, end: site.unit.end }
        } else {
            span
        };
        let is_bad_guess =
            own_shell.is_some_and(|it| wrong.contains(it)) && site.unit.is_doubtful(relevant);
        if site.unit.is_placeholder(span) || is_bad_guess {
            finding.shells = Shells::NONE;
        }
        RefMut::map(suspects.borrow_mut(), |suspects| {
            suspects.push(Suspect { finding, probe: Probe::Drift(Box::new(drift)) });
            match suspects.last_mut().map(|it| &mut it.probe) {
                Some(Probe::Drift(drift)) => &mut **drift,
                _ => unreachable!("it was just added"),
            }
        })
    }
}
