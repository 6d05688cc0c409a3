//! Advice is code too. Each test takes the code out of a finding's advice and puts it in the script.
//! The result must get no finding, and must do in each shell what the advice promises.
//!
//! What signals a process runs in the sandbox. Each tmux has a socket of its own.

use std::process::Command;

use regex::Regex;

use crate::measure::{self, Shell};
use crate::support::{Outcome, Project, text};

const SHELLS: [Shell; 3] = [Shell::Bash, Shell::Zsh, Shell::Sh];

/// The rule and the advice of each finding of an audit.
fn audit(shell: Shell, code: &str) -> Vec<(String, String)> {
    let project = Project::with(&[("a.sh", &format!("#!/bin/{}\n{code}\n", shell.name()))]);
    let report = project.shdrift(&["audit", "--no-run", "--format=json"]).json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|it| (text(&it["rule"]).to_owned(), text(&it["advice"]).to_owned())).collect()
}

/// The pieces of code in the advice that `code` gets from a rule.
#[track_caller]
fn advised(shell: Shell, rule: &str, code: &str) -> Vec<String> {
    let found = audit(shell, code).into_iter().find(|it| it.0 == rule);
    let (_, advice) = found.unwrap_or_else(|| panic!("no {rule} under {shell:?} in:\n{code}"));
    let pieces = advice.split('`').skip(1).step_by(2);
    pieces.filter(|it| !it.starts_with("shdrift")).map(str::to_owned).collect()
}

#[track_caller]
fn clean(shell: Shell, code: String) -> String {
    assert_eq!(audit(shell, &code), [], "under {shell:?} in:\n{code}");
    code
}

fn sandboxed(shell: Shell, code: &str) -> String {
    let proof = measure::compare(code, &[shell]);
    proof.runs.first().unwrap_or_else(|| panic!("{proof:?}")).stdout.clone()
}

fn program(shell: Shell) -> &'static str {
    if shell == Shell::Sh { "dash" } else { shell.name() }
}

/// The sessions `w-1` and `w-10`, each with the windows `job` and `jobs`. Their panes are `%0` to `%3`.
struct Server(Project);

impl Server {
    fn start() -> Server {
        let server = Server(Project::empty());
        for name in ["w-1", "w-10"] {
            server.tmux(&format!("new-session -d -s {name} -n job cat")).expect_status(0);
            server.tmux(&format!("new-window -d -t ={name}: -n jobs cat")).expect_status(0);
        }
        server
    }

    fn command(&self, shell: Shell, code: &str) -> Command {
        let own = "tmux() { command tmux -S ./socket -f /dev/null \"$@\"; }";
        let mut command = self.0.command(program(shell));
        command.env_remove("TMUX").env_remove("TMUX_PANE").env("TMUX_TMPDIR", self.0.root());
        command.env("ZDOTDIR", self.0.root()).args(["-c", &format!("{own}\n{code}"), "a.sh"]);
        command
    }

    fn tmux(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(Shell::Sh, &format!("tmux {arguments}")))
    }

    fn panes(&self) -> String {
        self.tmux("list-panes -a -F '#{pane_id}'").stdout.replace('\n', "")
    }

    /// The panes that `send-keys -X cancel` has not reached, after all were put in copy mode.
    fn untouched_by(&self, command: &mut Command) -> String {
        for pane in self.panes().split('%').skip(1) {
            self.tmux(&format!("copy-mode -t %{pane}")).expect_status(0);
        }
        Outcome::of(command);
        self.tmux("list-panes -a -F '#{?pane_in_mode,#{pane_id},}'").stdout.replace('\n', "")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.tmux("kill-server");
    }
}

const ALL: &str = "%0%1%2%3";

fn filled(piece: &str) -> String {
    piece.replace("SESSION", "w-1").replace("WINDOW", "job").replace("PANE'", "0'")
}

#[test]
fn a_named_target_ends_that_one_alone() {
    for (shell, (kill, left)) in SHELLS.into_iter().flat_map(|shell| {
        [("session", "%2%3"), ("window", "%1%2%3"), ("pane", "%1%2%3")].map(|it| (shell, it))
    }) {
        let code = format!("tmux kill-{kill}");
        let [named, own] = &advised(shell, "tmux-missing-target", &code)[..] else { panic!() };
        let (server, named) = (Server::start(), clean(shell, format!("{code} {}", filled(named))));
        Outcome::of(&mut server.command(shell, &named)).expect_status(0);
        // With the target gone, its longer namesake is safe.
        Outcome::of(&mut server.command(shell, &named)).expect_status(1);
        assert_eq!(server.panes(), left, "{named}");

        let (server, own) = (Server::start(), clean(shell, format!("{code} {own}")));
        Outcome::of(&mut server.command(shell, &own));
        assert_eq!(server.panes(), ALL, "outside tmux: {own}");
        Outcome::of(server.command(shell, &own).env("TMUX_PANE", "%0")).expect_status(0);
        assert_eq!(server.panes(), left, "{own}");
    }
}

#[test]
fn keys_go_to_the_named_pane() {
    for shell in SHELLS {
        let code = "tmux new-window -d cat\ntmux send-keys -X cancel";
        let [named, keeps_id] = &advised(shell, "tmux-missing-target", code)[..] else { panic!() };
        let server = Server::start();
        let named = clean(shell, code.replace("-X", &format!("{} -X", filled(named))));
        assert!(server.untouched_by(&mut server.command(shell, &named)).starts_with("%1%2%3"));
        let by_id =
            format!("pane=$(tmux new-window -d {keeps_id} cat)\ntmux send-keys -t \"$pane\" a");
        Outcome::of(&mut server.command(shell, &clean(shell, by_id))).expect_status(0);
    }
}

#[test]
fn an_empty_target_is_refused_and_any_other_still_works() {
    for shell in SHELLS {
        let advise = |code: &str| {
            let advice = &advised(shell, "tmux-missing-target", code)[0];
            clean(shell, code.replace("-t \"$1\"", advice))
        };
        let (server, send) = (Server::start(), advise("tmux send-keys -t \"$1\" -X cancel"));
        for (target, left) in
            [("", ALL), ("%0", "%1%2%3"), ("w-1", "%1%2%3"), ("w-1:jobs", "%0%2%3")]
        {
            assert_eq!(
                server.untouched_by(server.command(shell, &send).arg(target)),
                left,
                "{send}"
            );
        }
        for (kill, target, left) in
            [("pane", "%3", "%0%1%2"), ("window", "w-1:jobs", "%0%2"), ("session", "w-1", "%2")]
        {
            let (code, before) = (advise(&format!("tmux kill-{kill} -t \"$1\"")), server.panes());
            Outcome::of(server.command(shell, &code).arg(""));
            assert_eq!(server.panes(), before, "{code}");
            Outcome::of(server.command(shell, &code).arg(target)).expect_status(0);
            assert_eq!(server.panes(), left, "{code}");
        }
    }
}

#[test]
fn a_handler_skips_an_empty_target_and_goes_on() {
    for shell in SHELLS {
        let kill = "tmux kill-pane -t \"$pane\"";
        let code = format!("pane=\ntrap '{kill}; echo rest' EXIT");
        let advice = advised(shell, "tmux-missing-target", &code)[0].replace("tmux …", kill);
        let (server, code) = (Server::start(), clean(shell, code.replace(kill, &advice)));
        assert_eq!(Outcome::of(&mut server.command(shell, &code)).stdout, "rest\n");
        assert_eq!(server.panes(), ALL);
    }
}

#[test]
fn a_query_answers_for_the_scripts_own_pane() {
    for shell in SHELLS {
        let code = "me=$(tmux display-message -p '#{pane_id}')\necho \"$me\"";
        let advice = &advised(shell, "tmux-missing-target", code)[0];
        let (server, code) =
            (Server::start(), clean(shell, code.replace("-p", &format!("-p {advice}"))));
        assert_eq!(Outcome::of(server.command(shell, &code).env("TMUX_PANE", "%1")).stdout, "%1\n");
    }
}

#[test]
fn an_exact_target_hits_its_session_and_never_a_longer_one() {
    let target = Regex::new(r"-t \S+").unwrap();
    let made = "for n in 1 10; do tmux new-session -d -s \"w-$n\" cat; done";
    for shell in SHELLS {
        for line in [
            "tmux has-session -t w-1",
            "tmux kill-session -t w-1",
            "tmux send-keys -t w-1 a",
            "tmux send-keys -t w-1:job a",
            "tmux capture-pane -p -t w-1",
        ] {
            let advice =
                filled(&advised(shell, "tmux-prefix-target", &format!("{made}\n{line}"))[1]);
            let line = target.replace(line, advice).into_owned();
            clean(shell, format!("{made}\n{line}"));
            let server = Server::start();
            Outcome::of(&mut server.command(shell, &line)).expect_status(0);
            server.tmux("kill-session -t =w-1");
            Outcome::of(&mut server.command(shell, &line)).expect_status(1);
        }
    }
}

#[test]
fn a_pane_is_found_only_with_a_colon_after_the_exact_name() {
    for line in [
        "capture-pane @@ -p",
        "display-message @@ -p '#S' | grep -q .",
        "kill-pane @@",
        "set-buffer a; tmux paste-buffer @@",
        "respawn-pane @@ -k cat",
        "select-pane @@",
        "send-keys @@ a",
        "set-option @@ status off",
        "split-window @@ cat",
    ] {
        let (server, with) =
            (Server::start(), |it: &str| format!("tmux {}", line.replace("@@", it)));
        let code = with("-t '=w-1'");
        let advice = filled(&advised(Shell::Sh, "tmux-exact-pane-target", &code)[0]);
        Outcome::of(&mut server.command(Shell::Sh, &code)).expect_status(1);
        let code = clean(Shell::Sh, with(&advice));
        Outcome::of(&mut server.command(Shell::Sh, &code)).expect_status(0);
    }
}

#[test]
fn a_script_can_spare_the_users_sessions() {
    for shell in SHELLS {
        let advice = advised(shell, "tmux-shared-server", "tmux kill-server");
        clean(shell, format!("tmux {} kill-server", advice[0]));
        let code = clean(shell, format!("tmux kill-session {}", filled(&advice[1])));
        let server = Server::start();
        Outcome::of(&mut server.command(shell, &code)).expect_status(0);
        assert_eq!(server.panes(), "%2%3");
    }
}

#[test]
fn tmux_knows_the_signs_of_life() {
    let code = "if tmux has-session -t '=w-1'; then echo 'it is busy'; fi";
    let advice = advised(Shell::Sh, "existence-as-activity", code);
    let [wait, formats @ ..] = &advice[..] else { panic!() };
    let server = Server::start();
    let waits = clean(Shell::Sh, format!("{wait} -S built; {wait} built"));
    Outcome::of(&mut server.command(Shell::Sh, &waits)).expect_status(0);
    for format in formats {
        assert_ne!(server.tmux(&format!("display -p -t %0 '{format}'")).stdout.trim(), "");
    }
}

#[test]
fn the_advised_trap_kills_the_job_however_the_script_ends() {
    let script = |trap: &str| format!("set -e\n./server &\n{trap}\n./checks.sh\nkill \"$pid\"");
    for shell in SHELLS {
        let advice = advised(shell, "happy-path-cleanup", &script("pid=$!")).join("\n");
        clean(shell, script(&advice));
        // The job holds the pipe open, so a run in which it survives ends at the time limit.
        for (end, status) in
            [("false", "1"), ("sh -c 'kill $PPID'", "143"), ("kill $pid; wait", "0")]
        {
            let code = format!("(\nset -e\nsleep 99 &\n{advice}\n{end}\nexit 0\n)\necho $?");
            assert_eq!(
                sandboxed(shell, &format!("{{ {code}; }} | cat; echo over")),
                format!("{status}\nover\n"),
                "{shell:?}: {code}"
            );
        }
        let with_trap = |kill: &str| format!("trap '{kill}rm -f log' EXIT\n{}", script("pid=$!"));
        let advice = advised(shell, "happy-path-cleanup", &with_trap(""));
        clean(
            shell,
            format!("{}\n{}", advice[2..].join("\n"), with_trap(&format!("{}; ", advice[1]))),
        );
    }
}

#[test]
fn a_signal_that_is_turned_into_an_exit_cleans_up_once() {
    let script = |traps: &str| format!("mkdir lock\n{traps}\nwhile :; do ./poll; done");
    for shell in SHELLS {
        let advice = &advised(shell, "trap-no-exit", &script("trap 'rmdir lock' INT TERM"))[0];
        clean(shell, script(&format!("trap 'rmdir lock' EXIT\n{advice}")));
        for signal in ["HUP", "INT", "TERM"] {
            let code =
                format!("trap 'echo clean' EXIT\n{advice}\nkill -{signal} $$\necho 'ran on'");
            assert_eq!(sandboxed(shell, &code), "clean\n", "{shell:?}: {signal}");
        }
    }
}

#[test]
fn only_a_yes_gets_past_the_advised_prompt() {
    let script = |ask: &str| format!("printf 'Stop all? '\n{ask}\ntmux -L team kill-server");
    for shell in SHELLS {
        let asks = "read -r reply\n[ \"$reply\" = n ] && exit";
        let advice = &advised(shell, "prompt-as-guard", &script(asks))[0];
        clean(shell, script(advice));
        let code = format!(
            "for a in 'y\\n' 'n\\n' '\\n' ''; do printf \"$a\" | ({advice}; echo stop); done"
        );
        assert_eq!(sandboxed(shell, &code), "stop\n");
    }
}

/// These look at processes, which the sandbox hides. They signal none.
#[test]
fn a_process_can_be_told_from_others() {
    for shell in SHELLS {
        let printed = |code: &str| {
            Outcome::of(Project::empty().command(program(shell)).args(["-c", code])).stdout
        };
        let search =
            advised(shell, "kill-by-name", "node app &\npkill node")[1].replace("NAME", "node");
        let search = clean(shell, search).replace("pkill", "pgrep").replace("node", "sh");
        let code = format!("sh -c 'echo $$; {}; :'; :", search.replace("$$", "$PPID"));
        let found = printed(&code);
        assert!(
            matches!(found.lines().collect::<Vec<_>>()[..], [own, listed] if own == listed),
            "{found}"
        );

        let script = |check: &str| format!("pid=$(cat relay.pid)\n{check} kill \"$pid\"");
        let look = &advised(shell, "stale-pidfile", &script(""))[0];
        clean(shell, script(&format!("{look} | grep -q relay &&")));
        assert!(printed(&format!("pid=$$; {look}; : relay")).contains("relay"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_lock_keeps_a_second_copy_out_only_while_the_first_runs() {
    for shell in SHELLS {
        let code =
            "if [ -f relay.pid ]; then echo 'already running'; exit 1; fi\necho $$ >relay.pid";
        let lock = clean(shell, advised(shell, "stale-pidfile", code)[0].replace("FILE", "lock"));
        let code = format!("({lock}; echo first; ({lock}; echo second); :); ({lock}; echo third)");
        assert_eq!(sandboxed(shell, &code), "first\nthird\n");
    }
}

#[test]
fn a_job_that_is_gone_no_longer_ends_the_script() {
    let ended = "set -e\n(exit 3) &\npid=$!\n";
    for shell in SHELLS {
        let code = format!("{ended}wait \"$pid\"\nrc=$?\necho \"$rc\"");
        let advice = &advised(shell, "errexit-skips-cleanup", &code)[0];
        assert_eq!(sandboxed(shell, &code), "");
        let code = clean(shell, format!("{ended}{advice}\necho \"$rc\""));
        assert_eq!(sandboxed(shell, &code), "3\n");

        let script = |end: &str| format!("{ended}wait\nkill \"$pid\" 2>/dev/null {end}\necho rest");
        let advice = &advised(shell, "errexit-skips-cleanup", &script(""))[0];
        assert_eq!(sandboxed(shell, &script("")), "");
        assert_eq!(sandboxed(shell, &clean(shell, script(advice))), "rest\n");
    }
}

#[test]
fn the_advised_handler_runs_while_the_server_does() {
    let script = |kill: &str, server: &str| {
        format!("echo $$ >run.pid\ntrap '{kill}echo stopped; exit' TERM\n{server}")
    };
    for shell in SHELLS {
        let advice = advised(shell, "trap-deferred", &script("", "./server"));
        let [start, wait, kill] = &advice[..] else { panic!("{advice:?}") };
        let mended =
            |server: &str| script(&format!("{kill}; "), &format!("{server} {start}\n{wait}"));
        clean(shell, mended("./server"));
        let code = format!("(sleep 0.2; kill $$) &\n{}", mended("sleep 99"));
        assert_eq!(sandboxed(shell, &code), "stopped\n", "{shell:?}");
    }
}

#[test]
fn the_advised_lock_is_taken_in_one_step() {
    let script = |take: &str| format!("lock=queue.lock\n{take}\necho in");
    for shell in SHELLS {
        let two_steps = "while [ -e \"$lock\" ]; do sleep 1; done\ntouch \"$lock\"";
        let take = advised(shell, "unsafe-lock-file", &script(two_steps)).remove(0);
        let held = "mkdir queue.lock\n(sleep 0.2; echo out; rmdir queue.lock) &";
        let code = format!("{held}\n{}\nmkdir \"$lock\" || echo held", clean(shell, script(&take)));
        assert_eq!(sandboxed(shell, &code), "out\nin\nheld\n");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_that_closes_the_descriptor_leaves_the_lock_free() {
    let script = |end: &str| format!("exec 9>lock\nflock 9\nnohup sleep 99 >log 2>&1 {end} &");
    for shell in SHELLS {
        let advice = &advised(shell, "inherited-lock", &script(""))[0];
        let next_run = |first: String| {
            let code =
                format!("({first}\necho $! >pid)\nflock -w 0.5 lock echo free; kill $(cat pid)");
            sandboxed(shell, &code)
        };
        assert_eq!(next_run(script("")), "");
        assert_eq!(next_run(clean(shell, script(advice))), "free\n");
    }
}

#[test]
fn the_safe_forms_of_the_pages_get_no_finding_under_any_shell() {
    let safe = Regex::new(r"(?s)```sh safe\n#![^\n]*\n(.*?)```").unwrap();
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rules")).unwrap();
    let pages = pages.map(|it| std::fs::read_to_string(it.unwrap().path()).unwrap());
    let (mut count, mut faults) = (0, Vec::new());
    for page in pages.filter(|it| it.contains("group = \"lifecycle\"")) {
        for (code, shell) in
            safe.captures_iter(&page).flat_map(|it| SHELLS.map(|shell| (it[1].to_owned(), shell)))
        {
            count += 1;
            faults.extend(audit(shell, &code).iter().map(|it| format!("{shell:?} {it:?}\n{code}")));
        }
    }
    assert!(count > 0 && faults.is_empty(), "{}", faults.join("\n"));
}
