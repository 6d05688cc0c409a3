//! What trimming, replacing and slicing make of text that is fully known.

use globset::Glob;

use crate::syntax::{Operator, OperatorKind, Part, Word};

/// Longer text is not worth trying every cut of.
const LONGEST_TEXT: usize = 200;

/// Whether a shell pattern matches the whole text.
pub fn pattern_matches(pattern: &str, text: &str) -> bool {
    matcher(pattern).is_some_and(|matches| matches(text))
}

fn matcher(pattern: &str) -> Option<impl Fn(&str) -> bool + use<>> {
    let is_literal = !pattern.contains(['*', '?', '[', '\\']);
    let glob = if is_literal {
        None
    } else {
        Some(Glob::new(&pattern.replace("**", "*")).ok()?.compile_matcher())
    };
    let pattern = pattern.to_owned();
    Some(move |text: &str| glob.as_ref().map_or(text == pattern, |glob| glob.is_match(text)))
}

/// A word as a pattern, with what is quoted in it escaped.
fn pattern_of(word: &Word) -> Option<String> {
    let piece = |(part, _): (&Part, bool)| match part.bare() {
        Some(bare) => (!bare.contains(['(', '{', ':'])).then(|| bare.to_owned()),
        None => Some(globset::escape(&part.text()?)),
    };
    word.flat_parts().map(piece).collect()
}

/// The result in bash; `None` where the operator's own words are not constant.
pub fn edited(text: &str, operator: &Operator) -> Option<String> {
    if text.len() > LONGEST_TEXT {
        return None;
    }
    if operator.kind == OperatorKind::Colon {
        let number = |word: &Word| word.plain()?.trim().parse::<usize>().ok();
        let length = operator.second.as_ref().map_or(Some(usize::MAX), number)?;
        return Some(text.chars().skip(number(&operator.operand)?).take(length).collect());
    }
    let matches = matcher(&pattern_of(&operator.operand)?)?;
    let cuts = || (0..=text.len()).filter(|&at| text.is_char_boundary(at));
    let (is_head, is_tail) =
        (|at: &usize| matches(&text[..*at]), |at: &usize| matches(&text[*at..]));
    let replacement = operator.second.as_ref().map_or(Some("".into()), Word::constant)?;
    let (head, tail) = match operator.symbol {
        "#" => (0, cuts().find(is_head)),
        "##" | "/#" => (0, cuts().rfind(is_head)),
        "%" => (cuts().rfind(is_tail).unwrap_or(text.len()), Some(text.len())),
        "%%" | "/%" => (cuts().find(is_tail).unwrap_or(text.len()), Some(text.len())),
        "/" | "//" => {
            let (mut result, mut done) = (String::new(), 0);
            for start in cuts() {
                let may_start = start >= done && (done == 0 || operator.symbol == "//");
                if let Some(end) =
                    cuts().rfind(|&end| may_start && end > start && matches(&text[start..end]))
                {
                    result = result + &text[done..start] + &replacement;
                    done = end;
                }
            }
            return Some(result + &text[done..]);
        }
        _ => return None,
    };
    Some(match tail.filter(|&tail| tail > head) {
        Some(tail) => format!("{}{replacement}{}", &text[..head], &text[tail..]),
        None => text.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_agree_with_bash() {
        let text = "a.b/c d.tar.gz";
        for edit in [
            "#*.", "##*.", "%.*", "%%.*", "/./-", "//./-", "//[a-c]", "/#a/x", "/%gz/x", "#x",
            "%x", ":2", ":2:3", "#'a*'",
        ] {
            let script = format!("printf %s \"${{0{edit}}}\"");
            let arena = bumpalo::Bump::new();
            let tree = crate::syntax::parse(script.as_bytes(), None, &arena);
            let parameter = tree.body[0].simple().unwrap().words[2].sole_parameter().unwrap();
            let printed = duct::cmd!("bash", "-c", &script, text).read().unwrap();
            assert_eq!(edited(text, parameter.operator.as_ref().unwrap()), Some(printed), "{edit}");
        }
    }
}
