//! Every list of English words and of well-known programs that the lifecycle rules go by.

/// Lower-case words, with a space between each two. A `+` joins the words of a phrase.
type Words = &'static str;

/// What an agent's program is asked that takes no time.
pub const AGENT_CHORES: Words = "--version -v -V --help -h --bg agents auth config doctor login mcp \
    stop models plugin status update version";
pub const AGENT_PROGRAMS: Words = "agent aider amp claude codex copilot cursor-agent droid gemini goose grok kilo kimi opencode qwen";
pub const AGENTS: Words = "agent claude codex aider gemini copilot opencode goose lead";
/// A function with such a word in its name raises the alarm by returning 0.
pub const ALARMS: Words = "needs need should must requires stale retry retryable";
pub const ALREADY_RUNNING: Words = "already another";
pub const ANNOUNCEMENTS: Words = "started restarted running up ready launched listening success \
    successfully spawned online serving live active enabled done ok scheduled established \
    connected";
/// Programs whose failure costs the user nothing, or shows by itself.
pub const BEST_EFFORT: Words = "open notify afplay paplay aplay say osascript browser sleep \
    caffeinate";
pub const BUSY: Words = "busy working mid progress unfinished";
pub const CHEERS: Words = "success ok";
pub const CHORES: Words = "awk basename bash cat chmod clear cp cut dash date dirname grep head \
    htop btop journalctl killall less ln ls mkdir mktemp more multitail mv pgrep pkill ps rm rmdir \
    sed seq sh sleep sort stty tail tee tmux top touch tput tr watch wc zsh";
pub const CLEANUPS: Words = "cleanup clean teardown stop shutdown reap disband rm";
/// Programs that talk to a server, or that leave running it to a daemon.
pub const CLIENTS: Words =
    "curl wget nc git docker docker-compose systemctl service kubectl open xdg-open";
pub const CLOCKS: Words = "date now systime";
pub const CODES: Words = "rc status code";
pub const COMPARISONS: Words = "cmp compare vercomp vercmp";
pub const COMPLAINTS: Words = "error err warn warning";
pub const COUNTERS: Words = "fail fails failure failures strike strikes miss misses missed \
    error errors retries count counter streak stall stalls bad attempts";
pub const DISBANDING: Words = "teardown disband";
pub const ERROR_LOGS: Words = "log logfile err";
pub const EVERYONE: Words = "all swarm team crew";
pub const FOCUS: Words = "active focus focused orig original prev previous last";
/// Names that many unrelated processes have, or have somewhere in their command line.
pub const GENERIC_NAMES: Words = "agent aider app bash bun cargo cat chrome chromium claude \
    codex daemon deno dev ffmpeg firefox gemini go java main monitor node npm perl php python ruby \
    run runner screen server sh sleep ssh tail test tmux vim watch watchdog watcher worker zsh";
/// Servers that end with status 0 on TERM.
pub const GRACEFUL: Words = "gunicorn mariadbd mongod mysqld nginx postgres redis-server";
pub const HANDLERS: Words = "cleanup die fail";
pub const HEALTHY: Words = "healthy ok okay success successful succeeded pass passed passing \
    good fine alive up green ready working running active done complete completed clean well \
    normal valid approved live";
pub const HEDGES: Words = "not failed already if";
pub const LEAVING: Words = "shutting shutdown exiting stopping stopped bye goodbye quitting \
    terminating cleaning aborting aborted cancelled canceled cancelling canceling called+off";
pub const LOCKS: Words = "lock lockdir lockfile pid pidfile";
pub const LOGS: Words = "log logfile";
pub const LOUD: Words = "unknown unexpected unrecognized unrecognised unhandled warn warning \
    error err die fail failed fatal abort not invalid alert";
pub const MACOS: Words = "darwin macos";
/// In the name of a variable that is about an agent, and is not its program.
pub const NO_PROGRAMS: Words =
    "dir file log name id pid path prompt script output timeout fn func hook model";
/// In a test that tells a good end from a bad one, or that lets the user keep what is left.
pub const OUTCOMES: Words = "code rc status success succeeded keep preserve merged done failed";
pub const PIDS: Words = "pid pids";
pub const PROBES: Words = "wait ps pgrep pidof curl wget nc lsof ss netstat jobs";
/// Programs with a `_` in their name begin so.
pub const PROGRAM_PREFIXES: Words =
    "pg mysql mariadb lsb sw ssh wpa rabbitmq php git xdg cmd sg ip vgl system install kdb5 rcon";
/// What has nothing to finish when it gets TERM.
pub const QUICK_TO_DIE: Words = "watch watcher monitor tail stream spinner heartbeat tracking";
pub const QUESTIONS: Words = "is has";
/// What a server is told by its client, or through `screen`.
pub const QUITS: Words = "quit kill stop exit shutdown";
pub const READINESS: Words = "wait ready health healthcheck probe ping";
/// As a subcommand, or in a program's name.
pub const RELEASES: Words = "stop down kill rm remove delete unlock pop restore release cleanup \
    teardown destroy checkout";
pub const RESETS: Words = "reset clear";
pub const RESTARTS: Words =
    "restart reset recreate force fresh rebuild relaunch respawn reload kill stop";
pub const RESULTS: Words = "status rc ret code";
/// With one of these, a server's program does not stay in the foreground.
pub const SERVER_CHORES: Words =
    "--version --help --daemon --daemonize --detach migrate init install status";
pub const SERVERS: Words = "server serve runserver daemon dev watch watcher worker uvicorn gunicorn vite java ngrok cloudflared socat inotifywait fswatch";
pub const SIGNS_OF_HEALTH: Words = "healthy ok alive heartbeat beat seen success good passed \
    done";
pub const SPEAKERS: Words = "echo printf print log logger info say msg note notice ok success \
    warn warning error err debug";
pub const STAYING: Words = "ignoring ignored ignore use press type continuing reload reloading";
pub const STILL_BUSY: Words = "still+running still+active";
pub const STOP_WORDS: Words = "stop cleanup teardown shutdown close kill down";
pub const TEARDOWNS: Words = "teardown shutdown stop kill disband destroy";
pub const TEST_MARKS: Words = "test tests spec fixture fixtures smoke";
pub const UNHEALTHY: Words = "crashed crash dead down failed failure fail failing error errored \
    stalled stuck blocked unhealthy timeout gone exited killed broken degraded critical missing \
    stopped hung lost red rejected cancelled";
pub const USAGE: Words = "usage option argument arguments";
/// Words in the name of a program that only shows what others do.
pub const VIEWERS: Words = "monitor dashboard status logs viewer view lnav";
pub const WATCHES_PARENT: Words = "pdeathsig parent";
pub const WATCHES_PID: Words = "pid parent proc w";

// For the inventory, and the commands that start and stop a project.
/// In the name of a program that a script sends off and does not wait for.
pub const ERRANDS: Words = "emit notify log ctl send report stats git gh curl";
pub const INTERPRETERS: Words = "bash sh dash zsh python node ruby perl bb";
pub const MAIN_FUNCTIONS: Words = "main parse dispatch";
/// Listed besides [`SERVERS`].
pub const SERVICES: Words = "start hypercorn flask celery streamlit nginx caddy httpd postgres \
    mongod mysqld memcached xvfb ttyd";
pub const SERVER_OPTIONS: Words = "port listen bind";
/// In the name of a script.
pub const STARTS: Words = "start launch run serve up loop main swarm";
pub const START_VERBS: Words = "start up spawn launch run serve";
pub const STOP_VERBS: Words = "stop down kill shutdown teardown close cleanup disband";
pub const TASK_RUNNERS: Words = "npm npx pnpm yarn bun deno uv poetry cargo go make";
/// Programs that a job or a pane runs on the way to its work.
pub const TOOLS: Words = "git gh jq yq curl wget find stat mkfifo lsof nc id uname hostname \
    open xdg-open osascript notify-send afplay paplay aplay say su runuser";
/// In the path of a script that is not how a project is started.
pub const UPKEEP: Words = "install uninstall update upgrade hook hooks example examples template \
    templates demo bench benchmark doctor test tests";

/// The lower-case words of a text. `_`, `-` and other marks part them.
pub fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphabetic()).filter(|it| !it.is_empty());
    words.map(str::to_ascii_lowercase).collect()
}

pub fn has_word(text: &str, wanted: Words) -> bool {
    let words = words(text);
    let is_at = |start: usize, phrase: &str| {
        phrase.split('+').zip(start..).all(|(word, at)| words.get(at).is_some_and(|it| it == word))
    };
    wanted.split(' ').any(|phrase| (0..words.len()).any(|start| is_at(start, phrase)))
}

pub fn is_one_of(text: &str, wanted: Words) -> bool {
    wanted.split(' ').any(|word| word == text)
}

/// Whether the program's name, such as `python3.12`, says nothing of what it runs.
pub fn is_interpreter(program: &str) -> bool {
    is_one_of(program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'), INTERPRETERS)
}
