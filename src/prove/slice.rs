//! The part of a script that a piece of its code needs: values, functions and options.

use std::collections::BTreeSet;

use super::needs::{self, Needs, ReadAs};
use crate::semantic::{Assignment, Piece, Shape, Site, Written};
use crate::syntax::{self, Word};
use crate::targets::{self, Feature, Shell, Shells};

const MOST_DEPTH: usize = 5;
const LARGEST_FUNCTION: usize = 40;
const MOST_OPTIONS: usize = 60;
const ARRAY_SAMPLE: &str = "(first/One.txt 'second two' third)";

/// Options that would only get in a probe's way.
const IGNORED_OPTIONS: &[&str] =
    &["errexit", "errreturn", "xtrace", "verbose", "localoptions", "monitor", "exec", "f"];
/// Options that change what an expansion gives, and that other files may have set.
#[rustfmt::skip]
const INHERITED_OPTIONS: &[&str] = &[
    "unset", "bashrematch", "shwordsplit", "ksharrays", "globsubst", "nomatch", "nullglob",
    "extendedglob", "extglob", "globstar",
];

/// Which values one attempt uses.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    /// Of the values that the script can give a variable, the nth.
    pub alternative: usize,
    /// For whatever is unknown.
    pub sample: &'a str,
    /// Whether the sample also takes the place of values that are not certain.
    pub overrides: bool,
    pub witness: Option<&'a (String, String)>,
}

pub struct Slice<'a> {
    choice: Choice<'a>,
    reference: Shell,
    /// The shells whose values the code is given.
    wrong: Shells,
    shells: Shells,
    defined: BTreeSet<String>,
    pub lines: Vec<String>,
    /// The values that the probe chose, as `name=value`.
    pub chosen: Vec<String>,
    /// How many values the script offers for the variable that has most.
    pub alternatives: usize,
    /// Whether the script can give the code other values than these.
    pub is_open: bool,
    /// Whether something that the code needs is missing, or only imitated.
    pub has_stubs: bool,
}

pub fn quote(text: &str) -> String {
    let is_plain = !text.is_empty()
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-./:,".contains(&b));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// A function that stands in for an outside command, if every shell can define one of that name.
pub fn stub(name: &str, shells: Shells) -> Option<String> {
    let is_word = name.bytes().all(|byte| syntax::is_name_byte(byte) || b"-.:+".contains(&byte));
    let is_definable =
        syntax::is_name(name) || is_word && shells.all_have(Feature::FreeFunctionNames);
    is_definable
        .then(|| format!("{name}() {{ printf '%s' '{name}'; printf ' [%s]' \"$@\"; echo; }}"))
}

impl<'a> Slice<'a> {
    pub fn new(choice: Choice<'a>, reference: Shell, wrong: Shells) -> Slice<'a> {
        let (defined, lines, chosen) = Default::default();
        Slice {
            choice,
            reference,
            wrong,
            shells: wrong | reference.into(),
            defined,
            lines,
            chosen,
            alternatives: 1,
            is_open: false,
            has_stubs: false,
        }
    }

    /// Keeps a command from being defined or imitated.
    pub fn leave_alone(&mut self, command: &str) {
        self.defined.insert(format!("{command}()"));
    }

    /// Adds what `needs` asks for, as it stands when `site` runs.
    pub fn supply(&mut self, site: Site, needs: &Needs, depth: usize) {
        for name in &needs.commands {
            self.command(site, name, depth);
        }
        let is_positional = |name: &str| {
            name != "0" && name.starts_with(|c: char| c.is_ascii_digit() || "@*#".contains(c))
        };
        for (name, usage) in needs.variables.iter().filter(|(name, _)| !is_positional(name)) {
            self.variable(site, name, *usage, depth);
        }
        let positions = needs.variables.iter().filter(|(name, _)| is_positional(name));
        if let Some(count) = positions.map(|(name, _)| name.parse().unwrap_or(2)).max() {
            self.positionals(site, needs, count, depth);
        }
    }

    /// `IFS` and the options, which come last so that they act on the flagged code alone.
    pub fn supply_settings(&mut self, site: Site) {
        self.lines.extend(site.separators().map(|text| format!("IFS={}", quote(&text))));
        let changes = site.project.option_changes(site.unit).iter();
        let mut names: BTreeSet<&str> = changes.map(|change| change.name.as_str()).collect();
        names.extend(INHERITED_OPTIONS);
        names.retain(|name| !IGNORED_OPTIONS.contains(name) && syntax::is_name(name));
        for shell in self.shells.iter() {
            let settings = names
                .iter()
                .take(MOST_OPTIONS)
                .filter_map(|&name| Some((name, site.option(shell, name)?)));
            let command = |(name, is_on)| shell.program().option_command(name, is_on);
            let commands = settings.filter_map(command).collect::<Vec<_>>().join("; ");
            let line = match commands.as_str() {
                "" => continue,
                "set -u" => commands,
                _ => Shells::from(shell).only(&commands),
            };
            if !self.lines.contains(&line) {
                self.lines.push(line);
            }
        }
    }

    fn command(&mut self, site: Site, name: &str, depth: usize) {
        let definition = site.definitions(name).next();
        let is_provided = matches!(name, "show" | "outcome")
            || definition.is_none() && needs::runs_for_real(name);
        if is_provided || !self.defined.insert(format!("{name}()")) {
            return;
        }
        let is_usable = |it: &Site| {
            it.subtree().len() <= LARGEST_FUNCTION && depth < MOST_DEPTH && !it.contains(site)
        };
        match definition.filter(is_usable) {
            Some(function) if !self.choice.overrides => {
                let text = function.text(function.span()).into_owned();
                self.supply(site, &Needs::of(&text, self.reference), depth + 1);
                self.lines.push(text);
            }
            Some(_) | None => {
                self.has_stubs = true;
                self.lines.extend(stub(name, self.shells));
            }
        }
        self.is_open |= definition.is_some();
    }

    fn variable(&mut self, site: Site, name: &str, usage: ReadAs, depth: usize) {
        if !syntax::is_name(name) && name != "0" || !self.defined.insert(name.to_owned()) {
            return;
        }
        if let Some((_, value)) =
            self.choice.witness.filter(|(wanted, _)| wanted == name && depth == 0)
        {
            return self.lines.push(format!("{name}={}", quote(value)));
        }
        let reaching = self
            .wrong
            .first()
            .map_or_else(|| site.reaching(name), |it| site.arriving_writes(name, it));
        let is_shells_own = targets::uneven_variable(name).is_some()
            || matches!(name, "IFS" | "PATH" | "OPTIND" | "_");
        match &reaching.assignments[..] {
            [] if name == "0" => self.choose_script_name(),
            // Only the commands before it give it a value, as a match does `match`.
            [] if is_shells_own => self.has_stubs = true,
            [] => self.choose(site, name, usage),
            assignments => {
                // An empty array is there to be filled, often by something out of sight.
                let is_settled = |it: &Assignment| {
                    !matches!(it.write.what, Written::Array([]) | Written::Declared)
                };
                let is_certain =
                    reaching.is_closed && matches!(assignments, [only] if is_settled(only));
                self.is_open |= !is_certain;
                match site.shape(name) {
                    _ if self.choice.overrides && !is_certain => self.choose(site, name, usage),
                    Shape::Indexed | Shape::Associative => {
                        self.array(site, name, assignments, depth)
                    }
                    Shape::Unknown if usage == ReadAs::Array => {
                        self.array(site, name, assignments, depth)
                    }
                    Shape::Scalar | Shape::Unknown => {
                        self.scalar(site, name, usage, assignments[0], depth)
                    }
                }
            }
        }
    }

    fn scalar(&mut self, site: Site, name: &str, usage: ReadAs, latest: Assignment, depth: usize) {
        let values = site.arriving(self.wrong).values_of_variable(name);
        self.alternatives = self.alternatives.max(values.len());
        let value = &values[self.choice.alternative % values.len()];
        let is_copyable = matches!(latest.write.what, Written::Scalar(_))
            && !latest.write.appends
            && self.choice.alternative == 0;
        if site.has_attribute(name, 'i') && self.shells.all_have(Feature::DeclaredTypes) {
            self.lines.push(format!("typeset -i {name}"));
        }
        if let Some(text) = value.constant() {
            self.is_open |= values.len() > 1;
            self.lines.push(format!("{name}={}", quote(&text)));
        } else if is_copyable && !self.choice.overrides && self.copy(latest, depth) {
            self.is_open = true;
        } else if value.pieces.len() > 1 && usage == ReadAs::Text {
            let known = |piece: &Piece| {
                if piece.is_text() { piece.text.to_string() } else { self.choice.sample.to_owned() }
            };
            self.assign_chosen(name, quote(&value.pieces.iter().map(known).collect::<String>()));
        } else {
            self.choose(site, name, usage);
        }
    }

    fn array(&mut self, site: Site, name: &str, assignments: &[Assignment], depth: usize) {
        // The finding is about the flagged code, so the set-up must work in every shell.
        if !self.shells.all_have(Feature::Arrays) {
            return self.choose(site, name, ReadAs::Text);
        }
        let is_table = site.shape(name) == Shape::Associative;
        self.lines.push(if is_table { format!("typeset -A {name}") } else { format!("{name}=()") });
        let needed = assignments
            .iter()
            .position(|it| it.write.replaces())
            .map_or(assignments.len(), |at| at + 1);
        let mut has_elements = false;
        for &assignment in assignments[..needed].iter().rev() {
            match assignment.write.what {
                Written::Declared | Written::Unset | Written::Array([]) => {}
                Written::Array(_) | Written::Element(..)
                    if assignment.site != site && self.copy(assignment, depth) =>
                {
                    has_elements = true;
                }
                _ => self.is_open = true,
            }
        }
        if !has_elements && self.is_open {
            self.choose(site, name, ReadAs::Array);
        }
    }

    /// Copies an assignment as it is spelt, unless it needs the world outside the script.
    fn copy(&mut self, Assignment { site, write }: Assignment, depth: usize) -> bool {
        if depth >= MOST_DEPTH || !needs::is_pure(site, write.span) {
            return false;
        }
        let text = site.text(write.span).into_owned();
        let needs = Needs::of(&text, self.reference);
        let is_array = !matches!(write.what, Written::Scalar(_));
        if !is_array && needs.variables.iter().any(|(name, _)| *name == write.name || name == "0") {
            return false;
        }
        self.supply(site, &needs, depth + 1);
        self.lines.push(text);
        true
    }

    fn positionals(&mut self, site: Site, needs: &Needs, count: usize, depth: usize) {
        let spreads = needs.variables.iter().any(|(name, _)| matches!(&**name, "@" | "*" | "#"));
        let given =
            arguments(site, self.choice.alternative).filter(|_| spreads && !self.choice.overrides);
        let mut words = Vec::new();
        for position in 1..=given.unwrap_or(count).min(12) {
            let name = position.to_string();
            let values = site.arriving(self.wrong).values_of_variable(&name);
            self.alternatives = self.alternatives.max(values.len());
            let witness = self.choice.witness.filter(|(wanted, _)| {
                depth == 0 && (*wanted == name || wanted == "@" && position == 1)
            });
            let own = values[self.choice.alternative % values.len()]
                .constant()
                .filter(|_| !self.choice.overrides);
            let is_number = needs.variables.contains(&(name.clone(), ReadAs::Number));
            words.push(quote(&witness.map(|it| it.1.clone()).or(own).unwrap_or_else(|| {
                let sample = if is_number { "1" } else { self.choice.sample };
                self.chosen.push(format!("${name}={}", quote(sample)));
                sample.to_owned()
            })));
        }
        self.is_open = true;
        self.lines.push(format!("set -- {}", words.join(" ")));
    }

    fn choose(&mut self, site: Site, name: &str, usage: ReadAs) {
        let has_arrays = self.shells.all_have(Feature::Arrays);
        let value = match (site.shape(name), usage) {
            (Shape::Associative, _) if has_arrays => {
                self.lines.push(format!("typeset -A {name}"));
                "([key]=Value)".to_owned()
            }
            (Shape::Indexed, _) | (Shape::Unknown, ReadAs::Array) if has_arrays => {
                ARRAY_SAMPLE.to_owned()
            }
            (_, ReadAs::Number) if !self.choice.sample.starts_with('0') => "1".to_owned(),
            _ => quote(self.choice.sample),
        };
        self.assign_chosen(name, value);
    }

    fn assign_chosen(&mut self, name: &str, value: String) {
        self.is_open = true;
        self.chosen.push(format!("{name}={value}"));
        self.lines.push(format!("{name}={value}"));
    }

    /// A probe's output must not depend on the path that it is run from.
    fn choose_script_name(&mut self) {
        // An older bash would ignore the name, and differ by that alone.
        if self.shells.usual() != self.shells {
            self.is_open = true;
            return;
        }
        let path = "/srv/app/Run.sh";
        self.chosen.push(format!("$0={path}"));
        let assigned = Feature::PositionalAssignment.shells().only(&format!("0={path}"));
        self.lines.push(format!("BASH_ARGV0={path}; {assigned}"));
    }
}

/// How many positional parameters the script gives this command, if it shows that.
fn arguments(site: Site, alternative: usize) -> Option<usize> {
    let words: &[Word] = match site.reaching("@").assignments.first().map(|it| it.write.what) {
        Some(Written::Words(words)) => words,
        Some(_) => return None,
        None => {
            let callers: Vec<Site> = site.function()?.callers().take(alternative + 1).collect();
            callers.last()?.arguments()
        }
    };
    (!words.is_empty() && words.iter().all(|word| word.constant().is_some())).then_some(words.len())
}
