//! The commands that change options: `set`, `shopt`, `setopt` and `emulate`.

use compact_str::CompactString;
use rustc_hash::FxHashSet;

use crate::semantic::{NodeId, Project, Site, Unit, budget};
use crate::syntax::CommandKind;
use crate::targets::{self, Shells};

/// What `emulate sh` and `emulate ksh` turn on or off, of the options that rules ask about.
const EMULATED: &[(&str, bool, &[&str])] = &[
    ("shwordsplit", true, BOTH),
    ("ksharrays", true, BOTH),
    ("globsubst", true, BOTH),
    ("kshoptionprint", true, &["ksh"]),
    ("kshglob", true, &["ksh"]),
    ("shglob", true, BOTH),
    ("posixbuiltins", true, BOTH),
    ("posixtraps", true, BOTH),
    ("posixidentifiers", true, BOTH),
    ("typesetsilent", true, BOTH),
    ("bsdecho", true, &["sh"]),
    ("octalzeroes", true, &["sh"]),
    ("cprecedences", true, BOTH),
    ("ignorebraces", true, &["sh"]),
    ("nomatch", false, BOTH),
    ("badpattern", false, BOTH),
    ("equals", false, BOTH),
    ("multios", false, BOTH),
    ("functionargzero", false, BOTH),
    ("bareglobqual", false, BOTH),
];
const BOTH: &[&str] = &["sh", "ksh"];

#[derive(Clone, Debug)]
pub struct OptionChange {
    pub node: NodeId,
    /// Lower case with no underscores, and for zsh without a negating `no`.
    pub name: CompactString,
    pub is_on: bool,
    pub shells: Shells,
    pub(in crate::semantic) function: Option<NodeId>,
    /// Whether zsh puts the option back when that function returns.
    pub(in crate::semantic) is_restored: bool,
}

/// zsh's name for an option in its plain form, and whether this spelling means "on".
fn zsh_option(spelt: &str) -> (CompactString, bool) {
    let name: CompactString =
        spelt.chars().filter(|&c| c != '_').map(|c| c.to_ascii_lowercase()).collect();
    match name.strip_prefix("no") {
        Some(rest) if !matches!(rest, "match" | "tify") => (rest.into(), false),
        _ => (name, true),
    }
}

impl Project {
    /// By the option's name, and then in order.
    pub fn option_changes<'p>(&'p self, unit: &'p Unit) -> &'p [OptionChange] {
        let gather = || {
            let commands = ["set", "shopt", "setopt", "unsetopt", "emulate"];
            let calls = &unit.index().calls;
            let nodes = commands.into_iter().filter_map(|name| calls.get(name)).flatten();
            let mut changes: Vec<_> =
                nodes.flat_map(|&node| changes_of(self.site(unit.id, node))).collect();
            changes.sort_by(|a, b| (&a.name, a.node).cmp(&(&b.name, b.node)));
            let localising = changes.iter().filter(|it| it.name == "localoptions" && it.is_on);
            let around = localising.flat_map(|it| self.site(unit.id, it.node).lineage());
            let restoring: FxHashSet<NodeId> = around.map(|it| it.node).collect();
            for change in &mut changes {
                change.is_restored = change.function.is_some_and(|it| restoring.contains(&it));
            }
            changes.into()
        };
        unit.option_changes.get_or_init(|| budget::shared(gather))
    }

    /// In order.
    pub fn changes_of_option<'p>(&'p self, unit: &'p Unit, name: &str) -> &'p [OptionChange] {
        let all = self.option_changes(unit);
        let from = &all[all.partition_point(|it| it.name.as_str() < name)..];
        &from[..from.partition_point(|it| it.name == name)]
    }
}

fn changes_of(site: Site) -> Vec<OptionChange> {
    let words: Vec<String> = site.arguments().iter().map(|it| it.leading_text().0).collect();
    let names = words.iter().filter(|word| !word.starts_with(['-', '+']));
    let changes: Vec<_> = match site.name() {
        "set" => set_options(&words),
        "shopt" => {
            let flags = site.flags("");
            let names = names.filter(|_| flags.has_any("su")).map(|name| zsh_option(name));
            let spelt = |(name, is_on): (CompactString, bool)| match is_on || flags.has('o') {
                true => (name, is_on == flags.has('s')),
                false => (format!("no{name}").into(), flags.has('s')),
            };
            names.map(spelt).collect()
        }
        "emulate" => {
            let flags = site.flags("");
            let mode = names.into_iter().next().filter(|_| !words.iter().any(|it| it == "-c"));
            let local = flags.has('L').then(|| ("localoptions".into(), true));
            let extra = set_options(
                words.get(words.len() - flags.operands.len() + 1..).unwrap_or_default(),
            );
            mode.into_iter().flat_map(|mode| emulation(mode)).chain(local).chain(extra).collect()
        }
        "setopt" if words.is_empty() => required_option(site).into_iter().collect(),
        keyword => {
            let turned = |(name, is_on)| (name, is_on == (keyword == "setopt"));
            names.map(|name| zsh_option(name)).map(turned).collect()
        }
    };
    let shells = targets::uneven_builtin(site.name()).map_or(Shells::ALL, |it| it.shells);
    // A listing changes nothing inside its pipeline; what it requires holds after it.
    let node = site.parent().filter(|_| words.is_empty()).unwrap_or(site).node;
    let function = site.at(node).data().function.get();
    let change =
        |(name, is_on)| OptionChange { node, name, is_on, shells, function, is_restored: false };
    changes.into_iter().map(change).collect()
}

/// The option of `setopt | grep name`, where the script refuses to go on without it.
fn required_option(listing: Site) -> Option<(CompactString, bool)> {
    let pipeline = listing.parent().filter(|it| matches!(it.kind(), CommandKind::Pipeline(_)))?;
    let pattern = pipeline.children().last()?.flags("").operands.first()?.constant()?;
    let mut sequel = pipeline.later_in_scope().take(6);
    let refuses =
        sequel.any(|it| matches!(it.name(), "exit" | "die") || it.name().ends_with("fatal"));
    refuses.then(|| zsh_option(pattern.trim_matches(['^', '$'])))
}

pub fn emulation(mode: &str) -> impl Iterator<Item = (CompactString, bool)> {
    // zsh looks at the first letter only, and takes `bash` for `sh`.
    let mode = match mode.chars().next() {
        Some('s' | 'b') => "sh",
        Some('k') => "ksh",
        _ => "zsh",
    };
    EMULATED
        .iter()
        .map(move |(name, is_on, modes)| ((*name).into(), *is_on == modes.contains(&mode)))
}

/// The options in the arguments of `set`, or of a shell.
pub fn set_options(words: &[String]) -> Vec<(CompactString, bool)> {
    let mut changes = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next().filter(|it| it.starts_with(['-', '+']) && *it != "--") {
        let is_minus = word.starts_with('-');
        if let Some(long) = word.strip_prefix("--") {
            changes.push(zsh_option(&long.replace('-', "")));
            continue;
        }
        for letter in word.chars().skip(1) {
            let (name, is_on) = match letter {
                'o' | 'O' => zsh_option(words.next().map_or("", String::as_str)),
                'e' => ("errexit".into(), true),
                'E' => ("errtrace".into(), true),
                'u' => ("unset".into(), false),
                'C' => ("clobber".into(), false),
                'y' => ("shwordsplit".into(), true),
                // In zsh this letter means something else, so it has a name of its own.
                'f' => ("f".into(), true),
                _ => continue,
            };
            changes.push((name, is_on == is_minus));
        }
    }
    changes
}
