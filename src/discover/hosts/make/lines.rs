//! The syntax of a makefile's lines: continuations, comments, references and assignments.

use super::super::text::{self, Byte, Text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    /// `=`
    Lazy,
    /// `:=`, `::=` and `:::=`
    Immediate,
    /// `?=`
    Default,
    /// `+=`
    Append,
    /// `!=`
    Shell,
}

pub struct Assignment<'t> {
    pub name: &'t [Byte],
    pub operator: Operator,
    pub value: &'t [Byte],
}

/// Each with the line feeds that a backslash continues, and without its last.
pub fn logical_lines(text: &[Byte]) -> impl Iterator<Item = &[Byte]> {
    let mut is_escaped = false;
    text.split(move |byte| {
        let ends_line = byte.value == b'\n' && !is_escaped;
        is_escaped = byte.value == b'\\' && !is_escaped;
        ends_line
    })
}

/// Outside a recipe, a continuation and the blanks around it are one space.
pub fn joined(line: &[Byte]) -> Text {
    let (mut text, mut rest) = (Text::with_capacity(line.len()), line);
    while let Some(at) = text::find(rest, "\\\n") {
        text.extend_from_slice(&rest[..at]);
        while text.pop_if(|it| it.value.is_ascii_whitespace()).is_some() {}
        text.extend(text::made(" ", &rest[at..=at]));
        rest = text::trim_start(&rest[at + 2..]);
    }
    text.extend_from_slice(rest);
    text
}

/// The length of the `$(…)`, `${…}` or `$x` that the text begins with.
pub fn reference_length(text: &[Byte]) -> usize {
    let (opener, closer) = match text.get(1).map(|it| it.value) {
        Some(b'(') => (b'(', b')'),
        Some(b'{') => (b'{', b'}'),
        Some(_) | None => return text.len().min(2),
    };
    let mut depth = 0;
    let closes = |byte: &Byte| {
        depth += i32::from(byte.value == opener) - i32::from(byte.value == closer);
        depth == 0
    };
    text[1..].iter().position(closes).map_or(text.len(), |at| at + 2)
}

/// The first of these bytes that is not escaped, and not inside a reference.
pub fn find_outside(text: &[Byte], wanted: &[u8]) -> Option<usize> {
    let mut at = 0;
    while let Some(byte) = text.get(at) {
        at += match byte.value {
            value if wanted.contains(&value) => return Some(at),
            b'$' => reference_length(&text[at..]),
            b'\\' if text.get(at + 1).is_some_and(|it| b"#:\\".contains(&it.value)) => 2,
            _ => 1,
        };
    }
    None
}

pub fn without_comment(line: &[Byte]) -> Text {
    let code = &line[..find_outside(line, b"#").unwrap_or(line.len())];
    let is_escape = |at: &usize| text::starts_with(&code[*at..], "\\#");
    (0..code.len()).filter(|it| !is_escape(it)).map(|at| code[at]).collect()
}

/// The words that may come before a name.
#[derive(Clone, Copy, Default)]
pub struct Modifiers {
    pub has_any: bool,
    pub overrides: bool,
    /// A target's private variable does not hold for its prerequisites.
    pub is_private: bool,
}

/// With the rest of the line.
pub fn modifiers(mut line: &[Byte]) -> (Modifiers, &[Byte]) {
    const WORDS: [&str; 4] = ["export", "override", "private", "unexport"];
    let mut found = Modifiers::default();
    for _ in WORDS {
        let (word, rest) = text::split_word(line);
        let word = text::string(word);
        if !WORDS.contains(&&*word) || assignment(rest).is_some_and(|it| it.name.is_empty()) {
            break;
        }
        found.has_any = true;
        found.overrides |= word == "override";
        found.is_private |= word == "private";
        line = rest;
    }
    (found, text::trim_start(line))
}

pub fn assignment(line: &[Byte]) -> Option<Assignment<'_>> {
    let at = find_outside(line, b"=:")?;
    let colons = line[at..].iter().take_while(|it| it.value == b':').count();
    let value =
        line.get(at + colons).filter(|it| it.value == b'=').map(|_| &line[at + colons + 1..])?;
    let (operator, end) = match line[..at].last().map(|it| it.value) {
        _ if colons > 0 => (Operator::Immediate, at),
        Some(b'?') => (Operator::Default, at - 1),
        Some(b'+') => (Operator::Append, at - 1),
        Some(b'!') => (Operator::Shell, at - 1),
        Some(_) | None => (Operator::Lazy, at),
    };
    let name = text::trim(&line[..end]);
    find_outside(name, b" \t").is_none().then(|| Assignment {
        name,
        operator,
        value: text::trim_start(value),
    })
}

/// At the commas outside parentheses, into at most so many parts.
pub fn arguments(text: &[Byte], most: usize) -> Vec<&[Byte]> {
    let mut depth = 0;
    let separates = |byte: &Byte| {
        depth += i32::from(b"({".contains(&byte.value)) - i32::from(b")}".contains(&byte.value));
        byte.value == b',' && depth <= 0
    };
    text.splitn(most, separates).collect()
}
