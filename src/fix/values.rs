//! The values to try code with: the script's own, and awkward ones wherever a value is open.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::base::source::Span;
use crate::checks::facts::{self, array_literals, is_surely_set, may_be_set_unseen};
use crate::checks::rewrite::{Fault, Plan, quote};
use crate::prove::needs::ReadAs;
use crate::semantic::{Piece, PieceKind, Project, Shape, Site, Value, writes_of};
use crate::syntax::arithmetic::OperandKind;
use crate::syntax::{self, CommandKind, Element, OperatorKind, Part, PartKind, Role, Word};
use crate::targets::{self, Dialect};

const AWKWARD: &[&str] = &[
    "/srv/My Files/Report.tar.GZ",
    "",
    " two  Words ",
    "-dash",
    "*",
    "[a-z]?.txt",
    r"back\tslash\\",
    "it's \"100%\" & $more",
    "Plain",
    "x",
    "42",
    "folder/",
    "/",
    "/top",
    "a.b/c",
    ".hidden",
    "one/a.b\ntwo/c.d",
    "日本語 text",
    "a,b::c|d;e=f\tg,",
];
const NUMBERS: &[&str] = &["2", "0", "1", "3", "7", "-1", "12"];
const MOST_VARIABLES: usize = 8;

/// Commands that each set all the variables which `code` reads. `None` if they are too many.
/// `around` is the command that holds the plan's code.
pub fn settings(fault: Fault, around: Site, plan: &Plan, code: &Project) -> Option<Vec<String>> {
    let extra = [&plan.samples[..], &odd_literals(around)].concat();
    let choices = choices(fault, (around, plan.span), &extra, code);
    (choices.len() <= MOST_VARIABLES).then(|| combined(&choices))
}

/// A few such commands for a whole command: the first values, and each variable's last by itself,
/// which is "unset" where it can be.
pub fn few_settings(fault: Fault, around: Site, code: &Project) -> Vec<String> {
    let mut choices = choices(fault, (around, around.command().extent()), &[], code);
    for lines in &mut choices {
        lines.drain(1..lines.len().max(2) - 1);
    }
    combined(&choices)
}

/// For each variable of the user's code at `span`, the commands that give it its values.
fn choices(
    fault: Fault,
    (around, span): (Site, Span),
    extra: &[String],
    code: &Project,
) -> Vec<Vec<String>> {
    let mut read = variables_read(code);
    read.retain(|name, _| is_named(around, span, name));
    let named = read.iter().filter(|(name, _)| syntax::is_name(name));
    let mut choices: Vec<Vec<String>> =
        named.map(|(name, reading)| of_variable(fault, extra, name, *reading)).collect();
    choices.push(of_positionals(fault, extra, &read));
    choices.push(of_separators(fault.site));
    choices.retain(|lines| !lines.is_empty());
    choices
}

/// Whether the user's code at `span` names a variable, and not only the frame around it.
pub fn is_named(around: Site, span: Span, name: &str) -> bool {
    let names = |part: &Part| {
        let is_word = |text: &str| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == name)
        };
        part.span.start < span.end
            && span.start < part.span.end
            && (part.parameter().is_some_and(|it| it.name == name)
                || part.text().is_some_and(|it| is_word(&it)))
    };
    let sets = |it: Site| writes_of(it).iter().any(|it| it.name == name && span.contains(it.span));
    around.subtree().any(|it| it.any_part(names) || sets(it))
}

/// Values that few scripts meet, and that most rewrites get wrong: a letter outside ASCII, a line
/// break at the end, an option of `echo`. An open value gets one if the script itself spells it.
fn odd_literals(site: Site) -> Vec<String> {
    let mut found: [Option<String>; 3] = Default::default();
    for site in site.project.family(site.unit).flat_map(|unit| site.project.sites(unit)) {
        let hands_on = || matches!(site.name(), "set" | "printf") || site.callee().is_some();
        let is_option = |word: &Word| {
            site.name() == "set" && site.flags("o").flags.iter().any(|it| it.word.span == word.span)
        };
        let sets_separators = |word: &Word| {
            let simple = site.command().simple().into_iter();
            let mut all = simple.flat_map(|it| it.assignments.iter().chain(&it.declared));
            all.any(|it| it.name == "IFS" && it.span.contains(word.span))
        };
        site.command().each_word(&mut |word, role| {
            word.each_part(&mut |part| {
                let Some(text) = part.text() else { return };
                let is_cased = |c: char| !c.is_ascii() && (c.is_uppercase() || c.is_lowercase());
                let is_value = || {
                    matches!(role, Role::Value | Role::Item | Role::Subject)
                        || role == Role::Argument && hands_on()
                };
                let kind = match &*text {
                    _ if text.contains(is_cased) => 0,
                    "-n" | "-e" | "-E" | "-ne" | "-en" if is_value() && !is_option(word) => 1,
                    _ if text.ends_with('\n') && is_value() && !sets_separators(word) => 2,
                    _ => return,
                };
                found[kind].get_or_insert_with(|| ["École été", &text, "Line\n"][kind].to_owned());
            });
        });
    }
    found.into_iter().flatten().collect()
}

/// All variables in step, then each by itself.
fn combined(choices: &[Vec<String>]) -> Vec<String> {
    let setting = |pick: &dyn Fn(usize) -> usize| {
        let lines = choices.iter().enumerate().map(|(at, it)| it[pick(at) % it.len()].as_str());
        lines.collect::<Vec<_>>().join("\n")
    };
    let longest = choices.iter().map(Vec::len).max().unwrap_or(1);
    let mut settings: Vec<String> = (0..longest).map(|nth| setting(&|_| nth)).collect();
    for (varied, lines) in choices.iter().enumerate() {
        settings
            .extend((1..lines.len()).map(|nth| setting(&|at| if at == varied { nth } else { 0 })));
    }
    settings.sort();
    settings.dedup();
    settings
}

fn variables_read(code: &Project) -> BTreeMap<String, ReadAs> {
    let mut read = BTreeMap::new();
    let mut numbers: Vec<&Word> = Vec::new();
    for site in code.sites(&code.units[0]) {
        site.command().each_word(&mut |word, role| {
            numbers.extend((role == Role::Arithmetic).then_some(word));
            word.each_part(&mut |part| match &part.kind {
                PartKind::Arithmetic { expression, .. } => numbers.push(expression),
                PartKind::Parameter(parameter) => {
                    read.entry(parameter.name.to_string()).or_insert(ReadAs::Text);
                    numbers.extend(&parameter.subscripts);
                    let offsets =
                        parameter.operator.iter().filter(|it| it.kind == OperatorKind::Colon);
                    let offsets =
                        offsets.flat_map(|it| std::iter::once(&it.operand).chain(&it.second));
                    // The letters of a modifier look like names, and must stay unset.
                    let is_zsh = code.units[0].written_for == Some(Dialect::Zsh);
                    let modifier = parameter.modifiers.first().filter(|_| is_zsh);
                    numbers.extend(
                        offsets.filter(|word| {
                            modifier.is_none_or(|it| word.span.end <= it.span.start)
                        }),
                    );
                }
                _ => {}
            });
        });
    }
    for word in numbers {
        read.extend(
            word.arithmetic().variables().iter().map(|it| (it.to_string(), ReadAs::Number)),
        );
    }
    read
}

/// For a value that comes from outside the script. Any number may be missing.
fn samples(extra: &[String], reading: ReadAs) -> Vec<&str> {
    let usual = match reading {
        ReadAs::Number => [NUMBERS, &[""]].concat(),
        ReadAs::Text | ReadAs::Array => AWKWARD.to_vec(),
    };
    usual.into_iter().chain(extra.iter().map(String::as_str)).collect()
}

/// The first values of a loop's own counter, as in `for ((i = 1; …; i++))` and `for i in {1..9}`.
fn counted_values(site: Site, name: &str) -> Option<std::ops::RangeInclusive<u32>> {
    let writes = site.reaching(name).assignments;
    let counting = writes.first()?.site;
    if !counting.contains(site)
        || writes.iter().any(|it| it.site != counting && counting.contains(it.site))
    {
        return None;
    }
    let first: u32 = match counting.kind() {
        CommandKind::Counted { header, .. } => {
            let header = header.arithmetic();
            let ([counter, start, .., step], [sets, ends, .., last]) =
                (&header.operands[..], &header.operators[..])
            else {
                return None;
            };
            let OperandKind::Number(digits) = start.kind else { return None };
            let counts_up = [sets, ends, last, &step.postfix?].map(|it| it.text)
                == ["=", ";", ";", "++"]
                && [counter, step].iter().all(|it| it.variable() == Some(name))
                && start.prefixes.is_empty();
            digits.parse().ok().filter(|_| counts_up)?
        }
        CommandKind::For(each) => {
            let [range] = each.items? else { return None };
            let (start, end) =
                range.plain()?.strip_prefix('{')?.strip_suffix('}')?.split_once("..")?;
            start.parse::<u32>().ok()?.min(end.parse().ok()?)
        }
        _ => return None,
    };
    Some(first..=first.checked_add(6)?)
}

fn of_variable(fault: Fault, extra: &[String], name: &str, reading: ReadAs) -> Vec<String> {
    let site = fault.site;
    let is_shells_own = targets::uneven_variable(name).is_some() || matches!(name, "IFS" | "PATH");
    if is_shells_own && site.all_writes(name).next().is_none() {
        return Vec::new();
    }
    match site.shape(name) {
        Shape::Associative => return vec![format!("typeset -A {name}")],
        Shape::Indexed => return of_array(site, name),
        Shape::Scalar | Shape::Unknown => {}
    }
    if let Some(counts) = counted_values(site, name).filter(|_| reading == ReadAs::Number) {
        return counts.map(|count| format!("{name}={count}")).collect();
    }
    let samples = samples(extra, reading);
    let mut texts: Vec<String> =
        site.values_of_variable(name).iter().flat_map(|value| instances(value, &samples)).collect();
    let is_set = is_surely_set(site, name);
    if !is_set || may_be_set_unseen(site, name) {
        let unseen = if reading == ReadAs::Number { NUMBERS } else { &samples };
        texts.extend(unseen.iter().map(|it| it.to_string()));
    }
    let is_folder = matches!(name, "PWD" | "HOME");
    texts.retain(|text| !is_folder || text.starts_with('/'));
    let mut lines: Vec<String> = Vec::new();
    for line in texts.iter().map(|text| format!("{name}={}", quote(text))) {
        lines.extend((!lines.contains(&line)).then_some(line));
    }
    lines.extend((!is_set && !is_folder).then(|| format!("unset {name}")));
    lines
}

/// A value with each sample in the place of what is not known.
fn instances(value: &Value, samples: &[&str]) -> Vec<String> {
    let spell = |nth: usize| {
        let piece = |piece: &'_ Piece| match piece.kind {
            PieceKind::Text => piece.text.to_string(),
            PieceKind::Number => NUMBERS[nth % NUMBERS.len()].to_owned(),
            // A `*` matches no slash.
            PieceKind::Glob
                if !piece.text.contains(['?', '[', '{', '(']) && !piece.text.contains("**") =>
            {
                piece.text.replace('*', &samples[nth].replace('/', "_"))
            }
            _ => samples[nth].to_owned(),
        };
        value.pieces.iter().map(piece).collect()
    };
    (0..samples.len()).map(spell).collect()
}

fn of_array(site: Site, name: &str) -> Vec<String> {
    let is_fixed = |word: &Word| !facts::has_bare(word, &['*', '?', '[', '{', '~']);
    let spelt = |elements: &&[Element]| {
        let text =
            |it: &Element| Some(quote(&it.value.constant().filter(|_| is_fixed(&it.value))?));
        Some(elements.iter().map(text).collect::<Option<Vec<_>>>()?.join(" "))
    };
    let may_be_empty = |word: &Word| {
        word.flat_parts().all(|(part, _)| part.text().is_none_or(|text| text.is_empty()))
            && !matches!(&*word.parts, [only] if only.commands().is_some())
    };
    let literals = array_literals(site, name);
    let mut lists: Vec<String> = literals.iter().flatten().filter_map(spelt).collect();
    let appends = site.reaching(name).assignments.iter().any(|it| it.write.appends);
    if appends || literals.as_ref().is_none_or(|all| all.len() > lists.len()) {
        lists.extend([r"'one two' '*' -dash 'back\tslash' last", "only", ""].map(String::from));
        if literals
            .is_none_or(|all| all.iter().copied().flatten().any(|it| may_be_empty(&it.value)))
        {
            lists.push("'' second ''".to_owned());
        }
    }
    lists.iter().map(|list| format!("{name}=({list})")).collect()
}

/// Each `IFS` that may be in force, if the script sets it.
fn of_separators(site: Site) -> Vec<String> {
    let reaching = site.reaching("IFS");
    if reaching.assignments.is_empty() {
        return Vec::new();
    }
    let values = site.values_of_variable("IFS");
    let own = values.iter().map(|value| value.constant().unwrap_or_else(|| " \t\n".to_owned()));
    let usual = (!reaching.is_closed).then(|| " \t\n".to_owned());
    own.chain(usual).map(|text| format!("IFS={}", quote(&text))).collect()
}

/// Arguments are always open: a caller may be out of sight.
fn of_positionals(fault: Fault, extra: &[String], read: &BTreeMap<String, ReadAs>) -> Vec<String> {
    let numbered = || read.iter().filter_map(|(name, it)| Some((name.parse::<usize>().ok()?, *it)));
    let spreads = ["@", "*", "#"].iter().any(|name| read.contains_key(*name));
    let least = if spreads { 3 } else { 0 };
    let count = numbered().map(|(position, _)| position).fold(least, usize::max);
    if count == 0 || count > 20 {
        return Vec::new();
    }
    let word = |position: usize, nth: usize| {
        let reading = read.get(&position.to_string()).copied().unwrap_or(ReadAs::Text);
        let samples = samples(extra, reading);
        quote(samples[nth % samples.len()])
    };
    let line = |nth: usize, step: usize| {
        let words: Vec<String> = (0..count).map(|at| word(at + 1, nth + at * step)).collect();
        format!("set -- {}", words.join(" "))
    };
    let all = 0..samples(extra, ReadAs::Text).len();
    let mut lines: Vec<String> = all.flat_map(|nth| [line(nth, 0), line(nth, 1)]).collect();
    for position in 1..=count {
        for value in fault.site.values_of_variable(&position.to_string()) {
            let Some(own) = value.constant() else { continue };
            let mut words =
                (1..=count).map(|at| if at == position { quote(&own) } else { word(at, 0) });
            lines.push(format!("set -- {}", words.join(" ")));
        }
    }
    let mut lines: Vec<String> = lines.into_iter().unique().collect();
    let callers: Vec<Site> = fault.site.function().into_iter().flat_map(Site::callers).collect();
    let is_always_given =
        !callers.is_empty() && callers.iter().all(|it| it.arguments().len() >= count);
    if spreads || !is_always_given {
        lines.push("set --".to_owned());
    }
    lines
}
