//! One unit as the lifecycle rules see it, and the place for what they find.

use std::cell::{OnceCell, RefCell, RefMut};
use std::rc::Rc;

use super::facts::sight::Sight;
use super::facts::tmux::Tmux;
use super::facts::traps::Trap;
use super::facts::unused::is_unused;
use super::facts::wording::is_in_test;
use crate::base::finding::{Finding, Remark};
use crate::base::rule::{Harm, Rule};
use crate::base::settings::Settings;
use crate::base::source::Span;
use crate::checks::{Probe, Suspect};
use crate::semantic::{Project, Site, Unit};
use crate::syntax::CommandKind;
use crate::targets::Shells;

pub struct CheckContext<'p> {
    pub project: &'p Project,
    pub unit: &'p Unit,
    settings: &'p Settings,
    tmux: OnceCell<Vec<Tmux<'p>>>,
    /// A file shares it with the text embedded in it.
    sight: Rc<OnceCell<Sight<'p>>>,
    suspects: RefCell<Vec<Suspect>>,
}

/// A finding that has just been reported.
pub struct Reported<'l>(RefMut<'l, Suspect>);

impl<'p> CheckContext<'p> {
    pub fn new(project: &'p Project, unit: &'p Unit, settings: &'p Settings) -> CheckContext<'p> {
        let (tmux, sight, suspects) = Default::default();
        CheckContext { project, unit, settings, tmux, sight, suspects }
    }

    /// For this file, or for text that is embedded in it.
    pub fn on(&self, unit: &'p Unit) -> CheckContext<'p> {
        CheckContext {
            sight: self.sight.clone(),
            ..CheckContext::new(self.project, unit, self.settings)
        }
    }

    pub fn into_suspects(self) -> Vec<Suspect> {
        self.suspects.into_inner()
    }

    /// Whether to report all that a rule finds, and not only the case that `check` reports.
    pub fn wants_all_of(&self, rule: Rule) -> bool {
        let file = &self.unit.source.real_path;
        self.settings.is_selected_in_full(file, rule)
    }

    pub fn sites(&self) -> impl Iterator<Item = Site<'p>> + use<'p> {
        self.project.sites(self.unit)
    }

    pub fn calls(&self, name: &'static str) -> impl Iterator<Item = Site<'p>> + use<'p> {
        self.sites().take(1).flat_map(move |first| first.calls_in_unit(name))
    }

    /// A cheap way to pass over a unit in which a rule can find nothing.
    pub fn spells(&self, text: &str) -> bool {
        memchr::memmem::find(&self.unit.source.text, text.as_bytes()).is_some()
    }

    pub fn traps(&self) -> impl Iterator<Item = Trap<'p>> + use<'p> {
        self.calls("trap").filter_map(Trap::at).filter(|trap| trap.handler.is_some())
    }

    pub fn tmux(&self) -> &[Tmux<'p>] {
        self.tmux.get_or_init(|| Tmux::in_unit(self.project, self.unit))
    }

    pub fn sight(&self) -> &Sight<'p> {
        self.sight.get_or_init(|| Sight::of(self.project, self.project.file_of(self.unit.id)))
    }

    pub fn report(
        &self,
        rule: Rule,
        site: Site,
        message: impl Into<String>,
        advice: impl Into<String>,
    ) -> Reported<'_> {
        let mut finding = Finding::new(rule, site.location(head(site)), message);
        finding.advice = advice.into();
        finding.shells = site.unit.runs_under;
        finding.doubt = why_slight(rule, site).map(str::to_owned);
        Reported(RefMut::map(self.suspects.borrow_mut(), |suspects| {
            suspects.push(finding.into());
            suspects.last_mut().expect("one was just added")
        }))
    }
}

impl Reported<'_> {
    /// Points to another command that takes part, unless it is on the finding's own line.
    pub fn relate(&mut self, site: Site, text: impl Into<String>) -> &mut Self {
        let (location, finding) = (site.location(head(site)), &mut self.0.finding);
        let is_beside = location.source.real_path == finding.location.source.real_path
            && location.line() == finding.location.line();
        if !is_beside {
            finding.related.push(Remark { location, text: text.into() });
        }
        self
    }

    pub fn prove_with(&mut self, probe: Probe) -> &mut Self {
        self.0.probe = probe;
        self
    }

    /// Makes it a note, if there is a reason.
    pub fn slight(&mut self, reason: Option<&str>) -> &mut Self {
        if let Some(reason) = reason {
            self.0.finding.doubt = Some(reason.to_owned());
        }
        self
    }

    /// For a command that only asks or refuses, and so destroys nothing.
    pub fn only_misleads(&mut self) -> &mut Self {
        self.0.finding.harm = Harm::HidesFailure;
        self
    }

    pub fn under(&mut self, shells: Shells) -> &mut Self {
        self.0.finding.shells = shells;
        self
    }

    /// Names the `case` or the `if` that the finding is about.
    pub fn on_choice(&mut self, site: Site) -> &mut Self {
        let is_case = matches!(site.kind(), CommandKind::Case { .. });
        self.0.finding.whole_case = is_case.then(|| site.location(site.span()));
        self
    }
}

/// What makes a finding of any rule a note.
fn why_slight(rule: Rule, site: Site) -> Option<&'static str> {
    if is_in_test(site) && rule.harm == Harm::LeaksProcesses {
        return Some("it only leaves something behind after a test");
    }
    is_unused(site).then_some("nothing in the project calls this function")
}

/// A command up to the end of its first line.
fn head(site: Site) -> Span {
    let source = &site.unit.source;
    let line = source.line_span(source.line_of(site.span().start));
    Span { end: site.span().end.min(line.end), ..site.span() }
}
