//! Follows a script in thought, supposing that one command comes out a certain way.

use rustc_hash::{FxHashMap, FxHashSet};

use super::control::{self, is_test};
use super::trace::names_read;
use crate::semantic::{Site, Slot, Written, writes_of};
use crate::syntax::{CommandKind, Connector};

mod truth;

pub use self::truth::arm_for;

const MOST_STEPS: usize = 4000;
const MOST_CALL_DEPTH: usize = 3;

/// How one command comes out.
#[derive(Clone, Copy)]
pub struct Supposition<'p> {
    pub site: Site<'p>,
    pub status: i32,
    /// The text that it leaves in the variables that it sets.
    pub text: Option<&'static str>,
    pub has_terminal: bool,
}

pub struct Walk<'p> {
    supposition: Supposition<'p>,
    /// The call that leads to the supposed command, if that is in another function.
    call: Option<Site<'p>>,
    values: FxHashMap<String, String>,
    status: Option<i32>,
    steps: usize,
    depth: usize,
    /// Whether the status is the supposed one.
    status_depends: bool,
    /// The variables that hold something of the supposed result.
    dependent: FxHashSet<String>,
    /// The simple commands that may run after the supposed one; all of them if it is passed by.
    pub ran: Vec<Site<'p>>,
    /// The tests and `case` commands that look at the supposed result.
    pub decisions: Vec<Site<'p>>,
    /// Whether one of those could not be decided.
    pub is_lost: bool,
    /// Whether another command than a test was given the supposed result.
    pub is_passed_on: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    On,
    Break,
    Continue,
    Return,
    Exit,
}

impl<'p> Walk<'p> {
    /// Goes through the function or file of `call`, or else of the supposed command.
    pub fn of(supposition: Supposition<'p>, call: Option<Site<'p>>) -> Walk<'p> {
        let mut walk = Walk {
            supposition,
            call,
            values: FxHashMap::default(),
            status: None,
            steps: 0,
            depth: 0,
            status_depends: false,
            dependent: FxHashSet::default(),
            ran: Vec::new(),
            decisions: Vec::new(),
            is_lost: false,
            is_passed_on: false,
        };
        let mut statements = control::scope(call.unwrap_or(supposition.site));
        // Of what comes before, only plain settings and a test for a terminal play a part.
        let start = call.unwrap_or(supposition.site);
        statements.retain(|it| {
            it.node > start.node
                || it.contains(start)
                || it.subtree().len() == 1
                || it.function_name().is_none() && it.text(it.span()).contains("-t ")
        });
        walk.list(statements);
        walk
    }

    fn leads_on(&self, site: Site) -> bool {
        site.contains(self.supposition.site) || self.call.is_some_and(|call| site.contains(call))
    }

    fn list(&mut self, sites: impl IntoIterator<Item = Site<'p>>) -> Flow {
        sites.into_iter().map(|site| self.run(site)).find(|it| *it != Flow::On).unwrap_or(Flow::On)
    }

    /// Commands that may or may not run. They do if the supposed command is among them.
    fn perhaps(&mut self, sites: Vec<Site<'p>>) -> Option<Flow> {
        if sites.iter().any(|site| self.leads_on(*site)) {
            return Some(self.list(sites));
        }
        let before = self.values.clone();
        self.list(sites);
        self.values.retain(|name, value| before.get(name) == Some(value));
        self.status = None;
        None
    }

    fn run(&mut self, site: Site<'p>) -> Flow {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            self.is_lost = true;
            return Flow::Exit;
        }
        match site.kind() {
            _ if site == self.supposition.site => self.suppose(),
            _ if is_test(site) => self.test(site),
            CommandKind::Simple(_) => self.simple(site),
            CommandKind::Function(_) => Flow::On,
            CommandKind::Group(_) | CommandKind::Time(_) => self.list(site.children()),
            CommandKind::Not(_) => {
                let flow = self.list(site.children());
                self.status = self.status.map(|status| i32::from(status == 0));
                flow
            }
            CommandKind::AndOr { connectors, .. } => self.and_or(site, connectors),
            CommandKind::If { branches, .. } => self.branches(site, branches.len() as u32),
            CommandKind::Case { .. } => self.case(site),
            CommandKind::While { .. } | CommandKind::For(_) | CommandKind::Counted { .. } => {
                self.turn(site)
            }
            CommandKind::Pipeline(_) if self.depends(site) && self.search(site).is_some() => {
                self.status =
                    self.decide(site, self.search(site).map(|matches| i32::from(!matches)));
                Flow::On
            }
            _ => {
                self.is_lost |= self.depends(site) && control::is_tested(site);
                self.perhaps(site.children().collect());
                self.status = None;
                Flow::On
            }
        }
    }

    fn suppose(&mut self) -> Flow {
        let Supposition { site, status, text, .. } = self.supposition;
        self.ran.clear();
        for write in writes_of(site) {
            self.values.remove(write.name.as_str());
            self.values.extend(text.map(|text| (write.name.to_string(), text.to_owned())));
            self.dependent.extend(text.map(|_| write.name.to_string()));
        }
        (self.status, self.status_depends) = (Some(status), true);
        let is_tested = control::is_tested(site) || self.call.is_some_and(control::is_tested);
        if status != 0 && !is_tested && control::has_errexit(site) { Flow::Exit } else { Flow::On }
    }

    fn depends(&self, site: Site) -> bool {
        let depends =
            |name: &&str| self.dependent.contains(*name) || *name == "?" && self.status_depends;
        let inner = site
            .subtree()
            .filter(|it| *it == site || !matches!(site.kind(), CommandKind::Case { .. }));
        (self.status_depends || !self.dependent.is_empty())
            && inner.flat_map(names_read).any(|name| depends(&name))
    }

    fn decide<T>(&mut self, site: Site<'p>, outcome: Option<T>) -> Option<T> {
        if self.depends(site) {
            self.decisions.push(site);
            self.is_lost |= outcome.is_none();
        }
        self.status_depends = false;
        outcome
    }

    fn test(&mut self, site: Site<'p>) -> Flow {
        self.status = self.decide(site, self.truth(site)).map(|holds| i32::from(!holds));
        Flow::On
    }

    fn simple(&mut self, site: Site<'p>) -> Flow {
        let depends = self.depends(site);
        let writes = writes_of(site);
        for write in &writes {
            let value = match write.what {
                Written::Scalar(word) if !write.appends && depends => self.text(site, word),
                Written::Scalar(word) if !write.appends => word.constant().map(Into::into),
                Written::Declared => Some(String::new()),
                _ => None,
            };
            let name = write.name.to_string();
            self.values.remove(&name);
            self.values.extend(value.map(|value| (name.clone(), value)));
            if depends {
                self.dependent.insert(name)
            } else {
                self.dependent.remove(&name)
            };
        }
        if !depends || writes.is_empty() {
            self.ran.push(site);
        }
        self.is_passed_on |= depends && writes.is_empty();
        let given = site.arguments().first().map(|it| self.text(site, it)?.parse().ok());
        let (status, flow) = match site.name() {
            "exit" => (None, Flow::Exit),
            "return" => (given.unwrap_or(self.status), Flow::Return),
            "break" => (Some(0), Flow::Break),
            "continue" => (Some(0), Flow::Continue),
            "true" | ":" | "echo" | "printf" => (Some(0), Flow::On),
            "false" => (Some(1), Flow::On),
            "" if site.words().is_empty() && site.children().next().is_none() => {
                (Some(0), Flow::On)
            }
            _ if Some(site) == self.call => return self.enter(site),
            _ => (self.flag(site), if control::exits(site) { Flow::Exit } else { Flow::On }),
        };
        (self.status, self.status_depends) = (status, false);
        flow
    }

    /// `$ok` as a command, where the variable holds `true` or `false`.
    fn flag(&self, site: Site) -> Option<i32> {
        let [word] = site.words() else { return None };
        self.text(site, word)?.parse::<bool>().ok().map(|holds| i32::from(!holds))
    }

    fn enter(&mut self, call: Site<'p>) -> Flow {
        let Some(function) = call.callee().filter(|_| self.depth < MOST_CALL_DEPTH) else {
            return Flow::On;
        };
        self.ran.pop();
        for (position, word) in (1..).zip(call.arguments()) {
            self.values.extend(self.text(call, word).map(|text| (format!("{position}"), text)));
        }
        self.depth += 1;
        let flow = self.list(function.children());
        self.depth -= 1;
        let failed = self.status.is_some_and(|status| status != 0);
        let stops = failed && !control::is_tested(call) && control::has_errexit(call);
        if flow == Flow::Exit || stops { Flow::Exit } else { Flow::On }
    }

    fn and_or(&mut self, site: Site<'p>, connectors: &[Connector]) -> Flow {
        let mut flow = self.list(site.children().take(1));
        for (operand, connector) in site.children().skip(1).zip(connectors) {
            flow = match self.status {
                _ if flow != Flow::On => break,
                Some(status) if (status == 0) != (*connector == Connector::And) => continue,
                Some(_) => self.run(operand),
                None => self.perhaps(vec![operand]).unwrap_or(Flow::On),
            };
        }
        flow
    }

    fn branches(&mut self, site: Site<'p>, count: u32) -> Flow {
        let mut is_certain = true;
        for branch in 0..=count {
            if branch < count {
                let flow = self.list(site.children_in(Slot::Condition(branch)));
                if flow != Flow::On && is_certain {
                    return flow;
                }
            }
            let holds = if branch < count { self.status.map(|it| it == 0) } else { Some(true) };
            let body: Vec<Site> = site.children_in(Slot::Body(branch)).collect();
            match holds {
                Some(false) => {}
                Some(true) if is_certain => return self.list(body),
                Some(true) => return self.perhaps(body).unwrap_or(Flow::On),
                None => match self.perhaps(body) {
                    Some(flow) => return flow,
                    None => is_certain = false,
                },
            }
        }
        Flow::On
    }

    fn case(&mut self, site: Site<'p>) -> Flow {
        let CommandKind::Case { subject, arms } = site.kind() else { return Flow::On };
        let arm = self.text(site, subject).and_then(|text| arm_for(site, &text));
        let body = |arm| site.children_in(Slot::Body(arm)).collect::<Vec<_>>();
        let leading =
            (0..arms.len() as u32).find(|&arm| body(arm).iter().any(|it| self.leads_on(*it)));
        match leading.or(self.decide(site, arm)) {
            Some(arm) => {
                self.status = Some(0);
                self.list(body(arm))
            }
            None => {
                (0..arms.len() as u32).for_each(|arm| _ = self.perhaps(body(arm)));
                Flow::On
            }
        }
    }

    /// One turn of a loop. If it would ask the same again, nothing after it runs.
    fn turn(&mut self, site: Site<'p>) -> Flow {
        let body: Vec<Site> = site.children_in(Slot::Body(0)).collect();
        writes_of(site).iter().for_each(|write| _ = self.values.remove(write.name.as_str()));
        let goes_round = |walk: &mut Self| {
            let CommandKind::While { until, .. } = site.kind() else { return None };
            walk.list(site.children_in(Slot::Condition(0)));
            walk.status.map(|status| (status == 0) != *until)
        };
        if !body.iter().any(|it| self.leads_on(*it)) {
            if goes_round(self) != Some(false) {
                self.perhaps(body);
            }
            return Flow::On;
        }
        match self.list(body) {
            flow @ (Flow::Return | Flow::Exit) => flow,
            Flow::On | Flow::Continue if goes_round(self) == Some(true) => Flow::Exit,
            Flow::On | Flow::Continue | Flow::Break => Flow::On,
        }
    }
}
