//! Putting text from scripts into Markdown so that it stays text.

use super::text::{split_at_code, visible};

/// Text on one line, in which no character is markup.
pub fn escaped(text: &str) -> String {
    let text = visible(text);
    let mut escaped = String::with_capacity(text.len());
    let mut may_open_block = true;
    for (offset, c) in text.char_indices() {
        let (before, rest) = text.split_at(offset);
        let is_markup = "\\`*_[]&|~$@#".contains(c)
            || may_open_block && "-+=.)".contains(c)
            || rest.starts_with("://")
            || c == '.' && before.ends_with("www");
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            _ if is_markup => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        may_open_block &= c == ' ' || c.is_ascii_digit();
    }
    escaped
}

/// One of our messages, in which backquotes mark code. Not for table cells, where `|` ends code.
pub fn prose(text: &str) -> String {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => escaped(part),
        _ => format!("`{}`", visible(part)),
    };
    split_at_code(text).into_iter().enumerate().map(part).collect()
}

/// A block of lines that are already visible, in a fence longer than any run of backquotes in them.
pub fn fenced(language: &str, lines: &str) -> String {
    let longest = lines.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", lines.trim_end_matches('\n'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        assert_eq!(prose("[a](b) `<->` <b>\n"), "\\[a\\](b) `<->` &lt;b&gt;␊");
        assert_eq!(prose("`a`b`"), "\\`a\\`b\\`");
        assert_eq!(escaped("1. a-b.sh:2 https://www.x"), "1\\. a-b.sh:2 https\\://www\\.x");
        assert_eq!(fenced("sh", "````\n"), "`````sh\n````\n`````\n");
    }
}
