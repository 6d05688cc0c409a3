//! Folding in each format for people, on findings that are made up.

use super::fixture::{cause, findings};
use super::{Detail, Report, github, pretty, short, step_summary, style};
use crate::base::finding::{Finding, Severity};

fn report(findings: Vec<Finding>) -> Report {
    Report { findings, ..Report::default() }
}

fn texts(report: &Report, detail: Detail) -> [String; 3] {
    let summary = step_summary::render(report, detail, usize::MAX);
    [pretty::render(report, detail), short::render(report, detail), summary]
        .map(|text| style::unstyled(&text))
}

/// 3,000 findings in 30 files from one line, after one that stands alone.
fn flood() -> Report {
    let cause = cause("main.sh", "sources lib.zsh under sh");
    let caused = (0..30).flat_map(|n| findings(&format!("lib{n}.zsh"), 100, Some(&cause)));
    report(findings("alone.sh", 1, None).into_iter().chain(caused).collect())
}

#[test]
fn a_cause_leads_and_its_many_findings_are_counted() {
    for text in texts(&flood(), Detail::Brief) {
        let at = |words| text.find(words).unwrap_or_else(|| panic!("no `{words}` in:\n{text}"));
        assert!(at("main.sh:1") < at("lib0.zsh:1") && at("lib0.zsh:5") < at("alone.sh:1"));
        assert!(at("3000 findings in 30 files (3000 zsh-modifier)") < at("2995 more findings"));
        assert!(text.contains("sources lib.zsh under sh") && !text.contains("lib0.zsh:6"));
        assert!(text.contains("Causes: 2; 1 line leads to 3000 of the 3001"), "{text}");
        assert!(text.lines().count() < 80, "{text}");
    }
    let [_, short, _] = texts(&flood(), Detail::Brief);
    assert!(short.starts_with("main.sh:1:1: cause: sources"), "{short}");
}

#[test]
fn verbose_unfolds() {
    let cause = cause("main.sh", "the shebang names sh");
    for text in texts(&report(findings("a.sh", 60, Some(&cause))), Detail::Full) {
        assert_eq!(text.matches("wrong on line").count(), 60);
        assert!(text.contains("the shebang names sh") && !text.contains("more finding"));
    }
}

#[test]
fn a_few_findings_of_one_cause_all_stay() {
    let cause = cause("a.sh", "the shebang names sh");
    for text in texts(&report(findings("a.sh", 20, Some(&cause))), Detail::Brief) {
        assert_eq!(text.matches("wrong on line").count(), 20, "{text}");
        assert!(text.contains("20 findings in 1 file") && !text.contains("more finding"));
    }
}

#[test]
fn a_cause_with_one_fault_left_is_no_heading() {
    let mut found = findings("a.sh", 2, Some(&cause("a.sh", "the shebang names sh")));
    found[1].severity = Severity::Note;
    for text in texts(&report(found), Detail::Brief) {
        assert!(!text.to_lowercase().contains("cause"), "{text}");
    }
}

#[test]
fn a_report_of_any_shape_stays_short_and_counts_the_rest() {
    let one_file = [findings("a.sh", 6000, None), findings("z.sh", 1, None)].concat();
    let many_files = (0..3000).flat_map(|n| findings(&format!("{n}.sh"), 2, None));
    let many_causes = (0..600).flat_map(|n| {
        let path = format!("{n}.sh");
        findings(&path, 10, Some(&cause(&path, "the shebang names sh")))
    });
    for found in [one_file, many_files.collect(), many_causes.collect()] {
        let (total, has_small_file) = (found.len(), found.len() == 6001);
        for text in texts(&report(found), Detail::Brief) {
            let rests = text.split("… and ").skip(1).map(|it| it.split(' ').next().unwrap());
            let folded: usize = rests.map(|count| count.parse::<usize>().unwrap()).sum();
            assert_eq!(text.matches("wrong on line").count() + folded, total);
            assert!(text.lines().count() < 4000);
            assert_eq!(text.contains("z.sh:1"), has_small_file);
        }
    }
}

#[test]
fn github_gets_no_more_annotations_than_it_shows() {
    let mut report = flood();
    report.findings.extend(findings("many.sh", 30, None));
    let notes = findings("notes.sh", 1400, None).into_iter();
    report.findings.extend(notes.map(|it| Finding { severity: Severity::Note, ..it }));
    let log = github::annotations(&report);
    let count = |start| log.lines().filter(|line| line.starts_with(start)).count();
    assert_eq!((count("::error "), count("::notice ")), (10, 10), "{log}");
    let (first, last) = (log.lines().next().unwrap(), log.lines().last().unwrap());
    assert!(first.starts_with("::error file=main.sh,line=1,") && first.contains("3000 findings"));
    assert!(log.contains("file=alone.sh") && last.contains("4413 findings"), "{log}");
}

#[test]
fn every_format_lists_the_uses_of_a_finding() {
    let mut found = findings("a.sh", 3, None);
    found[0].other_uses = found.split_off(1).into_iter().map(|it| it.location).collect();
    let report = report(found);
    let [pretty, short, summary] = texts(&report, Detail::Brief);
    assert!(short.contains("(3 uses, on lines 1, 2, 3)") && pretty.contains("a.sh:3"), "{pretty}");
    for text in [pretty, summary, github::annotations(&report)] {
        assert!(text.contains("3 uses, on lines 1, 2, 3; a directive or baseline"), "{text}");
    }
}

#[test]
fn a_causes_text_stays_text() {
    let cause = cause("a\x07.sh", "sources <b>\n::error::x");
    let report = report(findings("b.sh", 2, Some(&cause)));
    let [pretty, short, summary] = texts(&report, Detail::Brief);
    for text in [&pretty, &short, &summary, &github::annotations(&report)] {
        assert!(text.contains("␊::error::x") && !text.contains('\x07'), "{text}");
    }
    assert!(!summary.contains("<b>"), "{summary}");
}
