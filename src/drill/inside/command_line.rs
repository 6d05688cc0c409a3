//! What a command line tells about the kind of process behind it.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use crate::base::files::last_segment;
use crate::base::spelling::is_listed;
use crate::targets::Dialect;

/// A longer `sleep` stands for work, or for a server.
const LONGEST_PAUSE: Duration = Duration::from_millis(9999);

const SHELLS: &str = "sh bash zsh dash ash ksh mksh fish tcsh";

/// Programs that start one other and wait for it.
const WRAPPERS: &str = "timeout flock time xargs make just script setsid unbuffer stdbuf";

/// Programs that only pass on another's output, and end with it.
const LOG_FILTERS: &str = "tee cat ts logger";

/// Programs that a launcher runs to their end before it goes on, and subcommands that make others so.
const PROBES: &str = "curl wget pg_isready wait-on wait-for-it dockerize";
const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun pip pip3 uv poetry bundle cargo go";
const PREPARING_COMMANDS: &str = "install ci sync build";

/// As arguments, these ask for something that is soon done.
const QUICK_COMMANDS: &str = "version -V info status list ls ps inspect config auth login whoami doctor check \
    ping install ci sync build pull migrate upgrade stop quit reload down";

const PANE_COMMANDS: &str = "new-session new new-window neww split-window splitw respawn-pane \
    respawnp respawn-window respawnw";

/// Counters, process numbers, times and the names that `mktemp` makes.
static VARYING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"tmp\.[[:alnum:]]{6,}|[0-9]+").expect("the pattern is valid"));

#[derive(Clone, Default, PartialEq)]
pub struct CommandLine {
    words: Vec<String>,
    pub text: String,
}

impl CommandLine {
    pub fn new(words: Vec<String>) -> CommandLine {
        CommandLine { text: words.join(" "), words }
    }

    /// A login shell's name begins with `-`.
    fn program(&self) -> &str {
        let first = self.words.first().map_or("", |word| word.trim_start_matches('-'));
        last_segment(first)
    }

    fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    /// The command line without its numbers, so the same for each round of a loop.
    /// Typing into or killing one numbered tmux session after another is progress, so those stay.
    pub fn shape(&self) -> String {
        let is_progress = |word: &String| word.starts_with("send") || word.starts_with("kill");
        if self.is_tmux() && self.arguments().iter().any(is_progress) {
            return self.text.clone();
        }
        VARYING.replace_all(&self.text, "#").into_owned()
    }

    pub fn outline(&self) -> String {
        format!("{} {}", self.program(), self.arguments().len())
    }

    /// The length of a short `sleep`, which is a script's way to wait and no process of its own.
    pub fn pause(&self) -> Option<Duration> {
        self.sleep_length().filter(|length| *length <= LONGEST_PAUSE)
    }

    pub fn sleep_length(&self) -> Option<Duration> {
        let ("sleep", [length]) = (self.program(), self.arguments()) else { return None };
        sleep_length(length)
    }

    /// Whether it probes, installs or builds what is to be started next.
    pub fn prepares(&self) -> bool {
        let builds = |pair: &[String]| {
            is_listed(PACKAGE_MANAGERS, last_segment(&pair[0]))
                && is_listed(PREPARING_COMMANDS, &pair[1])
        };
        // An interpreter may stand in front.
        is_listed(PROBES, self.program()) || self.words.windows(2).take(2).any(builds)
    }

    pub fn expects_quick_answer(&self) -> bool {
        self.arguments().iter().any(|word| is_listed(QUICK_COMMANDS, word))
    }

    /// Whether this is that program, or an interpreter that runs it.
    pub fn runs(&self, program: &str) -> bool {
        let names = [self.words.first().map(String::as_str), self.first_operand()];
        names.into_iter().flatten().any(|name| last_segment(name) == last_segment(program))
    }

    fn first_operand(&self) -> Option<&str> {
        self.arguments().iter().map(String::as_str).find(|word| !word.starts_with('-'))
    }

    /// The file that a shell runs.
    pub fn script(&self) -> Option<&str> {
        self.first_operand().filter(|_| self.is_shell() && !self.quotes_command())
    }

    /// The text of `sh -c`.
    pub fn inline_script(&self) -> Option<&str> {
        self.first_operand().filter(|_| self.is_shell() && self.quotes_command())
    }

    pub fn dialect(&self) -> Option<Dialect> {
        Dialect::of_program(self.program())
    }

    /// Whether it is a git command that throws away whatever is uncommitted.
    pub fn discards_work(&self) -> bool {
        let has = |words: &str| self.arguments().iter().any(|word| is_listed(words, word));
        let is_forced = has("--force -f -ff -fd -df -fdx -xdf -ffd -ffdx");
        self.program() == "git"
            && (has("reset") && has("--hard")
                || is_forced && (has("clean checkout") || has("worktree") && has("remove")))
    }

    pub fn is_shell(&self) -> bool {
        is_listed(SHELLS, self.program())
    }

    /// A shell with no script, as in a tmux pane.
    pub fn is_interactive_shell(&self) -> bool {
        self.is_shell() && self.arguments().iter().all(|word| word.starts_with('-'))
    }

    pub fn is_wrapper(&self) -> bool {
        is_listed(WRAPPERS, self.program())
    }

    pub fn is_log_filter(&self) -> bool {
        is_listed(LOG_FILTERS, self.program())
    }

    /// A server keeps the command line of the client that started it.
    pub fn is_tmux(&self) -> bool {
        self.program() == "tmux"
    }

    /// tmux runs this to keep the list of logins, as each pane opens and closes.
    pub fn is_tmux_bookkeeping(&self) -> bool {
        self.program() == "utempter"
    }

    pub fn asks_tmux_for_pane(&self) -> bool {
        self.is_tmux() && self.arguments().iter().any(|word| is_listed(PANE_COMMANDS, word))
    }

    pub fn has_last_word_of(&self, other: &CommandLine) -> bool {
        other.words.last().is_some_and(|word| self.words.contains(word))
    }

    /// Whether its arguments spell out another command, as those of `sh -c` and `timeout` do.
    pub fn quotes_command(&self) -> bool {
        let is_dash_c =
            |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
        self.is_tmux()
            || self.is_wrapper()
            || (self.is_shell() && self.arguments().iter().any(is_dash_c))
    }

    /// Where the arguments begin in `text`.
    pub fn arguments_offset(&self) -> usize {
        self.words.first().map_or(0, String::len)
    }
}

/// Reads the argument of `sleep`.
pub fn sleep_length(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.strip_suffix('s').unwrap_or(text).parse().ok()?).ok()
}
