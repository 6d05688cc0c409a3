//! What is an alarm, what is only a note, and what a proof holds.

use serde_json::Value;

use crate::support::{Project, text};

/// Errors and warnings, as `path:line rule`.
fn alarms(project: &Project, flags: &[&str]) -> Vec<String> {
    let report = project.check(flags).json();
    let findings = report["findings"].as_array().unwrap().iter();
    let alarms = findings.filter(|it| it["severity"] != "note");
    alarms.map(|it| format!("{}:{} {}", text(&it["path"]), it["line"], text(&it["rule"]))).collect()
}

fn only_finding(files: &[(&str, &str)], flags: &[&str]) -> Value {
    let report = Project::with(files).check(flags).json();
    let findings = report["findings"].as_array().unwrap().iter();
    let found: Vec<_> = findings.filter(|it| it["group"] == "portability").collect();
    assert_eq!(found.len(), 1, "{files:?}: {found:#?}");
    found[0].clone()
}

#[track_caller]
fn assert_alarm(files: &[(&str, &str)]) {
    let finding = only_finding(files, &[]);
    assert!(finding["severity"] != "note" && finding["doubt"].is_null(), "{finding:#}");
    assert_eq!(finding["proof"]["verdict"], "differs", "{finding:#}");
}

#[track_caller]
fn assert_doubt(files: &[(&str, &str)], words: &str) {
    let finding = only_finding(files, &[]);
    assert!(
        finding["severity"] == "note" && text(&finding["doubt"]).contains(words),
        "{finding:#}"
    );
    assert_eq!(finding["proof"]["verdict"], "not-run");
}

#[test]
fn working_projects_get_no_alarm_with_proofs_or_without() {
    for line in include_str!("../../corpus/false-alarms.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let files = case["files"].as_object().unwrap().iter();
        let project =
            Project::with(&files.map(|(path, it)| (&**path, text(it))).collect::<Vec<_>>());
        let flags: Vec<&str> = case["flags"].as_array().unwrap().iter().map(text).collect();
        let is_cascade = case["id"] == "cascade-through-missing-source";
        let expected = Vec::from_iter(is_cascade.then_some("rc.zsh:1 bash-builtin"));
        assert_eq!(alarms(&project, &flags), expected, "{}", case["id"]);
        assert_eq!(
            alarms(&project, &[&flags[..], &["--no-run"]].concat()),
            expected,
            "{}",
            case["id"]
        );
    }
}

#[test]
fn a_link_that_is_a_guess_gives_a_note() {
    let library = ("lib/a.sh", "#!/bin/zsh\nsetopt nullglob\n");
    assert_alarm(&[("run", "#!/bin/bash\n. \"./lib/$1.sh\"\n"), library]);
    assert_doubt(&[("run", "#!/bin/bash\n. \"./lib/$1\"\n"), library], "a guess that bash");
    assert_doubt(&[("run", "#!/bin/zsh\n${SHELL:-bash} lib/a.sh\n"), library], "a guess that bash");
    let by_shell =
        [("run", "#!/bin/bash\n. \"./lib/init.$1\"\n"), ("lib/init.zsh", "setopt nullglob\n")];
    assert_doubt(&by_shell, "a guess that bash");
}

#[test]
fn a_path_that_is_picked_by_shell_leads_each_shell_to_its_own_file() {
    let pick = "if [ -n \"$ZSH_VERSION\" ]; then f=a.zsh; else f=a.bash; fi\n. \"./$f\"\n";
    let files = [
        ("lib.sh", pick),
        ("a.zsh", "setopt nullglob\n"),
        ("a.bash", "shopt -s nullglob\nwhence a\n"),
    ];
    assert_eq!(alarms(&Project::with(&files), &["--shell", "bash,zsh"]), ["a.bash:2 zsh-builtin"]);
}

#[test]
fn a_shared_loader_gives_each_shell_only_what_its_own_start_up_file_loads() {
    let files = [
        ("load.sh", "load() { . \"$1\"; }\n"),
        (".bashrc", ". ./load.sh\nload ./a.bash\n"),
        (".zshrc", ". ./load.sh\nload ./a.zsh\nload ./b.bash\n"),
        ("a.bash", "shopt -s nullglob\n"),
        ("b.bash", "shopt -s nullglob\n"),
        ("a.zsh", "setopt nullglob\n"),
    ];
    assert_eq!(alarms(&Project::with(&files), &[]), ["b.bash:1 bash-builtin"]);
}

#[test]
fn a_long_list_gives_a_link_for_each_file_or_a_note() {
    let links = |count: usize| {
        let names: Vec<String> = (0..count).map(|n| format!("part{n}")).collect();
        let script = format!("#!/bin/sh\nfor p in {}; do . \"./$p.sh\"; done\n", names.join(" "));
        let project = Project::with(&[("run", &script)]);
        names.iter().for_each(|name| project.write(&format!("{name}.sh"), ":\n"));
        let chain = project.shdrift(&["chain", "--format", "json"]).json();
        let links = chain["links"].as_array().unwrap().clone();
        let known =
            links.iter().filter(|it| it["target"].is_string() && it["guessed"] == false).count();
        (known, links.iter().any(|it| it["unresolved"].is_string()))
    };
    assert_eq!(links(43), (43, false));
    assert!(links(500).1);
}

#[test]
fn sh_is_only_taken_for_dash_where_nothing_shows_another_system() {
    let test = "#!/bin/sh\n[[ -n $1 ]] && echo yes\n";
    assert_alarm(&[("start", test)]);
    assert_alarm(&[("start", test), ("Dockerfile", "FROM debian:12\nCOPY start /\n")]);
    assert_alarm(&[("start", test), ("Dockerfile", "FROM alpine\nCOPY . .\n")]);
    assert_alarm(&[(
        "start",
        &format!("{test}if command -v brew; then brew update; else apt-get update; fi\n"),
    )]);
    assert_doubt(
        &[("start", test), ("Dockerfile", "FROM node:22-alpine\nCOPY start /\n")],
        "busybox",
    );
    assert_doubt(&[("entrypoint.sh", test)], "container");
    assert_doubt(&[("freebsd/start", test)], "BSD");
    assert_doubt(&[("start", &format!("{test}dnf install -y git\n"))], "sh is bash");
    assert_doubt(&[("start", "#!/bin/sh\ncase $1 in\n  macos) [[ -n $2 ]] ;;\nesac\n")], "macOS");
    let names = ["a", "b", "c", "d", "e"];
    let mut for_macs: Vec<_> = names.map(|name| (name, "#!/bin/bash\nbrew update\n")).into();
    for_macs.push(("start", test));
    assert_doubt(&for_macs, "macOS");
    assert_eq!(alarms(&Project::with(&for_macs), &["start"]), [""; 0]);
    assert_eq!(alarms(&Project::with(&for_macs), &["--shell", "sh", "start"]).len(), 1);
}

#[test]
fn a_branch_for_macos_does_not_excuse_a_syntax_error() {
    assert_alarm(&[("start", "#!/bin/sh\nif [ \"$(uname)\" = Darwin ]; then apps=(a b); fi\n")]);
}

#[test]
fn what_may_keep_a_shell_away_gives_a_note() {
    let again = "#!/bin/sh\n[ \"$TESTING\" ] || exec bash \"$0\" \"$@\"\nlist=(a b)\n";
    assert_doubt(&[("run", again)], "another shell");
    assert_doubt(&[("run", "#!/bin/sh\nhas shopt && shopt -s nullglob\n")], "line 2");
    assert_doubt(&[("run", "#!/bin/sh\ncase $1 in zsh) setopt nullglob ;; esac\n")], "line 2");
    assert_alarm(&[("run", "#!/bin/sh\ncase $SHELL in */zsh) setopt nullglob ;; esac\n")]);
}

#[test]
fn a_shebang_that_nothing_uses_is_no_reason() {
    assert_doubt(
        &[("shortcuts.sh", "#!/bin/sh\nalias a=ls\nalias b=pwd\nfunction c { :; }\n")],
        "a guess",
    );
    assert_eq!(
        alarms(&Project::with(&[(".zshrc", "#!/bin/bash\nsetopt nullglob\n")]), &[]),
        [""; 0]
    );
    let for_shellcheck = "# shellcheck shell=bash\na=(x y)\nprint -r \"${a[1]}\"\n";
    assert_eq!(alarms(&Project::with(&[("a.zsh", for_shellcheck)]), &[]), [""; 0]);
    let caller = ("run", "#!/bin/zsh\n. ./lib.sh\n");
    assert_alarm(&[caller, ("lib.sh", "#!/bin/bash\na=(x y)\necho \"${a[1]}\"\n")]);
    assert_doubt(
        &[caller, ("lib.sh", "#!/bin/bash\na=(x y)\nprint -r \"${a[1]}\"\n")],
        "written for zsh",
    );
    let suite = |count: usize| {
        let project = Project::empty();
        (0..count).for_each(|n| project.write(&format!("tests/{n}"), "#!/bin/sh\n[[ -n $1 ]]\n"));
        alarms(&project, &["--no-run"]).len()
    };
    assert_eq!((suite(3), suite(4)), (3, 0));
}

#[test]
fn a_shell_that_sources_a_program_gets_no_further_than_it_can_parse() {
    let code = "#!/bin/bash\nlist=(a b)\nshow() { pushd /; }\n";
    let found = |main: &str| {
        let files = [("run", "#!/bin/sh\n. ./tool\nshow\n"), ("tool", &format!("{code}{main}"))];
        alarms(&Project::with(&files), &["--no-run"])
    };
    assert_eq!(found("show\n"), ["tool:2 array-syntax"]);
    assert_eq!(found(""), ["tool:2 array-syntax", "tool:3 bash-builtin"]);
}

#[test]
fn a_library_that_tests_for_zsh_is_checked_under_both_shells() {
    let code =
        "[ -n \"$ZSH_VERSION\" ] && name=zsh\nfirst() { local a=(x y); echo \"${a[0]}\"; }\n";
    assert_alarm(&[("lib.sh", code)]);
    assert_doubt(&[("lib.bash", code)], "a guess that zsh");
    let switching = format!("{code}setup() {{ setopt | grep -q ksharrays; }} 2>/dev/null\n");
    let findings =
        Project::with(&[("lib.sh", &switching)]).check(&["--select", "array-index"]).json();
    assert!(text(&findings["findings"][0]["doubt"]).contains("option"), "{findings:#}");
    let program = format!("#!/bin/bash\n{code}first\n");
    assert_eq!(alarms(&Project::with(&[("install", &program)]), &[]), [""; 0]);
}

#[test]
fn text_that_a_script_prints_is_checked_under_the_shell_that_will_read_it() {
    let script = |code: &str| format!("#!/bin/bash\n{code}\n");
    for code in [
        "echo 'shopt -s nullglob' >> ~/.zshrc",
        "echo '[[ -d ~/bin ]] && export A=1' | sudo tee -a /etc/profile.d/a.sh",
        "cat > hook <<'END'\n#!/bin/sh\nlist=(a b)\nEND",
        "cat > \"$1/activate\" <<'END'\nleave() { local status=1; }\nEND",
        "# For bash and zsh: eval \"$(tool init)\"\ninit() {\n  echo 'export A=${B,,}'\n}",
    ] {
        assert_alarm(&[("tool", &script(code))]);
    }
    let by_shell = "case $1 in zsh) rc=.zshrc ;; *) rc=.bashrc ;; esac\n\
        if [ \"$1\" = zsh ]; then echo 'alias -g A=b' >> ~/$rc; fi";
    for code in
        [by_shell, "echo 'shopt -s nullglob' >> ~/.bashrc", "echo 'export A=${B,,}' >> notes"]
    {
        assert_eq!(alarms(&Project::with(&[("tool", &script(code))]), &[]), [""; 0], "{code}");
    }
    assert_alarm(&[
        ("install", &script("echo \"source $PWD/lib.bash\" >> ~/.zshrc")),
        ("lib.bash", "shopt -s nullglob\n"),
    ]);
}

#[test]
fn output_that_another_script_evaluates_runs_under_that_ones_shell() {
    let tool = "#!/bin/bash\ncase $1 in\n  env) echo 'shopt -s nullglob' ;;\n  help) echo 'shopt -s extglob' ;;\nesac\n";
    let project = Project::with(&[("tool", tool), (".zshrc", "eval \"$(./tool env)\"\n")]);
    assert_eq!(alarms(&project, &[]), ["tool:3 bash-builtin"]);
}

#[test]
fn a_proof_holds_the_conditions_on_the_way() {
    let proof =
        |code: &str| only_finding(&[("a.sh", code)], &["--shell", "bash,zsh"])["proof"].take();
    let guarded =
        proof("#!/bin/bash\n[ -f x ] || exit\n[ -n \"$ZSH_VERSION\" ] && echo \"${1,,}\"\n");
    assert_eq!(guarded["verdict"], "differs");
    let script = text(&guarded["script"]);
    assert!(
        script.contains("# taken to succeed: [ -f x ]\n{ [ -n \"$ZSH_VERSION\" ]; }"),
        "{script}"
    );

    let picked = proof("#!/bin/zsh\ncase $1 in Mode-*) echo \"${1:l}\" ;; esac\n");
    assert!(
        picked["verdict"] == "differs" && text(&picked["chosen"][0]).contains("Mode-"),
        "{picked:#}"
    );
    // The one value that the shells print differently does not get there.
    let other = proof("#!/bin/bash\nx=a\nmake && x='a\\tb'\n[ \"$x\" = a ] && echo \"$x\"\n");
    assert_ne!(other["verdict"], "differs", "{other:#}");
}

#[test]
fn a_shell_that_a_run_shows_to_turn_back_gets_no_alarm() {
    let code = "#!/bin/sh\nif ! (umask -S) >/dev/null 2>&1; then pushd /; fi\n";
    let finding = only_finding(&[("run", code)], &[]);
    assert_eq!((text(&finding["severity"]), text(&finding["proof"]["verdict"])), ("note", "same"));
}

#[test]
fn one_line_is_the_cause_of_many_findings_and_few_of_them_are_run() {
    let library: String = (0..60).map(|n| format!("whence tool{n}\n")).collect();
    let project = Project::with(&[("run", "#!/bin/bash\n. ./lib.zsh\n"), ("lib.zsh", &library)]);
    let report = project.check(&[]).json();
    let findings = report["findings"].as_array().unwrap();
    assert!(findings.iter().all(|it| it["cause"] == serde_json::json!({"path": "run", "line": 2})));
    let run = findings.iter().filter(|it| it["proof"]["verdict"] != "not-run").count();
    assert_eq!((findings.len(), run), (60, 10));
    let short = project.shdrift(&["check", "--format", "short"]).stdout;
    assert!(short.starts_with("run:2:1: cause:") && short.lines().count() < 15, "{short}");
    assert!(only_finding(&[("run", "#!/bin/sh\nlist=(a b)\n")], &[])["cause"].is_null());
}
