//! The real names behind `$session` and `"$cmd" &`, as far as the code gives them.

use itertools::Itertools;

use crate::base::files::last_segment;
use crate::checks::lifecycle::facts::wording::is_work;
use crate::checks::lifecycle::vocabulary::{self, has_word, is_interpreter, is_one_of};
use crate::semantic::commands::launch::wrapper;
use crate::semantic::trace::{Trace, outlines, spelling};
use crate::semantic::{EmbeddedAs, Site, Value, Written, calls};
use crate::syntax::Word;

/// Parts the names of a word that has several.
pub const OR: &str = " or ";
const MOST_NAMES: usize = 4;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    pub resolved: String,
    pub spelt: String,
}

impl Name {
    pub fn plain(name: String) -> Name {
        Name { resolved: name.clone(), spelt: name }
    }

    pub fn of(site: Site, word: &Word, part: fn(&str) -> &str) -> Name {
        let spelt = part(&name_of(site, word)).to_owned();
        Name { resolved: resolved(site, word, part).unwrap_or_else(|| spelt.clone()), spelt }
    }

    /// Whether the code gives both their values, and none is the same.
    pub fn excludes(&self, other: &Name) -> bool {
        let is_known = |name: &Name| !name.resolved.contains(['$', '…']);
        let is_shared = |name| other.resolved.split(OR).contains(&name);
        is_known(self) && is_known(other) && !self.resolved.split(OR).any(is_shared)
    }
}

/// The text before the unknown part of a name, and after it, if there is such text.
pub fn frame(name: &str) -> Option<(&str, &str)> {
    let (before, rest) = name.split_once(['$', '*'])?;
    let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    (!before.is_empty() || !after.is_empty()).then_some((before, after))
}

/// Whether the file that a kill reads, such as `*.pid`, can be the one that is written.
pub fn fits(read: &Name, written: &Name) -> bool {
    let is_framed = |(before, after): (&str, &str)| {
        written.resolved.starts_with(before) && written.resolved.ends_with(after)
    };
    read.resolved == written.resolved
        || read.spelt == written.spelt && !read.excludes(written)
        || frame(&read.resolved).is_some_and(is_framed)
}

/// The one text that a word has, or else its spelling.
pub fn name_of(site: Site, word: &Word) -> String {
    site.constant(word).unwrap_or_else(|| spelling(site, word))
}

/// Scripts find a folder in different ways, so a file goes by its last segment.
pub fn file_names(site: Site, word: &Word) -> Vec<Name> {
    let path = outlines(site, word).into_iter().next().unwrap_or_default();
    let spelt = last_segment(&path).to_owned();
    let Some(known) = resolved(site, word, last_segment) else { return vec![Name::plain(spelt)] };
    let name = |it: &str| {
        let spelt = if spelt.contains('$') { &spelt } else { it };
        Name { resolved: it.to_owned(), spelt: spelt.to_owned() }
    };
    known.split(OR).filter(|it| *it != "…").map(name).collect()
}

/// The values of a word that the code spells most of, each cut down by `part`.
pub fn resolved(site: Site, word: &Word, part: impl Fn(&str) -> &str) -> Option<String> {
    let outlines = site.values(word).iter().map(Value::outline).collect_vec();
    let names = outlines.iter().map(|it| part(it));
    let names = names.filter(|it| !it.is_empty() && !it.contains("$(…)")).unique();
    let mut best = names.min_set_by_key(|it| {
        // `app-$name` with an empty name is only what the variable starts as.
        (it.ends_with(['-', '_']), it.contains('$'), it.starts_with('$'))
    });
    // `app-$name` and `app-$1` say the same.
    if best.first()?.contains('$') {
        best.truncate(1);
    }
    // One variable's name for another's tells the reader nothing.
    let is_variable = |name: &str| {
        name.strip_prefix('$').is_some_and(|it| it.chars().all(|c| c.is_alphanumeric() || c == '_'))
    };
    let more = (best.len() > MOST_NAMES).then_some("…");
    (!is_variable(best.first()?)).then(|| best.into_iter().take(MOST_NAMES).chain(more).join(OR))
}

/// A command line with its variables filled in. Its first word is a program without its folder.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CommandLine {
    words: Vec<String>,
    /// Whether the program is looked up on `PATH`, and so can be replaced by its name.
    pub is_on_path: bool,
}

impl CommandLine {
    /// One for each program that the command may start.
    pub fn of(site: Site) -> Vec<CommandLine> {
        let Some((first, arguments)) = site.launched().split_first() else { return Vec::new() };
        let argument = |word: &Word| {
            resolved(site, word, |it| it)
                .filter(|it| !it.contains(OR))
                .unwrap_or(spelling(site, word))
        };
        let line = |start: String| {
            let mut words = start.split_whitespace().map(str::to_owned).collect_vec();
            if first.sole_parameter().is_none() || start.starts_with('/') {
                words = vec![start];
            }
            let is_on_path = !words.first()?.contains(['/', '$']);
            words[0] = last_segment(&words[0]).to_owned();
            words.extend(arguments.iter().take(MOST_NAMES * 2).map(argument));
            words.iter_mut().for_each(|it| it.retain(|c| c != '\\'));
            Some(CommandLine { words, is_on_path })
        };
        programs(site, first).into_iter().filter_map(line).collect()
    }

    /// Of the first real work among these commands, or in each text that they hand to a shell.
    pub fn of_work<'p>(sites: impl Iterator<Item = Site<'p>>) -> Vec<CommandLine> {
        let of_site = |site: Site<'p>| {
            let texts = calls::embedded(site, &[EmbeddedAs::Shell, EmbeddedAs::Eval]);
            let inner = texts.flat_map(|it| CommandLine::of_work(site.project.sites(it)));
            let mut lines = inner.unique_by(CommandLine::title).collect_vec();
            if lines.is_empty() && is_work(site) {
                lines = CommandLine::of(site);
            }
            if lines.is_empty() && site.name() == "eval" {
                lines = CommandLine::evaluated(site);
            }
            lines.retain(|it| {
                !is_one_of(it.program(), vocabulary::TOOLS) && wrapper(it.program()).is_none()
            });
            lines
        };
        sites.map(of_site).find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// From the known start of a text that is too uncertain to be parsed.
    fn evaluated(eval: Site) -> Vec<CommandLine> {
        let line = |value: &Value| {
            let words = value.outline().split_whitespace().map(str::to_owned).collect_vec();
            let is_named = !words.first()?.contains(['$', '=', '/']);
            is_named.then_some(CommandLine { words, is_on_path: true })
        };
        let values = eval.values_spaced(eval.arguments());
        values.iter().filter_map(line).unique_by(CommandLine::title).collect()
    }

    pub fn program(&self) -> &str {
        &self.words[0]
    }

    pub fn is_interpreted(&self) -> bool {
        is_interpreter(self.program())
            || self.program().starts_with('$') && has_word(self.program(), vocabulary::INTERPRETERS)
    }

    /// What a person would call it: `claude`, `server.py` or `npm run dev`.
    pub fn title(&self) -> String {
        let mut operands = self.words[1..].iter().filter(|it| !it.starts_with('-'));
        if is_one_of(self.program(), vocabulary::TASK_RUNNERS) {
            let count = if self.words.get(1).is_some_and(|it| it == "run") { 2 } else { 1 };
            return self.words[..1].iter().chain(operands.take(count)).join(" ");
        }
        let script = operands.next().filter(|it| self.is_interpreted() && !it.contains('\n'));
        script.map_or(self.program(), |it| last_segment(it)).to_owned()
    }

    pub fn is_agent(&self) -> bool {
        is_one_of(self.program(), vocabulary::AGENT_PROGRAMS)
    }

    /// Whether it is an agent or a server, by its words.
    pub fn lasts(&self) -> bool {
        let options = self.words.iter().filter(|it| it.starts_with("--")).join(" ");
        self.is_agent()
            || has_word(&self.title(), vocabulary::SERVERS)
            || has_word(&self.title(), vocabulary::SERVICES)
            || has_word(&options, vocabulary::SERVER_OPTIONS)
    }
}

/// What the first word of a command may stand for. Never empty.
pub fn programs<'p>(site: Site<'p>, word: &'p Word<'p>) -> Vec<String> {
    let list = word.sole_parameter().filter(|it| it.is_whole_list());
    let assignments = list.into_iter().flat_map(|it| site.reaching(it.name).assignments);
    let heads = assignments.filter_map(|it| {
        let Written::Array([head, ..]) = it.write.what else { return None };
        // What `+=` adds is an option.
        (!head.value.leading_text().0.starts_with('-')).then_some((it.site, &head.value))
    });
    let (at, head) = heads.min_by_key(|it| it.0.node).unwrap_or((site, word));
    if let Some(names) = resolved(at, head, |it| it) {
        return names.split(OR).filter(|it| *it != "…").map(str::to_owned).collect();
    }
    let found = Trace::of(at, [head]).commands.into_iter().filter_map(looked_up);
    let mut found = found.unique().collect_vec();
    // `claude_cmd=("$engine" …)` says which of the engines it is for.
    let spelt = spelling(site, word);
    let named = vocabulary::words(&spelt);
    if found.iter().any(|it| named.contains(it)) {
        found.retain(|it| named.contains(it));
    }
    if found.is_empty() { vec![spelt] } else { found }
}

/// The program that `command -v`, `which` or `type` asks for.
pub fn looked_up(site: Site) -> Option<String> {
    let asks = matches!(site.name(), "which" | "type" | "hash")
        || site.name() == "command" && site.flags("").has_any("vV");
    site.constant(site.arguments().last().filter(|_| asks)?)
}
