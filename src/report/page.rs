//! A rule's page, and the list of rules, set for a terminal.

use super::style::{self, paint};
use super::text::severity_name;
use crate::base::rule::{Rule, Tier};
use crate::base::settings::Selector;

pub fn rule(rule: Rule, width: usize) -> String {
    let group = Selector::Group(rule.group);
    let mut text = format!("{} ({group}, {})\n", paint(style::STRONG, rule.name), standing(rule));
    text += &paragraph(&rule.summary, width);
    let mut lines = rule.page.lines().peekable();
    while let Some(line) = lines.next() {
        let block = if let Some(info) = line.strip_prefix("```") {
            example(info, lines.by_ref().take_while(|line| *line != "```"))
        } else if let Some(heading) = line.strip_prefix("##") {
            paint(style::STRONG, heading.trim_start_matches(['#', ' '])) + "\n"
        } else if line.is_empty() {
            continue;
        } else {
            let rest = std::iter::from_fn(|| lines.next_if(|line| continues_paragraph(line)));
            paragraph(&[line].into_iter().chain(rest).collect::<Vec<_>>().join("\n"), width)
        };
        text = text + "\n" + &block;
    }
    text
}

fn continues_paragraph(line: &str) -> bool {
    !line.is_empty() && !line.starts_with("```")
}

/// Fills prose to the width. A table keeps its lines, and each item of a list starts one.
fn paragraph(markdown: &str, width: usize) -> String {
    if markdown.starts_with('|') {
        return format!("{markdown}\n");
    }
    let is_list = markdown.starts_with("- ");
    let (first, later) = if is_list { ("- ", "  ") } else { ("", "") };
    let options = textwrap::Options::new(width)
        .initial_indent(first)
        .subsequent_indent(later)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let filled = |item: &str| {
        textwrap::fill(&item.lines().map(str::trim).collect::<Vec<_>>().join(" "), &options) + "\n"
    };
    markdown.trim_start_matches("- ").split("\n- ").map(filled).collect()
}

/// `info` is what follows the fence: `sh flagged written-for=zsh under=bash`, or `text zsh`.
fn example<'a>(info: &str, lines: impl Iterator<Item = &'a str>) -> String {
    let value = |key: &str| info.split(' ').find_map(|word| word.strip_prefix(key));
    let caption = match (info.strip_prefix("text "), value("written-for="), value("under=")) {
        (Some(shell), ..) => Some(format!("{shell} prints:")),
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
    let mut rules: Vec<Rule> = Rule::all().collect();
    rules.sort_by_key(|rule| rule.group);
    let name_width = rules.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
    let mut text = String::new();
    for group in rules.chunk_by(|a, b| a.group == b.group) {
        text += &format!("{}\n", paint(style::STRONG, Selector::Group(group[0].group)));
        for &rule in group {
            let name = paint(style::ACCENT, format_args!("{:name_width$}", rule.name));
            let standing = paint(style::FAINT, format_args!("({})", standing(rule)));
            text += &format!("  {name}  {} {standing}\n", rule.summary);
        }
        text.push('\n');
    }
    text + "To read a rule's page, run `shdrift explain RULE`.\n"
}
