//! A Dockerfile's lines as instructions, joined the way that BuildKit joins them.

use anyhow::{Context, Result, ensure};
use serde_json::value::RawValue;

use super::super::text::{self, Byte, Escapes, Quotes, Text};
use crate::base::source::{Source, Span};
use crate::base::spelling::is_listed;

const KEYWORDS: &str = "ADD ARG CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL MAINTAINER \
    ONBUILD RUN SHELL STOPSIGNAL USER VOLUME WORKDIR";

pub struct Instruction {
    /// In capitals.
    pub keyword: String,
    /// Such as `--from=build`.
    pub flags: Vec<String>,
    pub arguments: Text,
    pub heredocs: Vec<Heredoc>,
    pub span: Span,
}

pub struct Heredoc {
    pub body: Text,
    pub last_line: Text,
}

pub fn parse(source: &Source) -> Result<Vec<Instruction>> {
    let all = text::of(source, 0, Span::new(0, source.text.len()));
    let mut lines = all.split_inclusive(|it| it.value == b'\n');
    let escape = escape_character(source);
    let is_code = |line: &&[Byte]| text::trim(line).first().is_some_and(|it| it.value != b'#');
    let mut instructions = Vec::new();
    while let Some(first) = lines.find(is_code) {
        let (mut joined, mut next) = (Text::new(), Some(first));
        while let Some(line) = next.take() {
            let line = &line[..line.len() - text::trim_start(line).len() + text::trim(line).len()];
            let is_continued =
                line.iter().rev().take(2).take_while(|it| it.value == escape).count() == 1;
            joined.extend_from_slice(&line[..line.len() - usize::from(is_continued)]);
            next = is_continued.then(|| lines.find(is_code)).flatten();
        }
        let number = source.line_of(first[0].span.start);
        let (keyword, mut arguments) = text::split_word(&joined);
        let keyword = text::string(keyword).to_ascii_uppercase();
        ensure!(is_listed(KEYWORDS, &keyword), "line {number} is no instruction");
        let mut flags = Vec::new();
        while text::starts_with(arguments, "--") {
            let flag;
            (flag, arguments) = text::split_word(arguments);
            flags.push(text::string(flag));
        }
        let mut span = text::span_of(text::trim(&joined));
        let takes_heredocs =
            is_listed("ADD COPY ONBUILD RUN", &keyword) && json_words(arguments).is_none();
        let mut heredocs = Vec::new();
        for (name, strips_tabs) in heredoc_names(if takes_heredocs { arguments } else { &[] }) {
            let heredoc = heredoc(&mut lines, &name, strips_tabs);
            let heredoc = heredoc
                .with_context(|| format!("the here-document of line {number} has no end"))?;
            span.end = text::span_of(&heredoc.last_line).end;
            heredocs.push(heredoc);
        }
        instructions.push(Instruction {
            keyword,
            flags,
            arguments: arguments.to_vec(),
            heredocs,
            span,
        });
    }
    Ok(instructions)
}

/// Parser directives stand before all other lines.
pub fn escape_character(source: &Source) -> u8 {
    let text = String::from_utf8_lossy(&source.text);
    let directives = text.lines().map_while(|it| it.trim().strip_prefix('#')?.split_once('='));
    let mut escapes = directives.filter(|it| it.0.trim().eq_ignore_ascii_case("escape"));
    if escapes.any(|it| it.1.trim() == "`") { b'`' } else { b'\\' }
}

/// Each with whether tabs are stripped from its lines.
fn heredoc_names(arguments: &[Byte]) -> Vec<(String, bool)> {
    let (mut names, mut quotes, mut starts_word) = (Vec::new(), Quotes::default(), true);
    for (at, byte) in arguments.iter().enumerate() {
        if starts_word && quotes.closer.is_none() && text::starts_with(&arguments[at..], "<<") {
            let strips_tabs = text::starts_with(&arguments[at + 2..], "-");
            let name =
                text::string(text::split_word(&arguments[at + 2 + usize::from(strips_tabs)..]).0);
            let name = name.replace(['"', '\'', '\\'], "");
            if name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && !name.contains(['<', ')'])
            {
                names.push((name, strips_tabs));
            }
        }
        quotes.pass(byte.value);
        starts_word =
            byte.value.is_ascii_whitespace() || starts_word && byte.value.is_ascii_digit();
    }
    names
}

fn heredoc<'t>(
    lines: &mut impl Iterator<Item = &'t [Byte]>,
    name: &str,
    strips_tabs: bool,
) -> Option<Heredoc> {
    let mut body = Text::new();
    for line in lines {
        let line = &line[line.iter().take_while(|it| strips_tabs && it.value == b'\t').count()..];
        if text::string(line).trim_end_matches('\n') == name {
            return Some(Heredoc { body, last_line: line.to_vec() });
        }
        body.extend_from_slice(line);
    }
    None
}

/// The words of the form `["program", "argument"]`.
pub fn json_words(arguments: &[Byte]) -> Option<Vec<Text>> {
    let json = String::from_utf8(arguments.iter().map(|it| it.value).collect()).ok()?;
    let word = |raw: &RawValue| {
        let decoded: String = serde_json::from_str(raw.get()).ok()?;
        let start = raw.get().as_ptr().addr() - json.as_ptr().addr();
        let spelt = &arguments[start + 1..start + raw.get().len() - 1];
        Some(text::aligned(&decoded, spelt, Escapes::Backslash))
    };
    serde_json::from_str::<Vec<&RawValue>>(&json).ok()?.into_iter().map(word).collect()
}
