//! One unit as the lifecycle rules see it, and the place for what they find.

use std::cell::{OnceCell, RefCell, RefMut};

use super::facts::tmux::Tmux;
use super::facts::traps::Trap;
use crate::base::finding::{Finding, Remark};
use crate::base::rule::Rule;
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
    in_sight: OnceCell<Vec<Tmux<'p>>>,
    suspects: RefCell<Vec<Suspect>>,
}

/// A finding that has just been reported.
pub struct Reported<'l>(RefMut<'l, Suspect>);

impl<'p> CheckContext<'p> {
    pub fn new(project: &'p Project, unit: &'p Unit, settings: &'p Settings) -> CheckContext<'p> {
        let (tmux, in_sight, suspects) = Default::default();
        CheckContext { project, unit, settings, tmux, in_sight, suspects }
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

    pub fn in_sight(&self) -> &[Tmux<'p>] {
        self.in_sight.get_or_init(|| Tmux::in_sight(self.project, self.unit))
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

/// A command up to the end of its first line.
fn head(site: Site) -> Span {
    let source = &site.unit.source;
    let line = source.line_span(source.line_of(site.span().start));
    Span { end: site.span().end.min(line.end), ..site.span() }
}
