//! tmux commands, with the wrappers and variables that scripts call them through.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;

use super::launch::program_name;
use crate::base::files::last_segment;
use crate::semantic::{EmbeddedAs, Project, Site, Unit, Value, Written, searcher};
use crate::syntax::{Flags, OperatorKind, Parameter, Word};

const MOST_WRAPPER_DEPTH: usize = 3;
const LARGEST_WRAPPER: usize = 12;

/// The commands that rules ask about: name, alias, and the flags that take a value.
const COMMANDS: &[(&str, &str, &str)] = &[
    ("attach-session", "attach", "cft"),
    ("bind-key", "bind", "NT"),
    ("capture-pane", "capturep", "bESt"),
    ("display-message", "display", "cdFt"),
    ("display-popup", "popup", "bcdehsStTwxy"),
    ("has-session", "has", "t"),
    ("kill-pane", "killp", "t"),
    ("kill-server", "", ""),
    ("kill-session", "", "t"),
    ("kill-window", "killw", "t"),
    ("list-panes", "lsp", "Fft"),
    ("list-sessions", "ls", "Ff"),
    ("list-windows", "lsw", "Fft"),
    ("new-session", "new", "ceFfnstxy"),
    ("new-window", "neww", "ceFnt"),
    ("paste-buffer", "pasteb", "bst"),
    ("respawn-pane", "respawnp", "cet"),
    ("respawn-window", "respawnw", "cet"),
    ("run-shell", "run", "cdt"),
    ("select-pane", "selectp", "Tt"),
    ("select-window", "selectw", "t"),
    ("send-keys", "send", "cNt"),
    ("set-hook", "", "t"),
    ("set-option", "set", "t"),
    ("split-window", "splitw", "ceFlpt"),
    ("switch-client", "switchc", "ctT"),
    ("wait-for", "wait", ""),
];

/// A script that calls tmux, under any name, spells one of these.
static SIGNS_OF_TMUX: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let words =
        ["tmux", "TMUX", "kill-", "send", "-session", "-window", "-pane", "display", "run-"];
    searcher(&words).expect("a few short words fit")
});

pub struct TmuxCall<'p> {
    /// The full name, such as `send-keys` for `send`; empty for one that no rule asks about.
    pub command: &'static str,
    pub flags: Flags<'p>,
    pub socket: Option<Socket<'p>>,
    /// Whether it follows a `\;` in the same call.
    pub is_chained: bool,
}

/// The value of `-L` or `-S`.
#[derive(Clone, Copy)]
pub struct Socket<'p> {
    /// The command that spells it, which may be a wrapper or an assignment.
    pub site: Site<'p>,
    pub word: &'p Word<'p>,
}

impl TmuxCall<'_> {
    /// Whether its operands are a command for a new pane.
    pub fn starts_pane(&self) -> bool {
        matches!(
            self.command,
            "new-session"
                | "new-window"
                | "split-window"
                | "respawn-pane"
                | "respawn-window"
                | "display-popup"
        )
    }
}

impl Project {
    /// At least the commands of a unit that give tmux commands.
    pub fn tmux_lookalikes<'p>(&'p self, unit: &'p Unit) -> impl Iterator<Item = Site<'p>> {
        let nodes = unit.tmux_lookalikes.get_or_init(|| {
            if !SIGNS_OF_TMUX.is_match(&unit.source.text) {
                return Vec::new();
            }
            let is_hook = unit.embedded_as() == Some(EmbeddedAs::Hook);
            self.sites(unit)
                .filter(|it| is_hook || it.looks_like_tmux())
                .map(|it| it.node)
                .collect()
        });
        nodes.iter().map(|&node| self.site(unit.id, node))
    }
}

impl<'p> Site<'p> {
    /// The tmux commands that this command gives; several when they are chained with `\;`.
    pub fn tmux_calls(self) -> Vec<TmuxCall<'p>> {
        if self.unit.embedded_as() == Some(EmbeddedAs::Hook) {
            return chained(self.words(), None);
        }
        let launched = self.launched().split_first().filter(|_| self.looks_like_tmux());
        let Some((program, _)) = launched else { return Vec::new() };
        let Some(wrapped_socket) = self.tmux_behind(program, 0) else { return Vec::new() };
        let (socket, commands) = self.server_options(self.tmux_arguments());
        chained(commands, socket.or(wrapped_socket))
    }

    fn looks_like_tmux(self) -> bool {
        let Some(program) = self.launched().first() else { return false };
        let names_command =
            |word: &Word| word.plain().is_some_and(|name| command_named(name).is_some());
        program.plain() == Some("tmux") || self.tmux_arguments().iter().take(6).any(names_command)
    }

    /// tmux reads a `;` at the end of an argument as one that stands by itself.
    fn tmux_arguments(self) -> &'p [Word<'p>] {
        let split = self.index().split_at_semicolons.get(&self.node).copied();
        split.unwrap_or_else(|| self.launched().get(1..).unwrap_or_default())
    }

    /// The socket among the options before the command, and the words after them.
    fn server_options(self, arguments: &'p [Word<'p>]) -> (Option<Socket<'p>>, &'p [Word<'p>]) {
        let flags = Flags::read(arguments, "LSfcT");
        let mut socket = flags.value('L').or(flags.value('S'));
        let mut rest = flags.operands;
        // In `tmux $options kill-server` the variable is there to choose the server.
        while let [first, after @ ..] = rest
            && first.constant().is_none()
            && !after.is_empty()
        {
            let may_choose = |value: &Value| {
                value.constant().is_none_or(|text| text.contains("-L") || text.contains("-S"))
            };
            // `${socket:+-L "$socket"}` leaves the default server, unless the script sets the name.
            let is_optional = first.sole_parameter().is_some_and(|it| {
                it.operator_kind() == Some(OperatorKind::Alternative)
                    && !self.reaching(it.name).is_closed
            });
            let flags = Flags::read(after, "LSfcT");
            socket = (socket.or(flags.value('L')).or(flags.value('S'))).or_else(|| {
                (!is_optional && self.values(first).iter().any(may_choose)).then_some(first)
            });
            rest = flags.operands;
        }
        (socket.map(|word| Socket { site: self, word }), rest)
    }

    /// `Some` if the word starts tmux, with the socket that it already chooses.
    fn tmux_behind(self, program: &'p Word<'p>, depth: usize) -> Option<Option<Socket<'p>>> {
        if depth > MOST_WRAPPER_DEPTH {
            return None;
        }
        if let Some(parameter) = program.sole_parameter() {
            return self.tmux_in_variable(program, parameter);
        }
        let name = program_name(program)?;
        let is_direct = self.words().first().is_some_and(|first| std::ptr::eq(first, program));
        let wrapper = self.definitions(&name).next().filter(|it| is_direct && !it.contains(self));
        let forwarding =
            wrapper.filter(|it| it.subtree().len() <= LARGEST_WRAPPER).and_then(|wrapper| {
                wrapper.subtree().find_map(|inner| {
                    let (program, arguments) = inner.launched().split_first()?;
                    let (socket, rest) = inner.server_options(arguments);
                    rest.first()?.sole_parameter().filter(|it| it.name == "@")?;
                    Some(socket.or(inner.tmux_behind(program, depth + 1)?))
                })
            });
        forwarding.or((name == "tmux").then_some(None))
    }

    fn tmux_in_variable(
        self,
        program: &'p Word<'p>,
        parameter: &Parameter,
    ) -> Option<Option<Socket<'p>>> {
        let is_tmux =
            |text: &str| text.split(' ').next().is_some_and(|it| last_segment(it) == "tmux");
        for assignment in self.reaching(parameter.name).assignments {
            if let Written::Array([first, rest @ ..]) = assignment.write.what
                && first.value.constant().is_some_and(|text| is_tmux(&text))
            {
                let flag = rest.iter().position(|it| matches!(it.value.plain(), Some("-L" | "-S")));
                let word = flag.and_then(|at| rest.get(at + 1)).map(|element| &element.value);
                return Some(word.map(|word| Socket { site: assignment.site, word }));
            }
        }
        let texts: Vec<String> =
            self.values(program).iter().map(|it| it.with_unknowns_as("")).collect();
        let is_named_so = parameter.name.to_ascii_lowercase().contains("tmux");
        let has_socket = texts.iter().any(|text| text.contains(" -L") || text.contains(" -S"));
        (is_named_so || texts.iter().any(|text| is_tmux(text)))
            .then_some(has_socket.then_some(Socket { site: self, word: program }))
    }
}

fn chained<'p>(commands: &'p [Word<'p>], socket: Option<Socket<'p>>) -> Vec<TmuxCall<'p>> {
    let is_separator = |word: &Word| word.constant().as_deref() == Some(";");
    let call = |(position, words): (usize, &'p [Word<'p>])| {
        let (name, arguments) = words.split_first()?;
        let (command, with_value) = command_named(&name.constant()?).unwrap_or(("", "t"));
        let flags = Flags::read_dashed(arguments, with_value);
        Some(TmuxCall { command, flags, socket, is_chained: position > 0 })
    };
    commands.split(is_separator).enumerate().filter_map(call).collect()
}

/// tmux takes an alias, or any prefix that only one command has.
fn command_named(name: &str) -> Option<(&'static str, &'static str)> {
    static SPELLINGS: LazyLock<FxHashMap<&str, (&str, &str)>> = LazyLock::new(|| {
        let is_long_enough =
            |name: &str| name.contains('-') || name.starts_with("split") || name == "a";
        let is_unique =
            |name: &str| COMMANDS.iter().filter(|it| it.0.starts_with(name)).count() == 1;
        let spellings = COMMANDS.iter().flat_map(|&(full, alias, with_value)| {
            let prefixes = (1..full.len()).map(move |length| &full[..length]);
            let prefixes = prefixes.filter(|it| is_long_enough(it) && is_unique(it));
            prefixes.chain([full, alias]).map(move |name| (name, (full, with_value)))
        });
        spellings.filter(|(name, _)| !name.is_empty()).collect()
    });
    SPELLINGS.get(name).copied()
}
