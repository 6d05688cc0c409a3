//! Regular expressions, taken apart far enough to find their extensions and a text that matches.

use crate::targets::utilities::UNKNOWN;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Literal(char),
    /// A backslash and a letter, a digit or one of `<>`.
    Escape(char),
    Bracket,
    Open,
    Close,
    Or,
    /// With the least count.
    Repeat(usize),
    Anchor,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

/// The length of the bracket expression that the text starts with.
pub fn bracket_length(text: &str) -> Option<usize> {
    let mut at = 1 + usize::from(text[1..].starts_with('^'));
    at += usize::from(text[at..].starts_with(']'));
    loop {
        at += text[at..].find(['[', ']'])?;
        at += match text.as_bytes()[at..] {
            [b']', ..] => return Some(at + 1),
            [b'[', mark @ (b':' | b'.' | b'='), ..] => {
                text[at + 2..].find(&format!("{}]", mark as char)).map_or(1, |it| it + 4)
            }
            _ => 1,
        };
    }
}

/// A basic expression is read as GNU reads it, with `\+`, `\?` and `\|`.
pub fn tokens(pattern: &str, is_extended: bool) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), pattern);
    while let Some(first) = rest.chars().next() {
        let escaped = rest[first.len_utf8()..].chars().next().filter(|_| first == '\\');
        let own = escaped.unwrap_or(first);
        let mut length = own.len_utf8() + usize::from(escaped.is_some());
        let is_operator = escaped.is_some() != is_extended;
        let kind = match own {
            '(' if is_operator => Kind::Open,
            ')' if is_operator => Kind::Close,
            '|' if is_operator => Kind::Or,
            '+' if is_operator => Kind::Repeat(1),
            '?' if is_operator => Kind::Repeat(0),
            '{' if is_operator && rest.contains('}') => {
                let mut counts = rest[length..].split(|c: char| !c.is_ascii_digit());
                let least = counts.next().and_then(|it| it.parse().ok());
                length = rest.find('}').map_or(length, |it| it + 1);
                Kind::Repeat(least.unwrap_or(0))
            }
            '<' | '>' if escaped.is_some() => Kind::Escape(own),
            _ if escaped.is_some() && own.is_ascii_alphanumeric() => Kind::Escape(own),
            _ if escaped.is_some() => Kind::Literal(own),
            '[' => {
                length = bracket_length(rest).unwrap_or(rest.len());
                Kind::Bracket
            }
            '*' => Kind::Repeat(0),
            '^' | '$' => Kind::Anchor,
            '.' => Kind::Literal('x'),
            _ => Kind::Literal(own),
        };
        let (text, after) = rest.split_at(length);
        tokens.push(Token { kind, text });
        rest = after;
    }
    tokens
}

/// The first `|` that has nothing on one side.
pub fn empty_branch<'a>(tokens: &[Token<'a>]) -> Option<Token<'a>> {
    let kind = |at: Option<usize>| at.and_then(|at| tokens.get(at)).map(|it| it.kind);
    let is_empty = |at: &usize| {
        tokens[*at].kind == Kind::Or
            && (matches!(kind(at.checked_sub(1)), None | Some(Kind::Open | Kind::Or))
                || matches!(kind(Some(at + 1)), None | Some(Kind::Close)))
    };
    (0..tokens.len()).find(is_empty).map(|at| tokens[at])
}

pub fn is_word_edge(token: &Token) -> bool {
    matches!(token.text, "[[:<:]]" | "[[:>:]]")
}

/// The escape in a bracket expression, such as `\t` in `[ \t]`.
pub fn escape_in_bracket<'a>(token: &Token<'a>, letters: &str) -> Option<&'a str> {
    let mut chars = token.text.char_indices().filter(|_| token.kind == Kind::Bracket);
    loop {
        let (at, _) = chars.find(|it| it.1 == '\\')?;
        if letters.contains(chars.next()?.1) {
            return Some(&token.text[at..at + 2]);
        }
    }
}

fn member(bracket: &str) -> char {
    let inside = &bracket[1..];
    if let Some(others) = inside.strip_prefix('^') {
        // Where `\n` is no escape, it keeps out the letter.
        let preferred = ['n', 't', 'r'].into_iter().find(|c| others.contains(&format!("\\{c}")));
        let is_free = |c: &char| !others.contains(*c) && !others.contains(['-', ':']);
        return preferred.or(['x', '7'].into_iter().find(is_free)).unwrap_or('%');
    }
    let class = inside.strip_prefix("[:").map(|it| match it.as_bytes() {
        [b's' | b'b', ..] => ' ',
        [b'd' | b'x', ..] => '7',
        [b'u', ..] => 'A',
        [b'p', b'u', ..] => '%',
        _ => 'a',
    });
    let control = [("\\t", '\t'), ("\\r", '\r')].into_iter().find(|it| inside.contains(it.0));
    control.map(|it| it.1).or(class).or(inside.chars().next()).unwrap_or('x')
}

/// Some text that matches, by the first branch of each group. It may be wrong.
pub fn example(tokens: &[Token]) -> String {
    const MOST_REPEATS: usize = 64;
    let (mut text, mut starts, mut last) = (String::new(), Vec::new(), 0);
    // The depth of the group whose later branches are being passed over.
    let mut skipped = None;
    for token in tokens {
        let before = text.len();
        match token.kind {
            Kind::Open => starts.push(before),
            Kind::Close => {
                skipped = skipped.filter(|it| *it < starts.len());
                last = starts.pop().unwrap_or(0);
            }
            _ if skipped.is_some() => {}
            Kind::Or => skipped = Some(starts.len()),
            Kind::Repeat(least) if text.len() < MOST_REPEATS * 4 => {
                text += &text[last.min(before)..].repeat(least.clamp(1, MOST_REPEATS) - 1);
            }
            Kind::Bracket if !is_word_edge(token) => text.push(member(token.text)),
            Kind::Literal(UNKNOWN) => text.push('1'),
            Kind::Literal(own) => text.push(own),
            Kind::Escape('1'..='9') => text.extend_from_within(last.min(before)..),
            Kind::Escape(letter) => text.extend(match letter {
                's' | 'W' => Some(' '),
                'w' | 'S' | 'D' => Some('x'),
                'd' => Some('7'),
                't' => Some('\t'),
                'r' => Some('\r'),
                _ => None,
            }),
            Kind::Repeat(_) | Kind::Bracket | Kind::Anchor => {}
        }
        if matches!(token.kind, Kind::Literal(_) | Kind::Escape(_) | Kind::Bracket) {
            last = before;
        }
    }
    text
}

/// What to write for an escape such as `\s`.
pub fn class_advice(letter: char) -> &'static str {
    match letter {
        's' => "write `[[:space:]]`",
        'S' => "write `[^[:space:]]`",
        'w' => "write `[[:alnum:]_]`",
        'W' => "write `[^[:alnum:]_]`",
        'd' => "write `[0-9]`",
        'D' => "write `[^0-9]`",
        _ => "match the character beside the word, as `(^|[^[:alnum:]_])` does with `-E`",
    }
}

pub const LITERAL_CONTROL: &str =
    r"put the character itself there, with `$(printf '\t')` for a tab";
pub const BASIC_REFERENCE: &str = r"write a basic pattern, as in `\(a\)\1`";
pub const NAME_THE_END: &str = "for a short match, name what ends it, as in `[^,]*`";
pub const OPTIONAL_GROUP: &str = "make the group optional, as in `(a|b)?`";
