//! `echo` and `print`, as `printf`.

use crate::base::source::Span;
use crate::fix::plan::{CODE, Fault, Plan, insert, replace};
use crate::syntax::Word;

pub fn echo(fault: Fault) -> Option<Plan> {
    let arguments = fault.site.arguments();
    let options: Vec<&str> = arguments.iter().map_while(|word| letters(word, "neE")).collect();
    let ending = if options.concat().contains('n') { "" } else { r"\n" };
    printf(fault, &arguments[options.len()..], |conversion, count| {
        format!("{}{ending}", vec![conversion; count].join(" "))
    })
}

pub fn print(fault: Fault) -> Option<Plan> {
    let arguments = Some(fault.site.arguments()).filter(|_| fault.site.name() == "print")?;
    let options: Vec<&str> = arguments.iter().map_while(|word| letters(word, "rnlu2")).collect();
    let (letters, mut texts) = (options.concat(), &arguments[options.len()..]);
    match texts.first().and_then(Word::plain) {
        Some("--" | "-") => texts = &texts[1..],
        Some(option) if option.starts_with('-') => return None,
        Some(_) | None => {}
    }
    let ending = if letters.contains('n') { "" } else { r"\n" };
    let mut plan = printf(fault, texts, |conversion, count| {
        let count = if letters.contains('l') { 1 } else { count };
        format!("{}{ending}", vec![conversion; count].join(" "))
    })?;
    if letters.contains('u') {
        // It would have to come after the command's own redirections.
        fault.site.command().redirects.is_empty().then_some(())?;
        plan.frame = format!("{{ {CODE}\n}} 2>&1 >/dev/null\noutcome");
        plan.candidates.iter_mut().for_each(|edits| edits.push(insert(plan.span.end, " >&2")));
    }
    Some(plan)
}

fn letters<'p>(word: &'p Word<'p>, known: &str) -> Option<&'p str> {
    let letters = word.plain()?.strip_prefix('-')?;
    (!letters.is_empty() && letters.chars().all(|c| known.contains(c))).then_some(letters)
}

/// Replaces the name and the options. `format` takes a conversion and the number of texts.
fn printf(fault: Fault, texts: &[Word], format: impl Fn(&str, usize) -> String) -> Option<Plan> {
    let site = fault.site;
    let (name, words) = (site.name_word()?, site.words());
    let head = name.span.to(words[words.len() - texts.len() - 1].span);
    let span = Span { end: words.last()?.span.end, ..head };
    let is_interrupted = site.command().redirects.iter().any(|it| span.contains(it.span));
    let mut plan = Plan::new(span, format!("{CODE}\noutcome"));
    let is_bare =
        |word: &&Word| word.parts.iter().all(|it| it.bare().is_some() || it.parameter().is_some());
    let unquoted = texts.iter().filter(is_bare).filter(|word| word.sole_parameter().is_some());
    let quotes: Vec<_> =
        unquoted.map(|word| replace(word.span, format!("\"{}\"", fault.text(word.span)))).collect();
    for added in [&[][..], &quotes] {
        for conversion in ["%s", "%b"] {
            let command = replace(head, format!("printf '{}'", format(conversion, texts.len())));
            plan = plan.offer_edits(added.iter().cloned().chain([command]));
        }
    }
    // No probe can know how many files a pattern matches, and so how many conversions it takes.
    let is_pattern = |word: &Word| {
        word.parts.iter().filter_map(|it| it.bare()).any(|it| it.contains(['*', '?', '[']))
    };
    (!is_interrupted && !texts.iter().any(is_pattern)).then_some(plan)
}
