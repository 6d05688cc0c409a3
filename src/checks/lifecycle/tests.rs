//! Each rule on a script held in memory, beside the smallest change that makes it safe.

use crate::base::rule::Rule;
use crate::chain::fixture;

/// For each finding of the rule, whether it is an alarm and not a note.
fn findings(rule: Rule, script: &str) -> Vec<bool> {
    let text = format!("#!/bin/bash\n{script}\n");
    let settings = fixture::settings_with(&text, &format!("--select {}", rule.name));
    let project = fixture::project_of(&settings);
    let suspects = super::check(&project, fixture::file(&project, "main.sh"), &settings);
    assert!(suspects.iter().all(|it| it.finding.rule == rule), "in:\n{text}");
    suspects.iter().map(|it| it.finding.doubt.is_none()).collect()
}

/// `script` has its `@@` replaced by each of `hazards`, which get one finding, and of `safe`.
#[track_caller]
fn expect(rule: Rule, script: &str, hazards: &[&str], safe: &[&str]) {
    for part in hazards.iter().chain(safe) {
        let script = script.replace("@@", part);
        let count = usize::from(hazards.contains(part));
        assert_eq!(findings(rule, &script).len(), count, "in:\n{script}");
    }
}

/// The same, where each of `alarms` gets one alarm, and each of `notes` one note.
#[track_caller]
fn expect_notes(rule: Rule, script: &str, alarms: &[&str], notes: &[&str]) {
    for part in alarms.iter().chain(notes) {
        let script = script.replace("@@", part);
        assert_eq!(findings(rule, &script), [alarms.contains(part)], "in:\n{script}");
    }
}

#[test]
fn a_target_may_be_empty_however_the_failure_is_ignored() {
    let hazards = [
        "pane=$(grep lead panes.txt) || true",
        "pane=$(grep lead panes.txt) || :",
        "pane=$(grep lead echo-panes.txt) || true",
    ];
    let safe = ["pane=$(grep lead panes.txt) || exit", "pane=%1"];
    expect(Rule::TmuxMissingTarget, "@@; tmux send-keys -t \"$pane\" go", &hazards, &safe);
}

#[test]
fn a_target_is_a_prefix_unless_it_is_exact() {
    let script = "for n in 1 10; do tmux new-session -d -s w-$n a; done; tmux kill-session -t @@";
    expect(Rule::TmuxPrefixTarget, script, &["w-1"], &["=w-1"]);
}

#[test]
fn only_the_users_own_server_is_shared() {
    expect(Rule::TmuxSharedServer, "tmux @@ kill-server", &[""], &["-L team", "-S ./socket"]);
}

#[test]
fn a_kill_by_name_is_safe_among_own_children() {
    expect(Rule::KillByName, "pkill @@ node", &["", "-f"], &["-P $$"]);
}

#[test]
fn a_signal_handler_must_exit() {
    let script = "stop() { rm -f a.pid; @@; }; trap stop INT; while :; do work; done";
    expect(Rule::TrapNoExit, script, &["echo bye"], &["exit 130"]);
}

#[test]
fn a_trap_is_overwritten_only_in_its_own_process() {
    let script = "a & pid=$!; trap 'kill $pid' EXIT; @@; work";
    expect(Rule::TrapOverwritten, script, &["trap 'rm x' EXIT"], &["(trap 'rm x' EXIT; work)"]);
}

#[test]
fn a_local_is_gone_when_the_trap_runs() {
    let script = "start() { a & @@ pid=$!; trap 'kill \"$pid\"' EXIT; }; start; work";
    expect(Rule::TrapLocalVariable, script, &["local"], &[""]);
}

#[test]
fn a_kill_that_an_error_skips_needs_a_trap() {
    let script = "set -e; ./server & pid=$!; @@; ./checks.sh; kill $pid";
    expect(Rule::HappyPathCleanup, script, &[":"], &["trap 'kill $pid' EXIT"]);
}

#[test]
fn a_stored_pid_needs_a_look_at_its_process() {
    let script = "pid=$(cat run/a.pid); @@ kill \"$pid\"";
    expect(Rule::StalePidfile, script, &[""], &["ps -p \"$pid\" -o args= | grep -q relay &&"]);
}

#[test]
fn a_job_with_no_output_is_not_known_to_have_started() {
    let script = "nohup ./listener.sh >@@ 2>&1 &\necho 'listener started'";
    expect(Rule::SilencedFailure, script, &["/dev/null"], &["listener.log"]);
}

#[test]
fn an_unknown_status_is_not_health() {
    let script = "probe-agent; case $? in 3) echo dead ;; @@) echo healthy ;; esac";
    expect(Rule::DefaultVotesHealthy, script, &["*"], &["0"]);
}

#[test]
fn each_code_of_a_callee_needs_an_arm() {
    let script = "./probe.sh; case $? in 0) echo working ;; @@) echo gone ;; esac
--- probe.sh
#!/bin/bash
[ -e a ] && exit 4
[ -e b ] && exit 5
exit 0";
    expect(Rule::UnhandledExitCode, script, &["4"], &["4|5"]);
}

#[test]
fn the_end_of_input_must_not_mean_yes() {
    let script = "read -r -p 'Stop all? ' answer; @@ tmux -L team kill-server";
    expect(Rule::PromptAsGuard, script, &["[[ $answer == n ]] ||"], &["[[ $answer == y ]] &&"]);
}

#[test]
fn a_session_that_exists_is_not_busy() {
    let script = "if tmux has-session -t =a; then echo 'a @@'; fi";
    expect(Rule::ExistenceAsActivity, script, &["is busy"], &["exists"]);
}

#[test]
fn one_windows_end_must_not_kill_the_others() {
    let script = "tmux -L c new-session -d -s c -n lead
tmux -L c new-window -d -t =c: -n build agent
tmux -L c send-keys -t =c:lead 'agent; @@' Enter";
    expect(Rule::TeardownOnExit, script, &["tmux -L c kill-session -t =c"], &["echo done"]);
}

#[test]
fn a_flag_with_a_value_hides_no_target() {
    let script = "tmux send-keys -c /dev/pts/1 -t @@ go";
    expect(Rule::TmuxMissingTarget, script, &["\"$1\""], &["%1"]);
    let script = "tmux run-shell -c /tmp 'tmux @@ kill-server'";
    expect(Rule::TmuxSharedServer, script, &[""], &["-L team"]);
}

#[test]
fn a_semicolon_at_the_end_of_a_word_ends_a_tmux_command() {
    let hazards = [r"-s a\;", "-s 'a;'", "-s \"$1;\"", "-s a';'", r"-d\;"];
    expect(Rule::TmuxSharedServer, "tmux new @@ kill-server", &hazards, &[r"-s 'a\;'", "-s 'a;b'"]);
    expect(Rule::TmuxSharedServer, "tmux @@ new -d", &[r"kill-server\;"], &[r"start-server\;"]);
    let script = r"tmux kill-session -t @@\; new -d";
    expect(Rule::TmuxMissingTarget, script, &["\"$1\""], &["\"=${1:?}\""]);
}

#[test]
fn a_handler_may_begin_with_a_plus() {
    let script = "+log() { rm -f a.pid; @@; }; trap '+log' INT; while :; do work; done";
    expect(Rule::TrapNoExit, script, &["echo bye"], &["exit 130"]);
}

#[test]
fn a_handler_must_stop_the_agent_that_the_script_waits_for() {
    let script = "trap '@@ exit' INT TERM; claude -p go & pid=$!; wait \"$pid\"";
    expect(Rule::OrphanedChild, script, &["", "rm a.pid;"], &["kill $pid;", "pkill -P $$;"]);
    let script = "@@ & pid=$!; while kill -0 $pid; do sleep 1; done";
    let hazards = ["timeout 60 codex exec go", "\"$CLAUDE_BIN\" -p go", "npm run dev"];
    expect(
        Rule::OrphanedChild,
        script,
        &hazards,
        &["claude --version", "gzip log", "nohup claude -p go"],
    );
}

#[test]
fn a_kill_must_reach_the_work() {
    let script = "turn() { claude -p go; echo done; }; @@ & pid=$!; trap 'kill $pid' EXIT; wait";
    let hazards = ["turn", "claude -p go | tee log", "(while :; do ./server; done)"];
    let safe = ["claude -p go", "(exec ./server)", "(while sleep 1; do date; done)"];
    expect(Rule::OrphanedChild, script, &hazards, &safe);
    let script =
        "./run.sh & pid=$!; trap 'kill $pid' TERM; wait\n--- run.sh\n#!/bin/bash\n@@ ./game";
    expect(Rule::OrphanedChild, script, &[""], &["exec"]);
    let script =
        "limit() { \"$@\" & (sleep 9; kill $!) @@ & dog=$!; wait; kill $dog; }; x=$(limit a)";
    expect(Rule::OrphanedChild, script, &[""], &[">/dev/null"]);
}

#[test]
fn an_agent_in_the_foreground_must_get_the_signal() {
    let script = "while :; do timeout @@ claude -p go | tee log; done";
    expect_notes(Rule::OrphanedChild, script, &["600"], &["--foreground 600", "60"]);
    let script = "@@; while :; do claude -p go; done";
    expect_notes(Rule::OrphanedChild, script, &["echo $$ >a.pid", "trap 'rm x' EXIT"], &[":"]);
    let script =
        "@@ ./server\n--- Dockerfile\nFROM debian\nCOPY main.sh /\nENTRYPOINT [\"/main.sh\"]";
    expect(Rule::OrphanedChild, script, &[""], &["exec"]);
}

#[test]
fn a_cleanup_must_spare_uncommitted_work() {
    let script = "git worktree add \"$w\"; tidy() { @@; }; trap tidy EXIT; claude -p go";
    let hazards = ["git worktree remove -f \"$w\"", "rm -rf \"$w\"", "git -C \"$w\" reset --hard"];
    let safe = ["git worktree remove \"$w\"", "rm -rf \"$logs\"", "git stash; git reset --hard"];
    expect(Rule::CleanupLosesWork, script, &hazards, &safe);
    let script = "git worktree remove @@ \"$w\"; git worktree add \"$w\"; claude -p go";
    expect(Rule::CleanupLosesWork, script, &["--force"], &[""]);
}

#[test]
fn a_start_must_ask_before_it_ends_a_session() {
    let script = "@@ tmux kill-session -t =a; tmux new-session -d -s a agent";
    let safe = ["[ \"$1\" = -f ] &&", "read -r ok; [ \"$ok\" = y ] || exit;"];
    expect(Rule::StartKillsSession, script, &["", "tmux has-session -t =a &&"], &safe);
}

#[test]
fn a_restart_must_wait_for_the_death() {
    let script = "stop() { kill \"$(cat a.pid)\"; @@; }; start() { ./server & }; stop; start";
    let safe = ["while kill -0 \"$(cat a.pid)\"; do sleep 1; done"];
    expect(Rule::KillWithoutWait, script, &[":", "sleep 2"], &safe);
    let script = "pid=$(cat a.pid); kill @@ \"$pid\"; rm -f a.pid";
    expect(Rule::KillWithoutWait, script, &["", "-INT"], &["-9", "-HUP"]);
}

#[test]
fn a_pid_must_be_that_of_the_process_which_is_meant() {
    expect(Rule::SubshellPid, "( echo @@ >a.pid; work ) &", &["$$"], &["$BASHPID"]);
    let script = "trap 'kill ${all[@]}' EXIT; for a in $@; do work & all+=($!); @@; done";
    expect(Rule::ReapedPid, script, &["wait $!"], &[":", "wait $!; all=()"]);
    let hazards = ["lsof -ti :80 | xargs kill", "fuser -k 80/tcp", "npx kill-port 80"];
    expect(Rule::KillByPort, "@@", &hazards, &["fuser 80/tcp", "kill $(lsof -t own.log)"]);
}

#[test]
fn a_lock_must_be_given_up_before_a_callee_takes_it() {
    let script = "save() { flock a.lock touch a; }; exec 9>a.lock; flock 9; @@ save";
    expect(Rule::NestedLock, script, &[""], &["flock -u 9;", "exec 9>&-;"]);
}

#[test]
fn a_handler_needs_its_functions() {
    let safe = ["mark_down", "pg_ctl stop", "sync"];
    expect(
        Rule::TrapMissingFunction,
        "mark_down() { :; }; trap '@@' EXIT; work",
        &["mark_up", "cleanup"],
        &safe,
    );
    expect(Rule::TrapMissingFunction, "@@; trap mark_up EXIT; work", &[":"], &[". \"$1\""]);
}

#[test]
fn a_number_depends_on_the_users_settings() {
    let script = "tmux new -d -s a -n w; tmux send-keys -t @@ go";
    expect(Rule::TmuxWindowIndex, script, &["a:0", "a:w.1"], &["a:w", "%1"]);
    expect(Rule::TmuxWindowIndex, "@@; tmux send -t a:1 go", &[":"], &["tmux set -g base-index 1"]);
}

#[test]
fn a_failure_that_is_expected_must_not_end_the_script() {
    let rule = Rule::ErrexitSkipsCleanup;
    let hazards = ["kill $p || :; wait $p", "wait $p; code=$?", "pkill -P $p 2>/dev/null"];
    let safe = ["kill $p; wait $p || :", "wait $p", "kill -0 $p && kill $p 2>/dev/null"];
    expect(rule, "set -e; work & p=$!; @@; report", &hazards, &safe);
    let script = "set -e; stop() { kill $p 2>/dev/null; rm a.pid; }; @@";
    expect(rule, script, &["stop", "trap stop EXIT"], &["stop || :", "set +e; stop"]);
    expect(rule, "set -e; trap 'kill $p; @@' EXIT; work", &["rm a.pid"], &["echo bye"]);
}

#[test]
fn only_a_shells_own_job_can_be_waited_for() {
    let rule = Rule::WaitForNonChild;
    let script = "spawn() { work >log & p=$!; echo $p; }; @@; wait $p; merge";
    expect(rule, script, &["p=$(spawn)"], &["spawn"]);
    expect(rule, "work & p=$!; @@", &["(wait $p; tidy) &"], &["(work & wait $!) &", "wait $p"]);
    let hazards = ["ls | while read -r f; do work & done"];
    let safe = ["while read -r f; do work & done <list", "ls | { work & wait; }"];
    expect(rule, "@@; wait", &hazards, &safe);
}

#[test]
fn a_handler_must_not_wait_for_the_foreground() {
    let script = "echo $$ >a.pid; trap 'exit 143' TERM; while :; do @@; done";
    let safe = ["sleep 5", "sleep 10m & wait $!", "./server & wait $!"];
    expect(Rule::TrapDeferred, script, &["sleep 10m", "./server", "claude -p go"], &safe);
    expect(Rule::TrapDeferred, "@@; trap 'exit 143' TERM; ./server", &["echo $$ >a.pid"], &[":"]);
}

#[test]
fn a_search_must_not_find_the_searcher() {
    let rule = Rule::SearchMatchesItself;
    let safe = ["'[r]elay'", "relay | grep -v grep"];
    expect(rule, "ps aux | grep @@ && echo up", &["relay", "-q 'relay.*py'"], &safe);
    expect(rule, "pkill @@; echo done", &["-f main.sh", "-f \"$0\""], &["-f relay", "main.sh"]);
    expect(rule, "others=$(pgrep -f @@ | grep -v $$)", &["main.sh"], &["relay"]);
    expect(rule, "sh -c 'pkill -f @@; ./start'", &["relay"], &["[r]elay"]);
}

#[test]
fn a_lock_must_not_pass_to_what_outlives_the_script() {
    let hazards = ["nohup ./relay &", "tmux new -d", "./relay & echo $! >a.pid"];
    let safe =
        ["nohup ./relay 9>&- &", "tmux new -d 9>&-", "work & wait", "tmux new -d; flock -u 9"];
    expect(Rule::InheritedLock, "exec 9>a.lock; flock 9; @@", &hazards, &safe);
    expect(Rule::InheritedLock, "exec 9>a.lock; flock @@ 9; nohup ./relay &", &[""], &["-n"]);
}

#[test]
fn a_lock_file_must_keep_a_second_run_out() {
    let script = "while [ -f a.lock ]; do sleep 1; done; @@; work";
    let safe = ["touch b", "(set -C; echo $$ >a.lock)"];
    expect(Rule::UnsafeLockFile, script, &["touch a.lock", "echo $$ >a.lock"], &safe);
    let script = "trap '@@ rmdir a.lock' EXIT; mkdir a.lock || { echo 'already running'; exit 1; }";
    expect(Rule::UnsafeLockFile, script, &["", "[ -d a.lock ] &&"], &["[ -n \"$mine\" ] &&"]);
}

#[test]
fn a_return_trap_must_take_itself_away() {
    let script = "set -u; one() { local t=$1; trap 'rm $t @@' RETURN; }; all() { one a; }; all";
    expect(Rule::TrapLocalVariable, script, &[""], &["; trap - RETURN"]);
}

#[test]
fn bash_keeps_a_subshell_around_a_list() {
    let script = "@@ & pid=$!; trap 'kill $pid' EXIT; wait";
    let hazards =
        ["cd a && ./server", "(cd a; ./server >log)", "go run ./cmd/server", "npm run dev"];
    expect(Rule::OrphanedChild, script, &hazards, &["cd a && exec ./server", "(./server >log)"]);
    let script = "./server @@ & echo $! >a.pid\n--- stop.sh\n#!/bin/bash\nkill $(cat a.pid)";
    expect(Rule::OrphanedChild, script, &["| tee log"], &[">log"]);
}

#[test]
fn children_must_be_found_before_their_parent_ends() {
    let safe = ["pkill -P $p; kill $p", "kill -0 $p; pkill -P $p"];
    expect(Rule::OrphanedChild, "p=$1; @@", &["kill $p; pkill -P $p"], &safe);
}

#[test]
fn a_lock_folder_must_be_empty_to_go() {
    let script = "mkdir \"$l\" || { @@ rmdir \"$l\" || :; mkdir \"$l\"; }; echo $$ >\"$l/pid\"";
    expect(Rule::UnsafeLockFile, script, &[""], &["rm \"$l/pid\";"]);
}

#[test]
fn a_container_must_let_its_server_shut_down() {
    let image = "\n--- Dockerfile\nFROM debian\nCOPY main.sh /\nENTRYPOINT [\"/main.sh\"]";
    let script = format!("./server & pid=$!; @@; wait $pid{image}");
    expect(Rule::OrphanedChild, &script, &[":"], &["trap 'kill $pid; wait $pid' TERM"]);
    let hazards = ["trap 'kill $pid' TERM", "trap 'kill $pid; sleep 1' EXIT"];
    let safe = ["trap 'kill $pid; wait $pid' TERM", "trap 'kill $pid' TERM; wait $pid"];
    expect(Rule::KillWithoutWait, &script, &hazards, &safe);
}

#[test]
fn a_follower_must_be_stopped() {
    let safe = ["tail -f --pid=$$ log &", "tail -f log & trap \"kill $!\" EXIT;", "tail log &"];
    expect(Rule::OrphanedChild, "@@ ./build", &["tail -f log &", "tail -F log | grep a &"], &safe);
}

#[test]
fn a_timeout_may_be_a_variable() {
    let script = "while :; do @@ claude -p go; done";
    expect_notes(
        Rule::OrphanedChild,
        script,
        &["\"$TIMEOUT_CMD\" 600"],
        &["\"$TIMEOUT_CMD\" --foreground 600"],
    );
}

#[test]
fn a_dead_holders_lock_must_go_to_one_run() {
    let script = "until mkdir a.lock; do kill -0 $(cat a.lock/pid) || @@; sleep 1; done";
    expect(Rule::UnsafeLockFile, script, &["rm -rf a.lock"], &["exit 1"]);
}

#[test]
fn a_spinner_outlives_an_interrupt() {
    let script = "(while :; do printf .; sleep 1; done) & pid=$!; @@; ./work; kill $pid";
    expect(Rule::HappyPathCleanup, script, &[":"], &["trap 'kill $pid; exit' INT"]);
}

#[test]
fn an_unknown_name_is_a_sessions_if_it_is_used_as_one() {
    let script = "@@; tmux send-keys -t \"=$1\" go";
    expect(Rule::TmuxExactPaneTarget, script, &["tmux has-session -t \"=$1\""], &[":"]);
}

#[test]
fn a_test_before_the_choice_may_deal_with_unknown_codes() {
    let script = "./probe; rc=$?; @@; if [ $rc = 2 ]; then echo offline; else echo healthy; fi";
    let safe = ["if [ $rc != 0 ] && [ $rc != 2 ]; then exit 1; fi"];
    expect(Rule::DefaultVotesHealthy, script, &[":"], &safe);
}

#[test]
fn a_count_tells_success_from_other_codes() {
    let script = "get() { [ -e a ] && return 2; ./fetch; }; get; rc=$?; if [ $rc @@; fi; ./next";
    expect(Rule::UnhandledExitCode, script, &["= 1 ]; then exit"], &["= 0 ]; then ((n++))"]);
}

#[test]
fn a_container_lasts_as_long_as_what_its_script_waits_for() {
    let image = "\n--- Dockerfile\nFROM debian\nCOPY *.sh /\nENTRYPOINT [@@\"/main.sh\"]";
    let alone = ["", "\"/tini\", \"--\", ", "\"dumb-init\", \"-c\", "];
    let group = ["\"/tini\", \"-g\", \"--\", ", "\"dumb-init\", "];
    expect(Rule::OrphanedChild, &format!("wine game.exe & wait $!{image}"), &alone, &group);
    let script =
        format!("trap './save; exit' TERM; gosu game bash /run.sh\n--- run.sh\n./game{image}");
    expect(Rule::TrapDeferred, &script, &alone, &group);
}

#[test]
fn a_message_about_a_server_is_no_server() {
    let safe = ["rcon \"$(date) the server stops\""];
    expect(Rule::OrphanedChild, "@@ & wait", &["rcon \"$dir/server\""], &safe);
}

#[test]
fn a_trap_for_one_signal_leaves_the_other() {
    let script = "claude -p go & pid=$!; trap @@; wait $pid";
    let notes = ["'kill $pid' TERM", "'kill $pid' INT"];
    expect_notes(Rule::OrphanedChild, script, &["'rm x' INT TERM"], &notes);
    expect(Rule::OrphanedChild, script, &[], &["'kill $pid' INT TERM", "'kill $pid' EXIT"]);
}

#[test]
fn a_loop_may_run_its_agent_through_many_calls() {
    let script =
        "a() { claude -p go; }; b() { a; }; c() { b; c; }; d() { c; }; trap 'rm x' EXIT; @@";
    expect(Rule::OrphanedChild, script, &["while :; do d; done"], &["d"]);
}

#[test]
fn a_job_that_ends_with_the_script_keeps_no_lock() {
    let script = "exec 9>a.lock; flock 9; nohup ./relay & pid=$!; @@";
    expect(Rule::InheritedLock, script, &[":"], &["wait", "trap 'kill $pid' EXIT"]);
    let script = "exec 9>a.lock; flock 9; tmux -L @@ new -d 9>&-; tmux -L a new -d";
    expect(Rule::InheritedLock, script, &["b"], &["a"]);
}

#[test]
fn a_server_that_returns_at_once_defers_no_handler() {
    let script = "echo $$ >a.pid; trap 'rm a.pid; exit' TERM; redis-server @@; ./next";
    expect(Rule::TrapDeferred, script, &[""], &["--version", "--daemonize yes"]);
}

#[test]
fn killall_and_tail_can_wait() {
    expect(Rule::KillWithoutWait, "killall @@ uvicorn; uvicorn app &", &[""], &["-w"]);
    let script = "pid=$(cat a.pid); kill $pid; @@; rm a.pid";
    expect(Rule::KillWithoutWait, script, &[":"], &["tail --pid=$pid -f /dev/null"]);
}

#[test]
fn a_trap_may_have_its_signals_from_a_variable_and_stop_through_a_client() {
    let safe =
        ["for s in INT TERM; do trap 'kill $pid' $s; done", "trap 'redis-cli shutdown' EXIT"];
    let script = "redis-server & pid=$!; @@; wait $pid";
    expect(Rule::OrphanedChild, script, &["trap 'nginx -s quit' EXIT"], &safe);
}

#[test]
fn a_database_ends_well_on_term_and_with_its_container() {
    let script = "set -e; @@ & pid=$!; ./load; kill $pid; wait $pid; ./next";
    expect(Rule::ErrexitSkipsCleanup, script, &["./relay"], &["mysqld"]);
    let script =
        script.replace("@@", "mysqld") + "\n--- Dockerfile\nFROM debian\nCOPY main.sh /\n@@";
    expect(Rule::HappyPathCleanup, &script, &["CMD ls"], &["CMD [\"/main.sh\"]"]);
}

#[test]
fn a_refused_start_need_not_say_so() {
    let script = "trap 'rmdir @@' EXIT; mkdir @@ || exit 1";
    expect(Rule::UnsafeLockFile, script, &["a.lock"], &["scratch"]);
    let script = "trap 'rmdir a.lock' EXIT; mkdir a.lock || { @@; exit 1; }";
    expect(Rule::UnsafeLockFile, script, &[":"], &["trap - EXIT"]);
}

#[test]
fn a_listing_that_is_only_shown_may_hold_its_grep() {
    expect(Rule::SearchMatchesItself, "ps aux | grep relay || @@", &["./relay"], &["true"]);
}

#[test]
fn a_container_may_start_its_script_through_shell_text() {
    let script = "./server\n--- Dockerfile\nFROM debian\nCOPY main.sh /\n@@ [\"sh\", \"-c\", \"exec /main.sh\"]";
    expect(Rule::OrphanedChild, script, &["CMD"], &["RUN"]);
}
