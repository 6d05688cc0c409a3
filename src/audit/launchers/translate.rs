//! Writes the commands that a launcher starts as a shell script, which the other stages can read.
//!
//! Each command stands in a subshell of its own, since their order in the file says nothing.

use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::Language;
use super::evaluate::{Evaluator, Piece, Term, Text};
use super::program::{Call, Expr, ExprKind, Program};
use crate::chain::Stretch;
use crate::shell::Shell;
use crate::source::{Source, Span};

const MOST_COMMANDS: usize = 1000;
/// How many functions deep, and for how many of their calls, a wrapper is read anew.
const MOST_WRAPPERS: usize = 3;
const MOST_CONTEXTS: usize = 200;

const TAKE_A_SHELL_STRING: [&str; 8] = [
    "system",
    "popen",
    "getoutput",
    "getstatusoutput",
    "create_subprocess_shell",
    "execSync",
    "execAsync",
    "execPromise",
];
const TAKE_ARGUMENTS: [&str; 16] = [
    "run",
    "call",
    "check_call",
    "check_output",
    "Popen",
    "create_subprocess_exec",
    "spawn",
    "spawnSync",
    "execFile",
    "execFileSync",
    "execFileAsync",
    "execa",
    "sh",
    "shell",
    "process",
    "exec",
];
const MODULES: [&str; 14] = [
    "os",
    "subprocess",
    "sp",
    "asyncio",
    "child_process",
    "childProcess",
    "cp",
    "Bun",
    "process",
    "p",
    "shell",
    "sh",
    "babashka.process",
    "clojure.java.shell",
];

pub fn starts_process(function: &str) -> bool {
    TAKE_A_SHELL_STRING.contains(&function) || TAKE_ARGUMENTS.contains(&function)
}

#[derive(Default)]
pub struct Script {
    pub text: String,
    pub stretches: Vec<Stretch>,
}

/// A word of a command.
#[derive(Clone)]
struct Word {
    texts: Vec<Text>,
    name: Option<String>,
    span: Span,
}

struct Command {
    words: Vec<Word>,
    /// The call that a reader would take for the command.
    anchor: Span,
    repeats: bool,
    /// What follows the words.
    ending: Ending,
}

enum Ending {
    Waits,
    Detaches,
    WritesTo(Word),
}

pub fn script(program: &Program, source: &Source, language: Language) -> Script {
    let finder = Finder { program, source, language };
    let (mut script, mut written, mut used) =
        (Script::default(), FxHashSet::default(), FxHashSet::default());
    let calls = program.calls.iter().filter(|it| it.call().is_some_and(|it| finder.may_start(it)));
    let lists = program.lists.iter().filter(|list| opens_command(list));
    for expr in calls.chain(lists).take(MOST_COMMANDS) {
        for term in finder.contexts(expr) {
            let Some(command) = finder.command(&term) else { continue };
            // A list that was handed to a call has been written with that call.
            let is_repeat = expr.call().is_none() && used.contains(&command.words[0].span);
            let texts = command.words.iter().flat_map(|word| word.texts.concat());
            let key: Vec<_> = texts.map(|piece| (piece.text, piece.span)).collect();
            if !is_repeat && written.len() < MOST_COMMANDS && written.insert(key) {
                used.extend(expr.call().into_iter().flat_map(|_| &command.words).map(|it| it.span));
                script.add(&command);
            }
        }
    }
    script
}

/// `["tmux", …]` or `["zsh", "-c", …]` is a command wherever it is sent.
fn opens_command(list: &Expr) -> bool {
    let ExprKind::List(items) = &list.kind else { return false };
    let literal = |at: usize| items.get(at).and_then(|it| it.literal()).unwrap_or_default();
    items.len() > 2
        && (literal(0) == "tmux" && (literal(1).contains('-') || literal(1) == "new")
            || Shell::of_program(&literal(0)).is_some() && literal(1).starts_with('-'))
}

struct Finder<'p> {
    program: &'p Program,
    source: &'p Source,
    language: Language,
}

impl<'p> Finder<'p> {
    fn may_start(&self, call: &Call) -> bool {
        let is_library = call.receiver_name().is_none_or(|it| MODULES.contains(&it))
            || call
                .receiver
                .as_ref()
                .and_then(|it| it.call())
                .is_some_and(|it| it.name == "require");
        let names_tmux =
            call.positional().next().and_then(Expr::literal).as_deref() == Some("tmux");
        let is_known = starts_process(&call.name) && is_library
            || names_tmux && call.positional().count() > 1
            || ["tmux", "send_keys", "spit", "write_text", "writeFile", "writeFileSync", "open"]
                .contains(&&*call.name);
        is_known && self.program.callee(call).is_none()
    }

    /// The expression as each caller of the function around it gets to it.
    fn contexts(&self, expr: &'p Expr) -> Vec<Term<'p>> {
        let mut terms = vec![Term { expr, calls: Vec::new() }];
        for _ in 0..MOST_WRAPPERS {
            let widen = |term: &Term<'p>| {
                let function = self.program.function_at(term.calls.first().unwrap_or(&expr).span);
                let callers = function.into_iter().flat_map(|it| self.program.callers(it));
                let from = |call| Term { expr, calls: [&[call], &term.calls[..]].concat() };
                let wider: Vec<Term> = callers.take(MOST_CONTEXTS).map(from).collect();
                if wider.is_empty() { vec![term.clone()] } else { wider }
            };
            let wider: Vec<Term> = terms.iter().flat_map(widen).take(MOST_CONTEXTS + 1).collect();
            if wider.len() > MOST_CONTEXTS {
                break;
            }
            terms = wider;
        }
        terms
    }

    fn command(&self, term: &Term<'p>) -> Option<Command> {
        let (words, ending) = match term.expr.call() {
            Some(call) => self.of_call(term, call)?,
            None => (self.words(term, [term.expr]), Ending::Waits),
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
        let splitter = Evaluator::new(self.program);
        let word = |term: Term<'p>| Word {
            texts: Evaluator::new(self.program).texts(&term),
            name: term.expr.name().map(str::to_owned),
            span: term.expr.span,
        };
        let terms = exprs.into_iter().flat_map(|expr| splitter.words(&term.at(expr)));
        let terms = terms.filter(|it| !matches!(it.expr.kind, ExprKind::Options));
        terms.take(MOST_CONTEXTS).map(word).collect()
    }

    fn of_call(&self, term: &Term<'p>, call: &'p Call) -> Option<(Vec<Word>, Ending)> {
        let ours = |line: &str| line.split(' ').map(|it| Word::of(it, term.expr.span)).collect();
        let mut words = self.words(term, call.positional());
        let receiver = || self.words(term, call.receiver.as_deref());
        let words = match &*call.name {
            "tmux" => [ours("tmux"), words].concat(),
            "send_keys" => {
                let text = words.into_iter().take(1).collect();
                [ours("tmux send-keys -t"), receiver(), text, ours("Enter")].concat()
            }
            "open" if !words.get(1)?.text().starts_with('w') => return None,
            "spit" | "write_text" | "writeFile" | "writeFileSync" | "open" => {
                let file =
                    if call.name == "write_text" { receiver() } else { words }.into_iter().next();
                let file = file.filter(|it| it.text().ends_with(".pid"))?;
                return Some((ours("echo"), Ending::WritesTo(file)));
            }
            _ => match self.shell_of(term.expr, call, words.first()?) {
                Some(shell) => [ours(&format!("{shell} -c")), vec![words.swap_remove(0)]].concat(),
                None => words,
            },
        };
        let is_script =
            |word: &Word| [".sh", ".bb", ".py", ".js"].iter().any(|end| word.text().ends_with(end));
        let detaches =
            matches!(&*call.name, "Popen" | "spawn" | "process") && words.iter().any(is_script);
        Some((words, if detaches { Ending::Detaches } else { Ending::Waits }))
    }

    /// The shell to which a call hands its first argument.
    fn shell_of(&self, expr: &Expr, call: &Call, first: &Word) -> Option<Shell> {
        static OPTION: LazyLock<Regex> = LazyLock::new(|| {
            let option = r#"\b(?:shell|executable)["']?\s*[=:]\s*(?:[Tt]rue|["']([^"']+)["'])"#;
            Regex::new(option).expect("the pattern is valid")
        });
        let is_option =
            |it: &&Rc<Expr>| matches!(it.kind, ExprKind::Options | ExprKind::Keyword(..));
        let options = call.arguments.iter().find(is_option).map(|it| it.span.to(expr.span));
        let options = options.unwrap_or_default().of(&self.source.text);
        let named =
            OPTION.captures_iter(&options).find_map(|it| Shell::of_program(it.get(1)?.as_str()));
        let takes_string = TAKE_A_SHELL_STRING.contains(&&*call.name)
            || call.name == "exec" && self.language == Language::JavaScript
            || options.contains("shell") && OPTION.is_match(&options)
            // Babashka's `shell` and Python's `shlex.split` cut a line into words as sh would.
            || first.text().starts_with("tmux ") && call.positional().count() == 1;
        takes_string.then(|| named.unwrap_or(Shell::Sh))
    }
}

impl Word {
    fn of(text: &str, span: Span) -> Word {
        let piece = Piece { text: text.to_owned(), is_hole: false, span };
        Word { texts: vec![vec![piece]], name: None, span }
    }

    /// The literal parts of its first reading.
    fn text(&self) -> String {
        self.texts[0].iter().filter(|it| !it.is_hole).map(|it| &*it.text).collect()
    }

    /// A variable keeps the name that the launcher has for a value, and holds all its readings.
    fn variable(&self) -> Option<String> {
        let is_plain = self.texts.len() == 1
            && (self.name.is_none()
                || self.texts[0].len() == 1
                || self.texts[0].iter().all(|it| !it.is_hole));
        (!is_plain).then(|| {
            identifier(self.name.as_deref().unwrap_or(&format!("text{}", self.span.start)))
        })
    }
}

fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let name = name.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    if name.is_empty() { "value".to_owned() } else { name.to_owned() }
}

impl Script {
    fn put(&mut self, text: &str, original: Span, is_verbatim: bool) {
        if !text.is_empty() {
            self.stretches.push(Stretch { start: self.text.len() as u32, original, is_verbatim });
            // A `Source` would drop or shift these.
            self.text += &text.replace(['\r', '\0'], " ");
        }
    }

    fn add(&mut self, Command { words, anchor, repeats, ending }: &Command) {
        let glue = |script: &mut Script, text: &str| script.put(text, *anchor, false);
        glue(self, if *repeats { "(\nfor each; do\n" } else { "(\n" });
        let file = if let Ending::WritesTo(file) = ending { Some(file) } else { None };
        for word in words.iter().chain(file) {
            let Some(variable) = word.variable() else { continue };
            for (reading, text) in word.texts.iter().enumerate() {
                glue(
                    self,
                    &format!("{}{variable}=", if reading > 0 { "[ \"$1\" ] && " } else { "" }),
                );
                self.add_text(text, word.span);
                glue(self, "\n");
            }
        }
        glue(self, if matches!(ending, Ending::Detaches) { "nohup" } else { "command" });
        for word in words {
            glue(self, " ");
            self.add_word(word);
        }
        match ending {
            Ending::Waits => {}
            Ending::Detaches => glue(self, " &"),
            Ending::WritesTo(file) => {
                glue(self, " $$ >");
                self.add_word(file);
            }
        }
        glue(self, if *repeats { "\ndone\n)\n" } else { "\n)\n" });
    }

    fn add_word(&mut self, word: &Word) {
        match word.variable() {
            Some(variable) => self.put(&format!("\"${variable}\""), word.span, false),
            None => self.add_text(&word.texts[0], word.span),
        }
    }

    fn add_text(&mut self, text: &Text, span: Span) {
        let is_bare = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
        if text.iter().all(|piece| piece.text.is_empty() && !piece.is_hole) {
            return self.put("''", span, false);
        }
        for piece in text {
            if piece.is_hole {
                self.put(&format!("\"${}\"", identifier(&piece.text)), piece.span, false);
                continue;
            }
            let mut start = 0;
            for run in piece.text.split_inclusive('\'') {
                let part = piece.part(start..start + run.trim_end_matches('\'').len());
                let quote = if part.text.chars().all(is_bare) { "" } else { "'" };
                self.put(quote, part.span, false);
                self.put(&part.text, part.span, part.is_verbatim());
                self.put(quote, part.span, false);
                if run.ends_with('\'') {
                    self.put(
                        "\\'",
                        piece.part(start + run.len() - 1..start + run.len()).span,
                        false,
                    );
                }
                start += run.len();
            }
        }
    }
}
