//! A `case`, or a chain of `elif`s, that chooses by the value of one word.

use super::comparisons::Comparison;
use crate::semantic::{Site, Slot};
use crate::syntax::{CommandKind, Word};

pub struct Dispatch<'p> {
    pub site: Site<'p>,
    /// The variable that it looks at, `?` too; `None` for a command's output.
    pub variable: Option<&'p str>,
    /// The command that reads the subject.
    pub reader: Site<'p>,
    /// The values that the arms before the default name.
    pub listed: Vec<String>,
    pub default: Vec<Site<'p>>,
}

impl<'p> Dispatch<'p> {
    pub fn at(site: Site<'p>) -> Option<Dispatch<'p>> {
        let body = |n: usize| site.children_in(Slot::Body(n as u32)).collect();
        match site.kind() {
            CommandKind::Case { subject, arms } => {
                let is_any = |word: &Word| word.plain() == Some("*");
                let default = arms.iter().position(|arm| arm.patterns.iter().any(is_any))?;
                let patterns = arms[..default].iter().flat_map(|arm| arm.patterns);
                Some(Dispatch {
                    site,
                    variable: subject.sole_parameter().map(|it| it.name),
                    reader: site,
                    listed: patterns.map(|word| value_of(site, word)).collect(),
                    default: body(default),
                })
            }
            CommandKind::If { branches, otherwise } if !otherwise.is_empty() => {
                let tests = site.children().filter(|it| matches!(it.slot(), Slot::Condition(_)));
                let equalities: Vec<_> = tests.map(equalities).collect::<Option<_>>()?;
                let (variable, _) = *equalities.first()?.first()?;

                let listed = equalities.into_iter().flatten();
                let listed = listed.map(|(name, value)| (name == variable).then_some(value));
                Some(Dispatch {
                    site,
                    variable: Some(variable),
                    reader: site.children().next()?,
                    listed: listed.collect::<Option<_>>()?,
                    default: body(branches.len()),
                })
            }
            _ => None,
        }
    }
}

fn value_of(site: Site, word: &Word) -> String {
    site.constant(word).unwrap_or_else(|| site.text(word.span).into_owned())
}

/// Each variable and the value that it must equal, if the test asks nothing else.
fn equalities(test: Site<'_>) -> Option<Vec<(&str, String)>> {
    let found = Comparison::all_in(test);
    let is_all = !found.is_empty() && found.len() >= test.command().primaries().len();
    let equalities = found.into_iter().map(|it| {
        Some((it.variable.filter(|_| is_all && it.symbol == "==")?, it.value.unwrap_or_default()))
    });
    equalities.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
}
