//! Where a value comes from, through variables, substitutions, pipes and arguments.

use std::borrow::Cow;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::{budget, calls};
use crate::base::source::Span;
use crate::semantic::commands::launch::program_name;
use crate::semantic::{Assignment, EmbeddedAs, NodeId, Site, Slot, Value, Written, variables_in};
use crate::syntax::{RedirectKind, Role, Word, is_name_byte};

/// Past these limits a trace is cut short.
const MOST_READS: usize = 60;
const MOST_COMMANDS: usize = 80;
const MOST_CALLERS: usize = 8;

#[derive(Default)]
pub struct Trace<'p> {
    /// The commands whose output may be in the value.
    pub commands: Vec<Site<'p>>,
    /// The files whose text may be in it.
    pub files: Vec<(Site<'p>, &'p Word<'p>)>,
    /// The parameters that it is made of, `$!` and `$?` too, each with the command that reads it.
    pub reads: Vec<(Site<'p>, String)>,
    /// A lower limit than [`MOST_READS`].
    most_reads: Option<usize>,
}

impl<'p> Trace<'p> {
    pub fn of(site: Site<'p>, words: impl IntoIterator<Item = &'p Word<'p>>) -> Trace<'p> {
        let mut trace = Trace::default();
        words.into_iter().for_each(|word| trace.word(site, word));
        trace
    }

    /// The first few of [`Self::reads`].
    pub fn nearest_reads(site: Site<'p>, word: &'p Word<'p>, most: usize) -> Vec<String> {
        let mut trace = Trace { most_reads: Some(most), ..Trace::default() };
        trace.word(site, word);
        trace.reads.into_iter().map(|(_, name)| name).collect()
    }

    /// Of a command's operands, and of what `xargs` adds to them.
    pub fn of_operands(site: Site<'p>, words: &'p [Word<'p>]) -> Trace<'p> {
        let mut trace = Trace::of(site, words);
        if site.name() == "xargs" {
            trace.input(site);
        }
        trace
    }

    /// Of all that a command expands.
    pub fn of_command(site: Site<'p>) -> Trace<'p> {
        let mut trace = Trace::default();
        site.command().each_word(&mut |word, _| trace.word(site, word));
        site.variables_read().into_iter().for_each(|name| trace.variable(site, name));
        trace
    }

    pub fn reads(&self, name: &str) -> bool {
        self.reads.iter().any(|(_, read)| read == name)
    }

    pub fn runs(&self, programs: &[&str]) -> Option<Site<'p>> {
        self.commands.iter().copied().find(|site| programs.contains(&&*program(*site)))
    }

    /// Whether the value is another one in each run of the script.
    pub fn is_per_run(&self) -> bool {
        ["$", "RANDOM", "BASHPID", "EPOCHSECONDS", "BATS_TEST_TMPDIR"]
            .iter()
            .any(|it| self.reads(it))
            || self.runs(&["mktemp", "uuidgen", "date", "openssl"]).is_some()
    }

    fn word(&mut self, site: Site<'p>, word: &'p Word<'p>) {
        for name in variables_in(word, Role::Argument) {
            self.variable(site, name);
        }
        word.each_part(&mut |part| {
            if part.commands().is_some() {
                self.output(site.children_in(Slot::Substitution(part.span.start)));
            }
        });
        for name in expanded_early(site, word) {
            self.variable(site.embedder().unwrap_or(site), &name);
        }
    }

    fn variable(&mut self, site: Site<'p>, name: &str) {
        let is_known = self.reads.iter().any(|(at, read)| *at == site && read == name);
        if is_known || self.reads.len() >= self.most_reads.unwrap_or(MOST_READS) {
            return;
        }
        self.reads.push((site, name.to_owned()));
        if name.starts_with(|c: char| c.is_ascii_digit() || "@*".contains(c)) {
            return self.arguments(site, name.parse().ok());
        }
        let mut assignments = site.reaching(name).assignments;
        // A handler runs later, when the script has set more.
        if site.unit.embedded_as() == Some(EmbeddedAs::Trap) {
            assignments.extend(site.all_writes(name).filter(|it| !it.site.is_local(name)));
        }
        assignments.into_iter().for_each(|assignment| self.assignment(assignment));
    }

    fn arguments(&mut self, site: Site<'p>, position: Option<usize>) {
        let callers = site.function().into_iter().flat_map(Site::callers);
        for call in callers.take(MOST_CALLERS) {
            let words = (1..).zip(call.arguments());
            let passed = words.filter(|(at, _)| position.is_none_or(|wanted| wanted == *at));
            passed.for_each(|(_, word)| self.word(call, word));
        }
    }

    fn assignment(&mut self, Assignment { site, write }: Assignment<'p>) {
        match write.what {
            Written::Scalar(word) | Written::Fallback(word) | Written::Element(_, Some(word)) => {
                self.word(site, word);
            }
            Written::Array(elements) => elements.iter().for_each(|it| self.word(site, &it.value)),
            Written::Item(Some(words)) | Written::Words(words) => {
                words.iter().for_each(|word| self.word(site, word));
            }
            Written::Item(None) => self.variable(site, "@"),
            Written::Input | Written::InputArray => self.input(site),
            Written::Number => {
                site.variables_read().into_iter().for_each(|it| self.variable(site, it))
            }
            Written::Element(_, None) | Written::Declared | Written::Unset => {}
        }
    }

    /// What is on a command's standard input.
    fn input(&mut self, site: Site<'p>) {
        for step in site.lineage_in_scope() {
            if self.redirected_input(step) {
                return;
            }
            if let (Slot::Stage(1..), Some(pipeline)) = (step.slot(), step.parent()) {
                return self.output(pipeline.children().take_while(|stage| *stage != step));
            }
        }
    }

    fn redirected_input(&mut self, site: Site<'p>) -> bool {
        let redirect = site.command().redirects.iter().rfind(|it| it.feeds_standard_input());
        let Some(redirect) = redirect else { return false };
        let word = redirect.body().unwrap_or(&redirect.target);
        if redirect.kind == RedirectKind::Read && !word.any_part(|it| it.commands().is_some()) {
            self.files.push((site, word));
        } else {
            self.word(site, word);
        }
        true
    }

    fn output(&mut self, commands: impl Iterator<Item = Site<'p>>) {
        for site in calls::first_in_shell(MOST_COMMANDS - self.commands.len(), commands) {
            if self.commands.contains(&site) || self.commands.len() >= MOST_COMMANDS {
                continue;
            }
            self.commands.push(site);
            self.redirected_input(site);
            let file = match site.name() {
                "cat" | "head" | "tail" | "cut" => site.flags("ncdf").operands.last(),
                "sed" | "awk" | "jq" | "grep" => {
                    site.flags("F").operands.get(1..).and_then(<[_]>::last)
                }
                "echo" | "printf" | "basename" | "dirname" | "expr" => {
                    site.arguments().iter().for_each(|word| self.word(site, word));
                    None
                }
                _ => None,
            };
            self.files.extend(file.map(|file| (site, file)));
        }
    }
}

/// The name of the program that a command starts, without its folder.
pub fn program(site: Site<'_>) -> Cow<'_, str> {
    site.launched().first().and_then(program_name).unwrap_or_default()
}

/// The variables that the script around embedded text expanded into this word of it.
fn expanded_early(site: Site, word: &Word) -> Vec<String> {
    let pieces = site.unit.embedding.iter().flat_map(|embedding| &embedding.pieces);
    let inside = pieces.filter(|(start, piece)| {
        !piece.is_text() && word.span.range().contains(&(*start as usize))
    });
    let name = |(_, piece): &(u32, crate::semantic::Piece)| {
        let spelt = site.project.unit(piece.origin.unit).text(piece.origin.span);
        let spelt = spelt.strip_prefix('$')?.trim_start_matches('{');
        let length = spelt.bytes().take_while(|&byte| is_name_byte(byte)).count();
        spelt.get(..length.max(1)).map(str::to_owned)
    };
    inside.filter_map(name).collect()
}

/// The checks of every script ask about the same words of a library.
pub(super) type OutlineMemo = Mutex<FxHashMap<(NodeId, Span), Vec<String>>>;

/// Each value of a word, with unknown parts by name.
pub fn outlines(site: Site, word: &Word) -> Vec<String> {
    let memo = || site.unit.memo.outlines.lock().expect("no holder panics");
    let known = memo().get(&(site.node, word.span)).cloned();
    known.unwrap_or_else(|| {
        let values = budget::shared(|| site.values(word));
        let outlines = values.iter().map(Value::outline).filter(|it| !it.is_empty()).collect();
        memo().entry((site.node, word.span)).or_insert(outlines).clone()
    })
}

/// A word as it is typed, without its quotes.
pub fn spelling(site: Site, word: &Word) -> String {
    let (location, file) = (site.location(word.span), site.project.file_of(site.unit.id));
    let spelt = if file.is_shell_file() { location.text() } else { site.text(word.span) };
    spelt.replace(['"', '\'', '{', '}'], "")
}
