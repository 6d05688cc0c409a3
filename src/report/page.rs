//! A rule's page, and the list of rules, set for a terminal.

use clap::ValueEnum;
use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::style::{self, paint};
use super::text::{grouped, severity_name};
use crate::base::rule::{Rule, Tier};
use crate::base::settings::Selector;
use crate::targets::Target;

pub fn rule(rule: Rule, width: usize) -> String {
    let group = Selector::Group(rule.group);
    let mut text = format!("{} ({group}, {})\n", paint(style::STRONG, rule.name), standing(rule));
    text += &filled(rule.summary, "", width);
    // Only blocks are laid out. Backquotes and other inline marks read well as they are.
    let mut events = Parser::new_ext(rule.page, Options::ENABLE_TABLES).into_offset_iter();
    while let Some((event, range)) = events.next() {
        let Event::Start(block) = event else { continue };
        let source = rule.page[range.clone()].trim_end();
        let end = (Event::End(block.to_end()), range);
        let inside: Vec<_> = events.by_ref().take_while(|it| *it != end).collect();
        let parts = |is_wanted: fn(&Event) -> bool| {
            inside.iter().filter(move |it| is_wanted(&it.0)).map(|it| &rule.page[it.1.clone()])
        };
        text.push('\n');
        text += &match block {
            Tag::Heading { .. } => {
                paint(style::STRONG, source.trim_start_matches(['#', ' '])) + "\n"
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
                example(&info, parts(|it| matches!(it, Event::Text(_))).flat_map(str::lines))
            }
            Tag::List(None) => parts(|it| *it == Event::Start(Tag::Item))
                .map(|item| filled(item, "  ", width))
                .collect(),
            Tag::Paragraph => filled(source, "", width),
            _ => format!("{source}\n"),
        };
    }
    text
}

/// Fills prose to the width, with `indent` before each line but the first.
fn filled(prose: &str, indent: &str, width: usize) -> String {
    let options = textwrap::Options::new(width)
        .subsequent_indent(indent)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&prose.lines().map(str::trim).join(" "), options) + "\n"
}

/// `info` is what follows the fence: `sh flagged written-for=zsh under=bash`, or `text zsh`.
fn example<'a>(info: &str, lines: impl Iterator<Item = &'a str>) -> String {
    let value = |key: &str| info.split(' ').find_map(|word| word.strip_prefix(key));
    let and = |list: &str| list.replace(',', " and ");
    let on_targets = (value("breaks-on=").map(|it| format!("breaks on {}:", and(it))))
        .or_else(|| value("on=").map(|it| format!("on {}:", and(it))));
    let caption = match (info.strip_prefix("text "), value("written-for="), value("under=")) {
        (Some(rest), ..) => {
            let name = rest.split(' ').next().unwrap_or_default();
            let label = if Target::from_str(name, false).is_ok() { " (recorded)" } else { "" };
            let status = value("status=").map(|it| format!(", with exit status {it}"));
            Some(format!("{name} prints{}{label}:", status.unwrap_or_default()))
        }
        _ if on_targets.is_some() => on_targets,
        (None, Some(own), Some(other)) if own != other => {
            Some(format!("written for {own}, run under {}:", other.replace(',', " and ")))
        }
        (None, _, Some(shell)) => Some(format!("under {}:", shell.replace(',', " and "))),
        (None, _, None) => value("file=").map(|name| format!("{name}:")),
    };
    let caption = caption.map(|caption| format!("  {}\n", paint(style::FAINT, caption)));
    let mut code: String =
        lines.map(|line| format!("    {}\n", paint(style::ACCENT, line))).collect();
    if code.is_empty() {
        code = "    (nothing)\n".to_owned();
    }
    caption.unwrap_or_default() + &code
}

fn standing(rule: Rule) -> String {
    let tier = match rule.tier {
        Tier::Default => "",
        Tier::Audit if rule.partly_in_check => ", mostly audit",
        Tier::Audit => ", audit only",
    };
    format!("{}{tier}", severity_name(rule.severity))
}

/// One line for each rule, under its group.
pub fn index() -> String {
    let name_width = Rule::all().map(|rule| rule.name.len()).max().unwrap_or(0);
    let mut text = String::new();
    for (group, rules) in grouped(Rule::all(), |rule| rule.group) {
        text += &format!("{}\n", paint(style::STRONG, Selector::Group(group)));
        for rule in rules {
            let name = paint(style::ACCENT, format_args!("{:name_width$}", rule.name));
            let standing = paint(style::FAINT, format_args!("({})", standing(rule)));
            text += &format!("  {name}  {} {standing}\n", rule.summary);
        }
        text.push('\n');
    }
    text + "To read a rule's page, run `shdrift explain RULE`.\n"
}
