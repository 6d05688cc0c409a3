//! The commands that a launcher starts, each as its words.

use rustc_hash::FxHashSet;

use super::Language;
use super::evaluate::{Fragment, StringFolder, Term, Text};
use super::program::{Call, Expr, ExprKind, Program};
use crate::base::source::Span;
use crate::base::spelling::is_listed;
use crate::targets::Dialect;

const MAX_COMMANDS: usize = 1000;
/// How many functions deep, and for how many of their calls, a wrapper is read anew.
const MAX_WRAPPERS: usize = 3;
const MAX_CONTEXTS: usize = 200;

const TAKE_A_SHELL_STRING: &str = "system popen getoutput getstatusoutput create_subprocess_shell \
    execSync execAsync execPromise";
const TAKE_ARGUMENTS: &str = "run call check_call check_output Popen create_subprocess_exec spawn \
    spawnSync execFile execFileSync execFileAsync execa sh shell process exec";
const MODULES: &str = "os subprocess sp asyncio child_process childProcess cp Bun process p shell \
    sh babashka.process clojure.java.shell";
const WRITERS: &str = "spit write_text writeFile writeFileSync open";
/// Words that show a list of arguments to be tmux's, whatever function gets it.
const TMUX_COMMANDS: &str = "send-keys new-session new-window split-window respawn-pane set-hook \
    kill-session kill-server";

pub fn starts_process(function: &str) -> bool {
    is_listed(TAKE_A_SHELL_STRING, function) || is_listed(TAKE_ARGUMENTS, function)
}

/// A word of a command.
#[derive(Clone)]
pub struct Word {
    pub texts: Vec<Text>,
    pub name: Option<String>,
    pub span: Span,
}

pub struct Command {
    pub words: Vec<Word>,
    /// The call that a reader would take for the command.
    pub anchor: Span,
    pub repeats: bool,
    /// What follows the words.
    pub ending: Ending,
}

pub enum Ending {
    Waits,
    Detaches,
    WritesTo(Word),
}

/// What a call or a list does with its items.
#[derive(Clone, Copy)]
enum Use {
    /// They are a program and its arguments, or a line for a shell.
    Process,
    /// They are tmux's arguments.
    Tmux,
    /// One of them is typed into a pane.
    Keys,
    Write,
}

pub fn find(program: &Program, language: Language) -> Vec<Command> {
    let finder = Finder { program, language };
    let (mut commands, mut seen, mut used) =
        (Vec::new(), FxHashSet::default(), FxHashSet::default());
    let exprs = program.calls.iter().chain(&program.lists);
    for (expr, usage) in exprs.filter_map(|it| Some((it, finder.use_of(it)?))).take(MAX_COMMANDS) {
        for command in finder.contexts(expr).iter().filter_map(|term| finder.command(term, usage)) {
            // A list that was handed to a call has been found with that call.
            let is_used = |it: &Word| used.contains(&it.span) && expr.span.contains(it.span);
            let is_repeat = expr.call().is_none() && command.words.iter().any(is_used);
            let texts = command.words.iter().flat_map(|word| word.texts.concat());
            let key: Vec<_> = texts.map(|fragment| (fragment.text, fragment.span)).collect();
            if !is_repeat && seen.insert(key) {
                used.extend(expr.call().into_iter().flat_map(|_| &command.words).map(|it| it.span));
                commands.push(command);
            }
            if commands.len() == MAX_COMMANDS {
                return commands;
            }
        }
    }
    commands
}

/// `["tmux", …]` or `["zsh", "-c", …]` is a command wherever it is sent.
fn use_by_words<'e>(items: impl Iterator<Item = &'e Expr>) -> Option<Use> {
    let words: Vec<String> = items.take(6).map(|it| it.literal().unwrap_or_default()).collect();
    let [first, second, rest @ ..] = &words[..] else { return None };
    let is_tmux = |word: &String| is_listed(TMUX_COMMANDS, word);
    let is_shell = Dialect::of_program(first).is_some();
    match &**first {
        "tmux" if second.contains('-') || second == "new" => Some(Use::Process),
        _ if is_shell && second.starts_with('-') && !rest.is_empty() => Some(Use::Process),
        _ if (is_tmux(first) || first.starts_with('-')) && words.iter().any(is_tmux) => {
            Some(Use::Tmux)
        }
        _ => None,
    }
}

struct Finder<'p> {
    program: &'p Program,
    language: Language,
}

impl<'p> Finder<'p> {
    fn use_of(&self, expr: &Expr) -> Option<Use> {
        if let ExprKind::List(items) = &expr.kind {
            return use_by_words(items.iter().map(AsRef::as_ref));
        }
        let call = expr.call()?;
        let required = call.receiver.as_ref().and_then(|it| it.call());
        let is_library = call.receiver_name().is_none_or(|it| is_listed(MODULES, it))
            || required.is_some_and(|it| it.name == "require");
        let name = call.name.to_ascii_lowercase();
        let names_pane = ["keys", "pane", "tmux"].iter().any(|it| name.contains(it));
        let usage = match use_by_words(call.positional()) {
            Some(usage) => usage,
            None if starts_process(&call.name) && is_library => Use::Process,
            None if name == "tmux" => Use::Tmux,
            None if is_listed(WRITERS, &call.name) => Use::Write,
            None if name.contains("send") && names_pane => Use::Keys,
            None => return None,
        };
        self.program.callee(call).is_none().then_some(usage)
    }

    /// The expression as each caller of the function around it gets to it.
    fn contexts(&self, expr: &'p Expr) -> Vec<Term<'p>> {
        let mut terms = vec![Term { expr, calls: Vec::new() }];
        for _ in 0..MAX_WRAPPERS {
            let widen = |term: &Term<'p>| {
                let function = self.program.function_at(term.calls.first().unwrap_or(&expr).span);
                let callers = function.into_iter().flat_map(|it| self.program.callers(it));
                let from = |call| Term { expr, calls: [&[call], &term.calls[..]].concat() };
                let wider: Vec<Term> = callers.take(MAX_CONTEXTS).map(from).collect();
                if wider.is_empty() { vec![term.clone()] } else { wider }
            };
            let wider: Vec<Term> = terms.iter().flat_map(widen).take(MAX_CONTEXTS + 1).collect();
            if wider.len() > MAX_CONTEXTS {
                break;
            }
            terms = wider;
        }
        terms
    }

    fn command(&self, term: &Term<'p>, usage: Use) -> Option<Command> {
        let call = term.expr.call();
        let items = call
            .map_or_else(|| self.words(term, [term.expr]), |it| self.words(term, it.positional()));
        let ours = |line: &str| line.split(' ').map(|it| Word::of(it, term.expr.span)).collect();
        let (words, ending) = match (usage, call) {
            (Use::Tmux, _) => ([ours("tmux"), items].concat(), Ending::Waits),
            (_, None) => (items, Ending::Waits),
            (Use::Keys, Some(call)) => {
                let mut items = [self.words(term, call.receiver.as_deref()), items].concat();
                items.retain(|word| !matches!(&*word.text(), "Enter" | "C-m"));
                let target_and_text = items.last_chunk::<2>()?.to_vec();
                ([ours("tmux send-keys -t"), target_and_text].concat(), Ending::Waits)
            }
            (Use::Write, Some(call)) => {
                (ours("echo"), Ending::WritesTo(self.pid_file(term, call, items)?))
            }
            (Use::Process, Some(call)) => {
                let ending = if detaches(call, &items) { Ending::Detaches } else { Ending::Waits };
                match self.shell_of(call, items.first()?) {
                    Some(shell) => {
                        ([ours(&format!("{shell} -c")), items[..1].to_vec()].concat(), ending)
                    }
                    None => (items, ending),
                }
            }
        };
        let spans =
            || [term.expr].into_iter().chain(term.calls.iter().rev().copied()).map(|it| it.span);
        let last = words.last()?.span;
        Some(Command {
            anchor: spans().find(|span| span.contains(last)).unwrap_or(term.expr.span),
            repeats: spans().any(|span| self.program.loops.iter().any(|it| it.contains(span))),
            words,
            ending,
        })
    }

    fn words(&self, term: &Term<'p>, exprs: impl IntoIterator<Item = &'p Expr>) -> Vec<Word> {
        let splitter = StringFolder::new(self.program);
        let word = |term: Term<'p>| Word {
            texts: StringFolder::new(self.program).texts(&term),
            name: term.expr.name().map(str::to_owned),
            span: term.expr.span,
        };
        let terms = exprs.into_iter().flat_map(|expr| splitter.words(&term.at(expr)));
        let terms = terms.filter(|it| !matches!(it.expr.kind, ExprKind::Options(_)));
        terms.take(MAX_CONTEXTS).map(word).collect()
    }

    fn pid_file(&self, term: &Term<'p>, call: &'p Call, items: Vec<Word>) -> Option<Word> {
        let candidates = match &*call.name {
            "open" if !items.get(1)?.text().starts_with('w') => return None,
            "write_text" => self.words(term, call.receiver.as_deref()),
            _ => items,
        };
        candidates.into_iter().next().filter(|file| file.text().ends_with(".pid"))
    }

    /// The shell to which a call hands its first argument.
    fn shell_of(&self, call: &Call, first: &Word) -> Option<Dialect> {
        let program = |option| call.option(option)?.literal();
        let named =
            ["executable", "shell"].into_iter().find_map(|it| Dialect::of_program(&program(it)?));
        let takes_string = is_listed(TAKE_A_SHELL_STRING, &call.name)
            || call.name == "exec" && self.language == Language::JavaScript
            || program("shell").is_some_and(|it| !it.is_empty())
            || matches!(call.option("shell").and_then(Expr::name), Some("True" | "true"))
            // Babashka's `shell` and Python's `shlex.split` cut a line into words as sh would.
            || first.text().starts_with("tmux ") && call.positional().count() == 1;
        takes_string.then(|| named.unwrap_or(Dialect::Sh))
    }
}

/// A script that is started and not waited for. Other programs mostly are, on a later line.
fn detaches(call: &Call, words: &[Word]) -> bool {
    let is_script =
        |word: &Word| [".sh", ".bb", ".py", ".js"].iter().any(|end| word.text().ends_with(end));
    matches!(&*call.name, "Popen" | "spawn" | "process") && words.iter().any(is_script)
}

impl Word {
    fn of(text: &str, span: Span) -> Word {
        Word { texts: vec![vec![Fragment::literal(text, span)]], name: None, span }
    }

    /// The literal parts of its first reading.
    fn text(&self) -> String {
        self.texts[0].iter().filter(|it| !it.is_hole).map(|it| &*it.text).collect()
    }
}
