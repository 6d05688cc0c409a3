//! What every format of a drill's report says, with equal results put together.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::tree;
use crate::drill::{Ending, Scenario};
use crate::report::counted;

const MOST_FILES: usize = 20;

/// Process numbers, times and the names that `mktemp` makes differ from run to run.
static VARYING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"tmp\.[[:alnum:]]{6,}|[0-9]+").expect("the pattern is valid"));

pub struct Outline<'a> {
    /// A launcher that died before the signal.
    pub death: Option<&'a Ending>,
    pub results: Vec<SameResult<'a>>,
    pub rows: Vec<Row<'a>>,
    pub warnings: Vec<&'a str>,
    pub verdict: String,
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Clean,
    Doubtful,
    Faulty,
}

/// Scenarios that share one pair of trees.
pub struct SameResult<'a> {
    pub shown: Row<'a>,
    pub others: Vec<Row<'a>>,
}

/// The signals that had the same effect on one victim.
pub struct Row<'a> {
    pub signals: String,
    pub scenario: &'a Scenario,
}

impl Row<'_> {
    pub fn title(&self, width: usize) -> String {
        let lead = format!("{} to ", self.signals);
        let victim = tree::victim(self.scenario, width.saturating_sub(lead.len()));
        lead + &victim
    }

    pub fn counts(&self) -> [usize; 3] {
        let Scenario { survivors, casualties, lost_files, .. } = self.scenario;
        [survivors, casualties, lost_files].map(Vec::len)
    }

    pub fn remark(&self) -> &'static str {
        if self.scenario.victim_ended { "" } else { " (ran on)" }
    }

    /// The first of them, and a count of the rest.
    pub fn lost_files(&self) -> Vec<String> {
        let all = &self.scenario.lost_files;
        let rest = (all.len() > MOST_FILES).then(|| format!("and {} more", all.len() - MOST_FILES));
        all.iter().take(MOST_FILES).cloned().chain(rest).collect()
    }
}

impl<'a> Outline<'a> {
    pub fn of(scenarios: &'a [Scenario]) -> Outline<'a> {
        let mut faulty = rows(scenarios);
        if scenarios.iter().all(Scenario::is_clean) {
            faulty.truncate(1);
        } else {
            faulty.retain(|row| !row.scenario.is_clean());
        }
        let results = in_groups(faulty, |row| effect(row.scenario)).into_iter();
        let results = results.map(|mut rows| SameResult { shown: rows.remove(0), others: rows });
        let warnings = scenarios.iter().flat_map(|it| &it.warnings).map(String::as_str);
        let (verdict, standing) = verdict(scenarios);
        let death =
            scenarios.iter().filter_map(|it| it.launcher.as_ref()).find(|it| it.status != 0);
        // The headline has said so.
        let is_news = |text: &&str| death.is_none_or(|it| !text.starts_with(&it.to_string()));
        Outline {
            death,
            results: results.collect(),
            rows: rows(scenarios),
            warnings: warnings.filter(is_news).unique_by(|text| steady(text)).collect(),
            verdict,
            standing,
        }
    }
}

pub fn headline(death: &Ending) -> String {
    let ending = death.to_string().replacen("the", "The", 1);
    format!("{ending} before any signal. The results cover only what it had started.")
}

fn rows(scenarios: &[Scenario]) -> Vec<Row<'_>> {
    // Each victim gets the same signals, so the first signal opens each one's scenarios.
    let victims = scenarios.chunk_by(|_, next| next.signal != scenarios[0].signal);
    let groups = victims.flat_map(|all| in_groups(all, |scenario| effect(scenario)));
    let row = |alike: Vec<_>| {
        let signals = alike.iter().map(|scenario: &&Scenario| scenario.signal).join(", ");
        Row { signals, scenario: alike[0] }
    };
    groups.map(row).collect()
}

/// The victim counts among the dead, so that agents who each take down all the rest are alike.
fn effect(scenario: &Scenario) -> ([Vec<String>; 3], bool) {
    let victim = Some(&scenario.victim).filter(|_| !scenario.casualties.is_empty());
    let lists = [
        scenario.survivors.iter().collect_vec(),
        scenario.casualties.iter().chain(victim).collect(),
        scenario.lost_files.iter().collect(),
    ];
    (lists.map(|list| list.iter().map(|it| steady(it)).sorted().collect()), scenario.victim_ended)
}

fn steady(text: &str) -> String {
    VARYING.replace_all(text, "#").into_owned()
}

/// In the order of each group's first item.
fn in_groups<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = key(&item);
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

fn verdict(scenarios: &[Scenario]) -> (String, Standing) {
    let count = |fits: fn(&Scenario) -> bool| scenarios.iter().filter(|it| fits(it)).count();
    let total = counted(scenarios.len(), "scenario");
    let faults = [
        ("Lost work", count(|it| !it.lost_files.is_empty())),
        (
            "Survivors or casualties",
            count(|it| !it.survivors.is_empty() || !it.casualties.is_empty()),
        ),
    ];
    let faults = faults.iter().filter(|(_, count)| *count > 0);
    let faults = faults.map(|(fault, count)| format!("{fault} in {count} of {total}.")).join(" ");
    let clean = format!("No survivors and no casualties in {total}");
    match (count(|it| !it.warnings.is_empty()), count(|it| !it.victim_ended)) {
        _ if !faults.is_empty() => (faults, Standing::Faulty),
        (0, 0) => (format!("{clean}."), Standing::Clean),
        (0, unmoved) => {
            (format!("{clean}, but in {unmoved} the victim ran on."), Standing::Doubtful)
        }
        (doubted, _) => (
            format!("Inconclusive: no fault was seen, but {doubted} of {total} had a warning."),
            Standing::Doubtful,
        ),
    }
}
