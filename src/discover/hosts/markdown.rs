//! The shell blocks of Markdown, which an agent runs or a reader pastes in the login shell.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::bytes::Regex;

use super::snippet::{Draft, Snippet};
use super::text::{self, Byte, Escapes, Text};
use super::{HostKind, Reading};
use crate::base::source::{Source, Span};
use crate::base::spelling::is_listed;
use crate::discover::Shebang;
use crate::targets::{Dialect, System, Targets, words_of};

const SHELL_LABELS: &str =
    "bash console sh shell shell-session shellscript shellsession terminal zsh";

/// In a block with no label, only the lines that start one of these are surely commands.
const PLAIN_COMMANDS: &str = "curl pip pip3 pipx poetry python python3 uv wget";

/// In bytes. A longer paragraph is not just the caption of the block after it.
const LONGEST_CAPTION: usize = 80;

pub fn read(source: &Arc<Source>, kind: HostKind) -> Result<Reading> {
    let page = str::from_utf8(&source.text).context("not UTF-8 text; save it as UTF-8")?;
    let mut reading = Reading::default();
    let (mut headings, mut caption, mut block) = ([Targets::ALL; 6], Targets::ALL, None::<Text>);
    for (event, range) in
        Parser::new_ext(page, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter()
    {
        let span = Span::new(range.start, range.end);
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                headings[level as usize - 1..].fill(targets_named(&page[range]));
                caption = Targets::ALL;
            }
            Event::Start(Tag::Paragraph) if range.len() > LONGEST_CAPTION => caption = Targets::ALL,
            Event::Start(Tag::Paragraph) => caption = targets_named(&page[range]),
            Event::Start(Tag::CodeBlock(style)) => {
                let label = match &style {
                    CodeBlockKind::Fenced(info) => {
                        info.split([' ', ',', '{']).next().unwrap_or_default()
                    }
                    CodeBlockKind::Indented => "",
                };
                let is_shell =
                    label.is_empty() || is_listed(SHELL_LABELS, &label.to_ascii_lowercase());
                let dialect = if label == "zsh" { Dialect::Zsh } else { Dialect::Bash };
                let why = match kind {
                    HostKind::Instructions => "coding agents run it in the user's login shell",
                    _ => "readers paste it into their login shell",
                };
                // The title of a page is about the project, and not about its blocks.
                let only_on =
                    headings[1..].iter().rfind(|it| **it != Targets::ALL && **it != headings[0]);
                let only_on = Some(caption).filter(|it| *it != Targets::ALL).or(only_on.copied());
                let snippet = Snippet {
                    only_on: only_on.unwrap_or(Targets::ALL),
                    ..Snippet::new(kind, span, Shebang::of(dialect), why)
                };
                block = is_shell.then(Text::new);
                reading.drafts.extend(is_shell.then(|| snippet.with(text::made(label, &[]))));
            }
            Event::Text(code) => {
                if let Some(block) = &mut block {
                    block.extend(text::aligned(&code, &text::of(source, 0, span), Escapes::None));
                }
            }
            Event::End(TagEnd::CodeBlock) => {
                if let Some((block, Draft { text, .. })) =
                    block.take().zip(reading.drafts.last_mut())
                {
                    *text = with_holes(&commands(&block, !text.is_empty()));
                }
            }
            _ => {}
        }
    }
    reading.drafts.retain(|it| !it.text.is_empty() && !it.snippet.only_on.is_empty());
    Ok(reading)
}

/// Those that a heading such as "Debian and Ubuntu only" speaks to.
fn targets_named(heading: &str) -> Targets {
    let of_word = |word: String| match &*word {
        "mac" | "homebrew" => Some(Targets::MACOS),
        "wsl" | "arch" | "nixos" | "raspberry" => Some(Targets::LINUX),
        "powershell" => Some(Targets::NONE),
        "unix" | "posix" => Some(Targets::ALL),
        "android" | "xcode" => None,
        word => System::named(word).map(|system| Targets::ALL.filter(|it| it.is_of(system))),
    };
    words_of(heading).filter_map(of_word).reduce(|all, more| all | more).unwrap_or(Targets::ALL)
}

/// Without prompts and output. A block that begins with a shebang is a file to save.
fn commands(block: &[Byte], has_label: bool) -> Text {
    let lines = || block.split_inclusive(|it| it.value == b'\n');
    let after_prompt = |line: &[Byte]| {
        let rest = text::trim_start(line);
        ["$ ", "% ", "❯ "]
            .iter()
            .find(|it| text::starts_with(rest, it))
            .map(|it| line.len() - rest.len() + it.len())
    };
    let has_prompts = lines().any(|it| after_prompt(it).is_some());
    let (mut commands, mut is_continued) = (Text::new(), false);
    for line in lines().filter(|_| !text::starts_with(text::trim_start(block), "#!")) {
        let is_plain_command =
            || is_listed(PLAIN_COMMANDS, &text::string(text::split_word(line).0));
        let start = match after_prompt(line) {
            _ if is_continued => Some(0),
            None if !has_prompts && (has_label || is_plain_command()) => Some(0),
            start => start,
        };
        commands.extend_from_slice(start.map_or(&[], |it| &line[it..]));
        is_continued =
            start.is_some() && text::trim(line).last().is_some_and(|it| it.value == b'\\');
    }
    commands
}

/// `<name>`, `[options]` and `{{name}}` are for the reader to fill in.
fn with_holes(block: &[Byte]) -> Text {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x-u)
            (<[A-Za-z][\w\ ./|:,=-]*[\w.]>)
          | \$?(\{\{[^{}\n]*\}\})
          | (?:^|[\ \t/=:])((?:\[[^\s\[\]$][^\]\n]*\]+)+)
          | (\[[=:,/.<@-][^\]\n]*\]+)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let bytes: Vec<u8> = block.iter().map(|it| it.value).collect();
    let (mut text, mut done, mut quotes) = (Text::new(), 0, text::Quotes::default());
    for found in
        PLACEHOLDER.captures_iter(&bytes).filter_map(|it| it.iter().skip(1).flatten().next())
    {
        let (before, placeholder) = (&block[done..found.start()], &block[found.range()]);
        text.extend_from_slice(before);
        before.iter().for_each(|it| quotes.pass(it.value));
        let is_subscript = matches!(found.as_bytes(), b"[@]" | b"[-1]");
        if is_subscript || quotes.closer.is_some() || bytes[..found.start()].ends_with(b"<") {
            text.extend_from_slice(placeholder);
            placeholder.iter().for_each(|it| quotes.pass(it.value));
        } else {
            text.extend(text::hole(&text::string(placeholder), placeholder));
        }
        done = found.end();
    }
    text.extend_from_slice(&block[done..]);
    text
}
