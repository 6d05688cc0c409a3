//! The lifecycle rules: their labelled corpus, their tiers and their proofs. No case is ever run.

mod advice;
pub mod corpus;
mod real;

use serde_json::Value;

use crate::measure::{self, Finding};
use crate::pins;
use crate::support::{Outcome, Project, text};

/// Checks each case by itself. Every probe must show its hazard, and replay as it was recorded.
fn holds_to_its_corpus(rule: &str) {
    let (cases, mut faults, mut results) = (corpus::cases(rule), Vec::new(), pins::Results::new());
    for case in &cases {
        let project = Project::empty();
        case.files.iter().for_each(|(path, script)| project.write(path, script));
        let report = project.check(&["--select", rule]).json();
        let without_proofs =
            Finding::all_of(&project.check(&["--select", rule, "--no-run"]).json());
        let place = |it: &Finding| format!("{}:{}", &it.path[case.name.len() + 1..], it.line);
        let result = pins::result(&without_proofs, &Finding::all_of(&report), place);
        assert!(
            results.insert(case.name.clone(), result).is_none(),
            "{} is there twice",
            case.name
        );

        let findings = report["findings"].as_array().unwrap();
        let is_blamed = |finding: &Value| {
            let place =
                (text(&finding["path"]).to_owned(), finding["line"].as_u64().unwrap() as usize);
            case.blamed.contains(&place)
        };
        if findings.iter().any(|it| is_blamed(it) && (it["severity"] == "note") != case.is_note) {
            faults.push(format!("{}: a note and an alarm have changed places", case.name));
        } else if case.is_hazard && !findings.iter().any(is_blamed) {
            faults.push(format!("{}: missed, with {} findings", case.name, findings.len()));
        } else if !case.is_hazard && !findings.is_empty() {
            faults.push(format!("{}: reported, but not labelled `hazard`", case.name));
        }
        for proof in findings.iter().map(|it| &it["proof"]).filter(|it| it["script"].is_string()) {
            match text(&proof["verdict"]) {
                "differs" => replay(proof),
                _ => faults.push(format!("{}: {proof:#}", case.name)),
            }
        }
    }
    let describe = |name: &str| {
        let files = cases.iter().filter(|case| case.name == name).flat_map(|case| &case.files);
        files.map(|(path, script)| format!("{path}\n{}", measure::numbered(script, 1))).collect()
    };
    pins::assert_pinned(&format!("lifecycle/{rule}"), &results, describe);
    // After the pins, which show more. `make pin` cannot record these away.
    assert!(faults.is_empty(), "{rule}\n{}", faults.join("\n"));
}

/// `compare` gives a probe the conditions that the JSON schema promises, inside the sandbox.
fn replay(proof: &Value) {
    let (project, recorded) =
        (Project::with(&[("probe", text(&proof["script"]))]), &proof["runs"][0]);
    let shells = format!(
        "{0},{1}",
        text(&recorded["shell"]),
        if recorded["shell"] == "bash" { "zsh" } else { "bash" }
    );
    let replayed =
        project.shdrift(&["compare", "--format", "json", "--shell", &shells, "probe"]).json();
    let run =
        replayed["runs"].as_array().unwrap().iter().find(|it| it["shell"] == recorded["shell"]);
    let run = run.unwrap();
    assert_eq!((&run["stdout"], &run["status"]), (&recorded["stdout"], &recorded["status"]));
}

macro_rules! corpus {
    ($($rule:ident),*) => {
        $(#[test] fn $rule() { holds_to_its_corpus(&stringify!($rule).replace('_', "-")) })*
    };
}

corpus!(
    teardown_on_exit,
    existence_as_activity,
    prompt_as_guard,
    silenced_failure,
    default_votes_healthy,
    unhandled_exit_code,
    tmux_missing_target,
    tmux_shared_server,
    tmux_prefix_target,
    kill_by_name,
    happy_path_cleanup,
    stale_pidfile,
    trap_no_exit,
    trap_overwritten,
    trap_local_variable
);

fn check(script: &str, args: &[&str]) -> Outcome {
    Project::with(&[("a.sh", script)]).check(args)
}

fn first_proof(script: &str, rule: &str) -> Value {
    check(script, &["--select", rule]).json()["findings"][0]["proof"].take()
}

const BROAD_AND_NARROW: &str = "#!/bin/bash
pkill node
pkill -f relay.py
tmux -L x new -d -s api
tmux -L x new -d -s api-db
tmux -L x kill-session -t api
tmux -L x kill-session -t \"job-$1\"
kill \"$(cat relay.pid)\"
";

#[test]
fn check_reports_only_the_narrow_case_of_two_audit_rules() {
    let narrow = ["a.sh:2 kill-by-name", "a.sh:6 tmux-prefix-target"];
    assert_eq!(check(BROAD_AND_NARROW, &[]).expect_status(1).findings(), narrow);
    assert_eq!(check(BROAD_AND_NARROW, &["--select", "lifecycle"]).findings(), narrow);
    assert_eq!(check(BROAD_AND_NARROW, &["--ignore", "kill-by-name"]).findings(), narrow[1..]);
}

#[test]
fn a_rule_that_is_selected_by_name_reports_all_it_finds() {
    let findings = check(BROAD_AND_NARROW, &["--select", "kill-by-name"]).findings();
    assert_eq!(findings, ["a.sh:2 kill-by-name", "a.sh:3 kill-by-name"]);
}

#[test]
fn an_ignore_for_the_audit_is_not_unused_in_a_check() {
    let script = "#!/bin/bash\n# shdrift ignore=kill-by-name\npkill -f relay.py\n";
    assert_eq!(check(script, &[]).expect_status(0).findings(), [""; 0]);
}

#[test]
fn the_probe_of_a_default_runs_the_scripts_own_arms() {
    let script = "#!/bin/bash\nprobe\ncase $? in 3) echo dead ;; *) echo 'all good' ;; esac\n";
    let proof = first_proof(script, "default-votes-healthy");
    assert!(text(&proof["runs"][0]["stdout"]).contains("[given 127]\nall good\n"), "{proof:#}");
}

#[test]
fn the_probe_of_a_lone_exit_trap_runs_under_the_scripts_shell() {
    for shell in ["sh", "zsh"] {
        let script =
            format!("#!/bin/{shell}\n./api &\napi=$!\ntrap 'kill \"$api\"' EXIT\n./suite\n");
        let run = &first_proof(&script, "happy-path-cleanup")["runs"][0];
        assert_eq!(run["shell"], shell);
        assert_eq!(run["stdout"], "[a normal exit]\nkill [<api>]\n[TERM]\n[end]\n");
    }
}

#[test]
fn a_probe_that_shows_nothing_with_stand_ins_leaves_the_finding_standing() {
    let script = "#!/bin/bash\nd=$(mktemp -d)\ntrap '[ -d \"$d\" ] && [ -s \"$d/x\" ] && rm -r \"$d\"' EXIT\ntrap 'echo bye' EXIT\n";
    let outcome = check(script, &[]).expect_status(1);
    assert_eq!(outcome.json()["findings"][0]["proof"]["verdict"], "inconclusive");
}

#[test]
fn a_rule_with_no_probe_says_so() {
    assert_eq!(
        first_proof("#!/bin/bash\ntmux kill-server\n", "tmux-shared-server")["verdict"],
        "not-run"
    );
}

#[test]
fn only_a_test_is_spared_and_not_a_folder_with_that_word_in_its_name() {
    let script = "#!/bin/bash\nkill \"$(cat relay.pid)\"\n";
    let paths = ["tests/a.sh", "smoke-test.sh", "load-test-rig/stop.sh"];
    let project = Project::with(&paths.map(|path| (path, script)));
    let findings = project.check(&["--select", "stale-pidfile"]).findings();
    assert_eq!(findings, ["load-test-rig/stop.sh:2 stale-pidfile"]);
}
