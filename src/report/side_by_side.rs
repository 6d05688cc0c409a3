//! The outputs of several shells in adjacent columns.

use anstyle::Style;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::style::{self, paint};
use super::text::{counted, pieces, visible};
use crate::base::finding::{LeftFile, Run};

const DIVIDER: &str = " │ ";

/// Lines of agreement that are kept before the first difference when the output is cut.
const LEAD_IN: usize = 2;

/// Pieces of one long line that are shown when the output is cut.
const MOST_PIECES: usize = 4;

/// No column is squeezed below this, however narrow the terminal.
const NARROWEST: usize = 12;

struct Row {
    cells: Vec<String>,
    style: Style,
}

/// A styled table of at most `width` columns, with a line feed after each line. With `most_lines`,
/// only that many lines of each stream are shown, from just before the first difference.
pub fn side_by_side(runs: &[Run], width: usize, most_lines: Option<usize>) -> String {
    if runs.is_empty() {
        return String::new();
    }
    let titles = runs.iter().map(|run| visible(&run.title()).to_string());
    let mut rows = vec![Row { cells: titles.collect(), style: style::STRONG }];
    let outputs = runs.iter().map(|run| output_lines(&run.stdout)).collect();
    rows.extend(stream_rows(outputs, most_lines, style::DOUBT));
    let complaints = runs.iter().map(|run| complaint_lines(&run.stderr)).collect();
    rows.extend(stream_rows(complaints, most_lines, style::FAINT));
    rows.extend(stream_rows(runs.iter().map(file_lines).collect(), most_lines, style::DOUBT));
    if runs.iter().any(|run| run.status != 0) {
        let statuses = runs.iter().map(|run| format!("(exit status {})", run.status));
        rows.push(compared_row(statuses.collect(), style::DOUBT));
    }
    let widths = widths(&rows, width.saturating_sub(DIVIDER.width() * (runs.len() - 1)));
    let most_pieces = most_lines.map_or(usize::MAX, |_| MOST_PIECES);
    let mut lines = rows.iter().map(|row| draw(row, &widths, most_pieces));
    let rule = paint(style::FAINT, widths.iter().map(|&width| "─".repeat(width)).join("─┼─"));
    format!("{}{rule}\n{}", lines.next().unwrap_or_default(), lines.join(""))
}

/// Shares out the room evenly; what a narrow column does not need goes to the others.
fn widths(rows: &[Row], mut room: usize) -> Vec<usize> {
    let mut widths: Vec<usize> = (0..rows[0].cells.len())
        .map(|column| rows.iter().map(|row| row.cells[column].width()).max().unwrap_or(0))
        .collect();
    let mut narrowest_first: Vec<&mut usize> = widths.iter_mut().collect();
    narrowest_first.sort();
    for (left, width) in (1..=narrowest_first.len()).rev().zip(narrowest_first) {
        *width = (*width).min((room / left).max(NARROWEST));
        room = room.saturating_sub(*width);
    }
    widths
}

/// Trailing blanks and a missing final line feed are differences too, so they are spelt out.
fn output_lines(stdout: &str) -> Vec<String> {
    if stdout.is_empty() {
        return vec!["(no output)".to_owned()];
    }
    let shown = |line: &str| {
        let text = line.strip_suffix('\n').unwrap_or(line);
        let trimmed = text.trim_end_matches(' ');
        let blanks = "␣".repeat(text.len() - trimmed.len());
        match (line.ends_with('\n'), text.is_empty()) {
            (true, true) => "(empty line)".to_owned(),
            (true, false) => format!("{}{blanks}", visible(trimmed)),
            (false, _) => format!("{}{blanks} (no newline)", visible(trimmed)),
        }
    };
    stdout.split_inclusive('\n').map(shown).collect()
}

fn file_lines(run: &Run) -> Vec<String> {
    let line = |it: &LeftFile| format!("leaves {}: {}", it.path, it.content.trim_end_matches('\n'));
    run.files.iter().map(|it| visible(&line(it)).to_string()).collect()
}

fn complaint_lines(stderr: &str) -> Vec<String> {
    stderr.lines().map(|line| format!("stderr: {}", visible(line))).collect()
}

fn stream_rows(columns: Vec<Vec<String>>, most_lines: Option<usize>, unlike: Style) -> Vec<Row> {
    let total = columns.iter().map(Vec::len).max().unwrap_or(0);
    let most = most_lines.unwrap_or(total).min(total);
    let differs = |&line: &usize| columns.iter().any(|c| c.get(line) != columns[0].get(line));
    let first = (0..total).find(differs).unwrap_or(0).saturating_sub(LEAD_IN).min(total - most);
    let gap = |from: usize, to: usize| {
        let cell = |column: &Vec<String>| match column.len().min(to).saturating_sub(from) {
            0 => String::new(),
            hidden => format!("… {}", counted(hidden, "more line")),
        };
        (from < to).then(|| Row { cells: columns.iter().map(cell).collect(), style: style::FAINT })
    };
    let shown = (first..first + most).map(|line| {
        let cells = columns.iter().map(|column| column.get(line).cloned().unwrap_or_default());
        compared_row(cells.collect(), unlike)
    });
    gap(0, first).into_iter().chain(shown).chain(gap(first + most, total)).collect()
}

fn compared_row(cells: Vec<String>, unlike: Style) -> Row {
    let agree = cells.iter().all(|cell| *cell == cells[0]);
    Row { cells, style: if agree { Style::new() } else { unlike } }
}

fn draw(row: &Row, widths: &[usize], most_pieces: usize) -> String {
    let mut table = String::new();
    let cells: Vec<Vec<&str>> =
        row.cells.iter().zip(widths).map(|(cell, &width)| pieces(cell, width).collect()).collect();
    let height = cells.iter().map(Vec::len).max().unwrap_or(0);
    for level in 0..height.min(most_pieces.saturating_add(1)) {
        for (column, cell) in cells.iter().enumerate() {
            let piece = cell.get(level).map_or("", |p| if level == most_pieces { "…" } else { p });
            if column > 0 {
                table += &paint(style::FAINT, DIVIDER.trim_end());
            }
            let is_last = column + 1 == cells.len();
            if column > 0 && !(is_last && piece.is_empty()) {
                table.push(' ');
            }
            table += &paint(row.style, piece);
            if !is_last {
                table += &" ".repeat(widths[column].saturating_sub(piece.width()));
            }
        }
        table.push('\n');
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::targets::Dialect;

    fn table(bash: &str, zsh: &str, most_lines: Option<usize>) -> String {
        let run = |shell, stdout: &str| Run {
            shell,
            version: "5".to_owned(),
            stdout: stdout.to_owned(),
            stderr: String::new(),
            status: 0,
            target: None,
            stand_in: None,
            files: Vec::new(),
        };
        let runs = [(Dialect::Bash, bash), (Dialect::Zsh, zsh)];
        let styled =
            side_by_side(&runs.map(|(it, text)| run(it.usual_shell(), text)), 80, most_lines);
        style::unstyled(&styled)
    }

    #[test]
    fn differences_in_white_space_can_be_seen() {
        let expected = "bash 5 │ zsh 5\n───────┼─────────────────\na\\tb␣  │ a␉b (no newline)\n";
        assert_eq!(table("a\\tb \n", "a\tb", None), expected);
    }

    #[test]
    fn a_cut_output_keeps_the_first_difference() {
        let same = "same\n".repeat(50);
        let shown = table(&format!("{same}left\n{same}"), &format!("{same}right\n{same}"), Some(5));
        assert!(shown.contains("left") && shown.contains("right"), "{shown}");
        assert!(shown.contains("… 48 more lines"), "{shown}");
    }
}
