//! Tells from a script's text whether a `sleep` holds up its start, as in a readiness poll.
//! From outside, a poll looks the same as a supervisor that loops for ever.

use std::slice;
use std::time::Duration;

use bumpalo::Bump;

use super::command_line::sleep_length;
use crate::base::spelling::is_listed;
use crate::syntax::{self, Command, CommandKind, List};

const STARTS_NOTHING: &str = "kill pkill killall wait sleep rm rmdir echo printf cat exit return \
    break continue true false : [ test trap tail";

/// Parts of the names of functions and tmux commands that end things.
const TEARDOWN_WORDS: [&str; 6] = ["clean", "stop", "kill", "teardown", "shutdown", "terminate"];

/// In a loop's condition, these count attempts or wait for a change.
const POLL_OPERATORS: &str = "! != -z -lt -le -gt -ge -ne -eq";

pub struct Sleeps(Vec<Sleep>);

struct Sleep {
    /// `None` if a variable gives it.
    length: Option<Duration>,
    context: Context,
}

#[derive(Clone, Copy, Default)]
struct Context {
    /// Where the top-level command around it begins, and where the next line of commands does.
    top_level: (u32, u32),
    in_function: bool,
    in_loop: bool,
    /// The nearest loop runs for as long as all is well.
    in_endless_loop: bool,
    /// A later command may start something.
    more_to_start: bool,
}

impl Sleeps {
    /// `has_caller` says that another script goes on when this one ends.
    pub fn of(text: &[u8], has_caller: bool) -> Sleeps {
        let arena = Bump::new();
        let body = syntax::parse(text, None, &arena).body;
        let mut sleeps = Sleeps(Vec::new());
        let (mut more_to_start, mut following, mut next) = (has_caller, u32::MAX, u32::MAX);
        for command in body.iter().rev() {
            // bash reads a whole line before it runs any of it.
            if text
                .get(command.span.end as usize..following as usize)
                .is_some_and(|gap| gap.contains(&b'\n'))
            {
                next = following;
            }
            let top_level = (command.span.start, next);
            sleeps.collect(command, Context { top_level, more_to_start, ..Context::default() });
            more_to_start |= may_start(command);
            following = command.span.start;
        }
        sleeps
    }

    /// `None` if the script has no such `sleep`, which then stands in a sourced file.
    /// `read_up_to` is how far the shell has read the script, where that shows.
    pub fn holds_up_start(
        &self,
        length: Duration,
        is_repeated: bool,
        read_up_to: Option<u32>,
    ) -> Option<bool> {
        let is_current = |sleep: &Sleep| {
            let (start, next) = sleep.context.top_level;
            read_up_to.is_none_or(|offset| start < offset && offset <= next)
        };
        let is_callable = |sleep: &Sleep| sleep.context.in_function;
        let among = |is_reached: &dyn Fn(&Sleep) -> bool, length: Option<Duration>| {
            let fitting = self.0.iter().filter(|sleep| {
                is_reached(sleep)
                    && sleep.length == length
                    && (sleep.context.in_loop || !is_repeated)
            });
            fitting.map(|it| it.context.more_to_start && !it.context.in_endless_loop).max()
        };
        [Some(length), None]
            .into_iter()
            .find_map(|length| among(&is_current, length).or_else(|| among(&is_callable, length)))
    }

    fn collect(&mut self, command: &Command, mut context: Context) {
        if let Some([name, length]) = command.simple().map(|simple| simple.words)
            && name.plain() == Some("sleep")
        {
            let length = length.constant().and_then(|text| sleep_length(&text));
            self.0.push(Sleep { length, context });
        }
        if let CommandKind::Function(function) = command.kind {
            let name = function.names.first().and_then(|name| name.plain()).unwrap_or_default();
            context.in_function = true;
            context.more_to_start = name != "main" && !is_teardown(name);
        }
        if let Some(is_endless) = is_endless_loop(command) {
            (context.in_loop, context.in_endless_loop) = (true, is_endless);
            context.more_to_start |= contains(command, &starts_job);
        }
        for list in lists_in(command) {
            let mut context = context;
            for command in list.iter().rev() {
                self.collect(command, context);
                context.more_to_start |= may_start(command);
            }
        }
    }
}

/// `None` if it is no loop.
fn is_endless_loop(command: &Command) -> Option<bool> {
    if let CommandKind::While { until, branch } = command.kind {
        let awaits_change = |test: &Command| {
            let operands = test.primaries().into_iter().flat_map(|primary| primary.words());
            let words = test.simple().map(|simple| simple.words).unwrap_or_default();
            matches!(test.kind, CommandKind::Not(_) | CommandKind::Arithmetic(_))
                || matches!(test.condition(), Some(syntax::Condition::Not(_)))
                || operands
                    .chain(words)
                    .filter_map(|word| word.plain())
                    .any(|word| is_listed(POLL_OPERATORS, word))
        };
        let leaves = |command: &Command| matches!(name_of(command), Some("break" | "return"));
        let is_poll = until
            || branch.condition.iter().any(|test| contains(test, &awaits_change))
            || branch.body.iter().any(|command| contains(command, &leaves));
        return Some(!is_poll);
    }
    matches!(command.kind, CommandKind::For(_) | CommandKind::Counted { .. }).then_some(false)
}

fn may_start(command: &Command) -> bool {
    let is_more_than_teardown = |command: &Command| match command.simple().map(|it| it.words) {
        None | Some([]) => false,
        Some([name, arguments @ ..]) => match name.plain() {
            Some("tmux") => !arguments.iter().filter_map(|word| word.plain()).any(is_teardown),
            Some(name) => !is_listed(STARTS_NOTHING, name) && !is_teardown(name),
            None => true,
        },
    };
    !matches!(command.kind, CommandKind::Function(_))
        && (contains(command, &is_more_than_teardown) || contains(command, &starts_job))
}

fn starts_job(command: &Command) -> bool {
    let words = command.simple().map(|simple| simple.words).unwrap_or_default();
    let opens_pane = |word: &str| ["new", "split", "send"].iter().any(|it| word.starts_with(it));
    matches!(command.kind, CommandKind::Background(_))
        || name_of(command) == Some("tmux")
            && words.iter().filter_map(|it| it.plain()).any(opens_pane)
}

fn is_teardown(name: &str) -> bool {
    TEARDOWN_WORDS.iter().any(|word| name.contains(word))
}

fn name_of<'t>(command: &Command<'t>) -> Option<&'t str> {
    command.simple()?.words.first()?.plain()
}

fn contains(command: &Command, test: &dyn Fn(&Command) -> bool) -> bool {
    test(command) || lists_in(command).into_iter().flatten().any(|inner| contains(inner, test))
}

/// Without background jobs, which the script does not wait for.
fn lists_in<'t>(command: &Command<'t>) -> Vec<List<'t>> {
    match command.kind {
        CommandKind::Simple(_)
        | CommandKind::Test(_)
        | CommandKind::Arithmetic(_)
        | CommandKind::Background(_)
        | CommandKind::Coprocess(_) => Vec::new(),
        CommandKind::Pipeline(list)
        | CommandKind::AndOr { commands: list, .. }
        | CommandKind::Subshell(list)
        | CommandKind::Group(list)
        | CommandKind::Counted { body: list, .. } => vec![list],
        CommandKind::Not(inner) | CommandKind::Time(inner) => vec![slice::from_ref(inner)],
        CommandKind::If { branches, otherwise } => {
            let lists = branches.iter().flat_map(|branch| [branch.condition, branch.body]);
            lists.chain([otherwise]).collect()
        }
        CommandKind::While { branch, .. } => vec![branch.condition, branch.body],
        CommandKind::For(each) => vec![each.body],
        CommandKind::Case { arms, .. } => arms.iter().map(|arm| arm.body).collect(),
        CommandKind::Function(function) => vec![slice::from_ref(&function.body)],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repeated_sleep(script: &str, read_up_to: Option<u32>) -> Option<bool> {
        Sleeps::of(script.as_bytes(), false).holds_up_start(
            Duration::from_secs(1),
            true,
            read_up_to,
        )
    }

    #[test]
    fn polls_hold_up_the_start_and_supervisors_do_not() {
        for (script, expected) in [
            ("for n in $(seq 30); do curl x && break; sleep 1; done; agent", Some(true)),
            ("until [ -f up ]; do sleep 1; done; agent &", Some(true)),
            ("while [[ ! -f up ]]; do sleep $step; done; tmux new agent", Some(true)),
            ("await() { while [ $n -lt 9 ]; do sleep 1; done; }; await", Some(true)),
            ("while :; do curl x && break; sleep 1; done; agent", Some(true)),
            ("sleep 1; agent & while kill -0 $!; do sleep 1; done; report", Some(false)),
            ("until [ -f done ]; do sleep 1; done; tmux kill-server; cleanup", Some(false)),
            ("stop() { for n in 1 2; do sleep 1; done; }; while :; do sleep 1; done", Some(false)),
            (". ./lib.sh; await; sleep 2", None),
        ] {
            assert_eq!(repeated_sleep(script, None), expected, "{script}");
        }
    }

    #[test]
    fn the_shells_place_in_the_script_picks_the_loop() {
        let poll = "until curl x; do sleep 1; done\n";
        let script = format!("{poll}agent &\nwhile :; do sleep 1; done; agent\n");
        assert_eq!(repeated_sleep(&script, Some(poll.len() as u32)), Some(true));
        assert_eq!(repeated_sleep(&script, Some(script.len() as u32)), Some(false));
    }
}
