//! What a portability check is given: one command, the shells that run it, and the questions
//! that find the shells in which it goes wrong.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell, RefMut};

use itertools::Itertools;

use super::facts::KeyQuotes;
use super::{frame, witness};
use crate::base::finding::Finding;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::{Drift, in_backquotes};
use crate::semantic::{Site, Unit, budget};
use crate::targets::{Dialect, Feature, Placement, Shell, Shells, Target};

/// In advice, this comes before a form that needs nothing beyond POSIX.
const UNDER_SH: &str = "; under sh, ";

/// What the checks of one unit share.
#[derive(Default)]
pub struct UnitState {
    pub reported: RefCell<Vec<(Finding, Drift)>>,
    pub key_quotes: OnceCell<KeyQuotes>,
}

#[derive(Clone, Copy)]
pub struct CheckContext<'a> {
    pub site: Site<'a>,
    /// The shells that run the unit, or that are tried on it when nothing says.
    pub running: Shells,
    /// The shells that get to this part of the command. `${ZSH_VERSION:+…}` lets in only one.
    pub admitted: Shells,
    /// The shells that questions are about. See [`Self::among`].
    pub compared: Shells,
    pub state: &'a UnitState,
}

/// Shells that do something else with a construct than the `reference` does.
#[derive(Clone, Copy)]
pub struct Divergence<'a> {
    cx: CheckContext<'a>,
    pub wrong: Shells,
    pub reference: Shell,
    /// Whether the reference is the one with the feature, and the wrong shells are without it.
    pub reference_has_it: bool,
    /// The one feature that it is about, if there is one.
    pub(super) feature: Option<Feature>,
    /// For a construct that the wrong shells lack, all that have it.
    pub(super) having: Option<Shells>,
    /// Why it does little harm, if it does.
    pub(super) slight: Option<&'static str>,
    /// What is not known about the values that it takes, if something is.
    pub(super) unsure: Option<&'static str>,
    kind: DivergenceKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum DivergenceKind {
    Missing,
    Unparsable,
    Ambiguous,
}

impl<'a> CheckContext<'a> {
    pub fn text(self, span: Span) -> Cow<'a, str> {
        self.site.text(span)
    }

    /// The code for a message: in backquotes, and cut if it is long.
    pub fn quote(self, span: Span) -> String {
        in_backquotes(&self.text(span))
    }

    /// A file that makes no claim is taken to be written for the one shell that runs it.
    pub fn intended(self) -> Option<Shell> {
        let only = || self.running.dialects().exactly_one().ok().map(Dialect::usual_shell);
        let Unit { whereabouts, written_for, .. } = self.site.unit;
        // Code for sh that hosts only run on Alpine or macOS was tried there, and not under dash.
        let is_visitor = *written_for == Some(Dialect::Sh)
            && whereabouts.named.is_empty()
            && !whereabouts.visits.is_empty();
        let own_sh = self.running.iter().find(|it| is_visitor && it.dialect() == Dialect::Sh);
        own_sh.or(self.site.unit.intended_shell()).or_else(only)
    }

    pub fn is_written_for(self, dialect: Dialect) -> bool {
        self.intended().is_some_and(|it| it.dialect() == dialect)
    }

    fn reach(self) -> Shells {
        self.admitted & self.compared & self.site.reach()
    }

    /// Every shell whose reading of this unit matters.
    pub fn involved(self) -> Shells {
        self.running | self.intended().into_iter().collect()
    }

    /// Whether the unit runs under a shell that it was not written for, or under two. Versions of
    /// one shell do not count, since they agree on most of what the shells differ in.
    pub fn is_crossed(self) -> bool {
        let involved = self.involved();
        involved.first().is_some_and(|first| !(involved - first.any_version()).is_empty())
    }

    /// [`Self::is_crossed`], where versions count.
    pub fn has_several_shells(self) -> bool {
        self.involved().len() > 1
    }

    /// Whether some involved shells have the feature by default and some do not. It costs nothing,
    /// so it spares a check the search for values.
    pub fn is_divided_on(self, feature: Feature) -> bool {
        self.involved().any_has(feature) && !self.involved().all_have(feature)
    }

    /// Whether the author may have had in mind, here, a shell with this feature.
    pub fn is_meant_for(self, feature: Feature) -> bool {
        (self.involved() & self.reach()).any_has(feature)
    }

    /// With the options that are in force here.
    pub fn has(self, shell: Shell, feature: Feature) -> bool {
        self.site.has_feature(shell, feature)
    }

    /// The shells in which an option has turned the feature on, whether or not they are involved.
    pub fn switched_on(self, feature: Feature) -> Shells {
        feature.sides().1.filter(|shell| self.has(shell, feature))
    }

    /// `emulate sh` sets more options than are tracked, so this one stands for the rest.
    pub fn is_emulating(self, shell: Shell) -> bool {
        self.site.has_option(shell, "shglob")
    }

    /// Leaves out the shells that lack the construct around this one: that is a finding of its own.
    pub fn among(self, shells: impl Into<Shells>) -> CheckContext<'a> {
        CheckContext { compared: self.compared & shells.into(), ..self }
    }

    /// Behind a test for another version of a shell, only what holds for all its versions counts.
    fn holds_here(self, shell: Shell, having: Shells) -> bool {
        let versions = shell.any_version();
        [Shells::NONE, versions].contains(&(versions & having))
            || self.site.exact_reach().contains(shell)
    }

    /// The running shells that get here without the feature.
    pub fn lacking(self, feature: Feature) -> Option<Divergence<'a>> {
        self.missing(
            feature.shells(),
            self.running.filter(|it| !self.has(it, feature)),
            Some(feature),
        )
    }

    /// [`Self::lacking`], for a row of the tables of builtins, options and variables.
    pub fn lacking_row(self, having: Shells) -> Option<Divergence<'a>> {
        self.missing(having, self.running - having, None)
    }

    /// The running shells that get here with a feature which breaks code that Apple's bash accepts.
    pub fn having(self, feature: Feature) -> Option<Divergence<'a>> {
        self.unlike_old_bash(|shell| self.has(shell, feature))
    }

    /// The running shells that get here and pass a test which Apple's bash does not.
    pub fn unlike_old_bash(self, test: impl Fn(Shell) -> bool) -> Option<Divergence<'a>> {
        let here = self.running & self.reach() & self.site.exact_reach();
        let found = self.divergence(here, Shell::APPLE_BASH, DivergenceKind::Ambiguous);
        found.unless(|it| !test(it))?.placed().filter(|_| !self.site.is_behind_feature_test())
    }

    fn missing(
        self,
        having: Shells,
        without: Shells,
        feature: Option<Feature>,
    ) -> Option<Divergence<'a>> {
        if (without & self.compared).is_empty() {
            return None;
        }
        let wrong = (without & self.reach()).filter(|it| self.holds_here(it, having));
        let found = match having.first().filter(|_| having.usual().is_empty()) {
            Some(later) => self.divergence(wrong, later, DivergenceKind::Missing).unless(|_| false),
            None => self.against(having - without, wrong, DivergenceKind::Missing),
        };
        Divergence { feature, having: Some(having), ..found? }
            .placed()
            .filter(|_| !self.site.is_behind_feature_test())
    }

    /// The running shells that cannot parse the feature. A guard around it keeps none of them away.
    pub fn unable_to_parse(self, feature: Feature) -> Option<Divergence<'a>> {
        let without = (self.running & self.compared).filter(|it| !self.has(it, feature));
        if without.is_empty() || self.site.embedder().is_some_and(Site::is_behind_feature_test) {
            return None;
        }
        let statement = CheckContext { site: self.site.lineage().last()?, ..self };
        let wrong = (without & self.site.parsing_reach())
            .filter(|it| statement.holds_here(it, feature.shells()));
        let found = self.against(feature.shells() - without, wrong, DivergenceKind::Unparsable)?;
        Divergence { feature: Some(feature), having: Some(feature.shells()), ..found }.placed()
    }

    fn divergence(self, wrong: Shells, reference: Shell, kind: DivergenceKind) -> Divergence<'a> {
        let (feature, having, slight) = (None, None, None);
        Divergence {
            cx: self,
            wrong,
            reference,
            reference_has_it: true,
            feature,
            having,
            slight,
            unsure: None,
            kind,
        }
    }

    fn against(self, with: Shells, wrong: Shells, kind: DivergenceKind) -> Option<Divergence<'a>> {
        let reference = self.intended().filter(|&it| with.contains(it)).or(with.usual().first())?;
        self.divergence(wrong, reference, kind).unless(|_| false)
    }

    /// For a construct that the shells accept, and read in one way with the feature and in another
    /// without it: the running shells that do not read it as the intended one does.
    pub fn differing_on(self, feature: Feature) -> Option<Divergence<'a>> {
        let may_differ = |it: &Shells| {
            self.is_divided_on(feature) || it.iter().any(|it| feature.switches(it).next().is_some())
        };
        let involved = Some(self.involved()).filter(|it| it.len() > 1 && may_differ(it))?;
        let known = involved.filter(|it| self.holds_here(it, feature.shells()));
        let found = self.among(known).differing_by(|it| self.has(it, feature))?;
        Some(Divergence { feature: Some(feature), ..found })
    }

    /// [`Self::differing_on`], where several features decide together.
    pub fn differing_by(self, has_it: impl Fn(Shell) -> bool) -> Option<Divergence<'a>> {
        let found = self.differing(&has_it)?;
        Some(Divergence { reference_has_it: has_it(found.reference), ..found })
    }

    /// [`Self::differing_on`], where the construct has more than two meanings.
    pub fn differing<T: PartialEq>(self, meaning: impl Fn(Shell) -> T) -> Option<Divergence<'a>> {
        let here = Some(self.involved()).filter(|it| it.len() > 1)? & self.reach();
        let reference = self.intended().filter(|&it| here.contains(it));
        let reference = reference.or(here.usual().first()).or(here.first())?;
        let (meant, wrong) = (meaning(reference), here - reference.into());
        let kind = DivergenceKind::Ambiguous;
        self.divergence(wrong, reference, kind).unless(|it| meaning(it) == meant)?.placed()
    }

    pub fn report_count(self) -> usize {
        self.state.reported.borrow().len()
    }
}

impl<'a> Divergence<'a> {
    pub fn site(self) -> Site<'a> {
        self.cx.site
    }

    pub fn is_ambiguous(self) -> bool {
        self.kind == DivergenceKind::Ambiguous
    }

    pub fn is_unparsable(self) -> bool {
        self.kind == DivergenceKind::Unparsable
    }

    pub fn shells(self) -> Shells {
        self.wrong | self.reference.into()
    }

    /// The command that a shell has to get to. It parses the branches that it skips.
    pub fn goal(self) -> Site<'a> {
        let site = self.site();
        site.lineage().last().filter(|_| self.is_unparsable()).unwrap_or(site)
    }

    /// The wrong shells on the targets where they get here.
    fn broken(self) -> impl Iterator<Item = Placement> {
        let is_wrong =
            move |it: &Placement| self.wrong.contains(it.shell) && self.goal().runs_at(*it);
        self.site().unit.placements.iter().copied().filter(is_wrong)
    }

    /// Without the shells that get here on none of the unit's targets, if it has any.
    fn placed(self) -> Option<Divergence<'a>> {
        let unit = self.site().unit;
        if unit.placements.is_empty() || unit.runs_under.is_empty() {
            return Some(self);
        }
        let broken: Shells = self.broken().map(|it| it.shell).collect();
        self.unless(|shell| !broken.contains(shell))
    }

    /// The reference for a message, with its version where a wrong shell has the same name.
    pub fn meant(self) -> String {
        match self.wrong.dialects().contains(&self.reference.dialect()) {
            true => self.reference.full_name(),
            false => self.reference.to_string(),
        }
    }

    /// Its shells with the feature, and those without it.
    pub fn sides(self) -> (Shells, Shells) {
        let with = if self.reference_has_it { self.reference.into() } else { self.wrong };
        (with, self.shells() - with)
    }

    /// [`Self::sides`], for a message.
    pub fn named_sides(self) -> (String, String) {
        let (meant, wrong) = (self.meant(), self.wrong.to_string());
        if self.reference_has_it { (meant, wrong) } else { (wrong, meant) }
    }

    /// The message for code that the wrong shells cannot parse.
    pub fn syntax_error(self, span: Span) -> String {
        let (code, wrong) = (self.cx.quote(span), self.wrong);
        format!("{code} is a syntax error under {wrong}, so the script stops before this command")
    }

    /// Whether the wrong shells are only too old a bash for it.
    pub fn is_too_new(self) -> bool {
        (self.wrong - Shells::BASH).is_empty()
            && self.having.is_some_and(|it| !(it & Shells::BASH).is_empty())
    }

    /// The message for code that came with a later bash than the wrong shells.
    pub fn too_new(self, span: Span, otherwise: &str) -> String {
        self.named_too_new(&self.cx.quote(span), otherwise)
    }

    pub fn named_too_new(self, what: &str, otherwise: &str) -> String {
        let since = self.having.and_then(|it| (it & Shells::BASH).first());
        let since = since.unwrap_or(self.reference).full_name();
        format!("{what} needs {since}; under {} {otherwise}", self.wrong)
    }

    /// The message for an expansion that the wrong shells reject when they get to it.
    pub fn bad_substitution(self, span: Span, meaning: &str) -> String {
        let code = self.cx.quote(span);
        format!(
            "{code} {meaning} in {}; under {} it stops the command with an error",
            self.meant(),
            self.wrong
        )
    }

    /// The message for code that does one thing with the feature, and another without it.
    pub fn contrast(self, span: Span, with: &str, without: &str) -> String {
        self.describe(span, |shell| if self.sides().0.contains(shell) { with } else { without })
    }

    /// The message that says what the code does under each shell, the reference last.
    pub fn describe<'t>(self, span: Span, does: impl Fn(Shell) -> &'t str) -> String {
        let subjects = std::iter::once(self.cx.quote(span)).chain(std::iter::repeat("it".into()));
        let clauses = self.grouped(does).into_iter().zip(subjects);
        let clauses = clauses.map(|((shells, does), it)| format!("under {shells} {it} {does}"));
        clauses.collect::<Vec<_>>().join("; ")
    }

    /// The wrong shells by what they do, and then the reference.
    pub fn grouped<'t>(self, does: impl Fn(Shell) -> &'t str) -> Vec<(String, &'t str)> {
        let (mut groups, mut rest) = (Vec::new(), self.wrong);
        while let Some(outcome) = rest.first().map(&does) {
            let alike = rest.filter(|it| does(it) == outcome);
            groups.push((alike.to_string(), outcome));
            rest = rest - alike;
        }
        groups.push((self.meant(), does(self.reference)));
        groups
    }

    /// Names the feature, whose options may be set out of sight.
    pub fn switched_by(self, feature: Feature) -> Divergence<'a> {
        Divergence { feature: Some(feature), ..self }
    }

    /// Makes it a note, unless the user has asked about the wrong shells.
    pub fn slight_if(self, is_slight: bool, reason: &'static str) -> Divergence<'a> {
        Divergence { slight: self.slight.or(is_slight.then_some(reason)), ..self }
    }

    /// Makes it a note, whatever the user has asked about.
    pub fn unsure_if(self, is_unsure: bool, reason: &'static str) -> Divergence<'a> {
        Divergence { unsure: is_unsure.then_some(reason), ..self }
    }

    /// Without the shells in which the code is fine after all.
    pub fn unless(self, is_fine: impl Fn(Shell) -> bool) -> Option<Divergence<'a>> {
        let wrong = self.wrong.filter(|shell| !is_fine(shell));
        (!wrong.is_empty()).then_some(Divergence { wrong, ..self })
    }

    /// Of advice with a second form for sh, the one that works in every shell which gets here.
    fn fitting(self, advice: &str) -> &str {
        let shells = self.cx.involved() & self.cx.site.reach() | self.wrong;
        match advice.split_once(UNDER_SH) {
            Some((_, plain)) if shells.dialects().any(|it| it == Dialect::Sh) => plain,
            Some((usual, _)) => usual,
            None => advice,
        }
    }

    /// Reports the code at `span`. Its probe runs the whole command, unless the check changes that.
    pub fn report(
        self,
        rule: Rule,
        span: Span,
        message: impl Into<String>,
        advice: impl Into<String>,
    ) -> RefMut<'a, Drift> {
        let Divergence { cx: CheckContext { site, state, .. }, wrong, reference, .. } = self;
        let is_unparsable = self.is_unparsable();
        budget::keep_probe_code(site.command().extent().len());
        let mut finding = Finding::new(rule, site.location(span), message);
        (finding.advice, finding.shells) = (self.fitting(&advice.into()).to_owned(), wrong);
        let broken = self.broken().collect_vec();
        finding.blame(broken.iter().map(|it| it.target).collect());
        let in_chain: Shells = wrong.iter().map(Shell::usual).collect();
        if let Some(shell) = (in_chain - site.unit.guessed_under).first().or(in_chain.first()) {
            (finding.chain, finding.why) = crate::chain::explain(site.project, site.unit, shell);
            // Another version of the right shell is no fault of the line that starts it.
            finding.cause = crate::chain::cause(site.project, site.unit, shell, reference)
                .filter(|_| wrong.contains(shell) || shell != reference.usual());
        }
        finding.doubt = witness::doubt(self);
        let drift = Drift {
            unit: site.unit.id,
            node: site.node,
            span,
            reference,
            wrong,
            broken,
            working: if reference == Shell::APPLE_BASH { Target::Macos } else { Target::Linux },
            is_about_utilities: false,
            example: None,
            code: frame::command(site, span),
            fallbacks: Vec::from_iter(is_unparsable.then(|| frame::parsed_only(site))),
            setup: String::new(),
            samples: Drift::SAMPLES,
            witness: None,
            is_ambiguous: self.is_ambiguous(),
            is_unparsable,
            rewriters: &[],
            subject: None,
        };
        // If the file's own shell rejects text that we rebuilt, assume that we rebuilt it wrongly.
        // That does not hold for a file that names sh, whose author may only have tried bash.
        let file = site.project.file_of(site.unit.id);
        let own_shell = file.intended_shell().filter(|it| it.dialect() != Dialect::Sh);
        let relevant = if is_unparsable { Span { start: 0, end: site.unit.end } } else { span };
        let is_bad_guess =
            own_shell.is_some_and(|it| wrong.contains(it)) && site.unit.is_doubtful(relevant);
        if site.unit.is_placeholder(span) || is_bad_guess {
            finding.shells = Shells::NONE;
        }
        let mut reported = state.reported.borrow_mut();
        let at = reported.len();
        reported.push((finding, drift));
        RefMut::map(reported, |all| &mut all[at].1)
    }
}
