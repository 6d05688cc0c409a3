//! Edits to a script's spelling. tree-sitter finds their places, so that they owe nothing to the
//! parser under test.

use std::ops::Range;

use fastrand::Rng;
use tree_sitter::{Node, Parser};

use super::edit::{Edit, Kind, Splice};

/// Each holds words that would matter as code.
const COMMENTS: [&str; 5] = [
    "# see the manual",
    "# echo what's left, then exit 1 || true",
    "# trap 'kill $pid; wait' EXIT INT TERM; tmux has-session",
    "# set -e; setopt shwordsplit; shopt -s nullglob; emulate sh",
    "# if [ -n \"$ZSH_VERSION\" ] or $BASH_VERSION: return; $( ` <<EOF é",
];

/// Nothing calls them, and every shell reads them alike.
const FUNCTIONS: [&str; 4] = [
    "unrelated_#N() { printf '%s\\n' cloudy; }\n",
    "unrelated_#N() {\n  echo 'kill or exit' >&2\n  exit 3\n}\n",
    "unrelated_#N() {\n  unrelated_count=0\n  return 1\n}\n",
    "unrelated_#N() {\n  if [ -d /unrelated ]; then ls /unrelated; fi\n}\n",
];

/// The nodes whose children are statements that follow one another.
const BLOCKS: [&str; 8] = [
    "program",
    "compound_statement",
    "subshell",
    "do_group",
    "if_statement",
    "elif_clause",
    "else_clause",
    "case_item",
];

/// The nodes between whose children a blank only separates.
const SPACED: [&str; 7] = [
    "command",
    "declaration_command",
    "list",
    "pipeline",
    "redirected_statement",
    "test_command",
    "negated_command",
];

pub fn edits(file: usize, text: &str, rng: &mut Rng) -> Vec<Edit> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).unwrap();
    let tree = parser.parse(text, None).unwrap();
    let (root, mut finder) = (tree.root_node(), Finder { file, text, rng, edits: Vec::new() });
    // Only here and before another function does a definition leave `$?` as it was.
    if let Some(first) = children(root).into_iter().find(|it| it.kind() != "comment") {
        finder.unrelated_function(first);
    }
    // tree-sitter knows no zsh, and nothing that it reads after an error can be trusted.
    let trusted = children(root).into_iter().take_while(|it| !root.is_error() && !it.has_error());
    trusted.for_each(|node| finder.visit(node));
    finder.edits
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

struct Finder<'a> {
    file: usize,
    text: &'a str,
    rng: &'a mut Rng,
    edits: Vec<Edit>,
}

impl<'a> Finder<'a> {
    fn add(&mut self, kind: Kind, splices: &[(Range<usize>, &str)]) {
        let splice = |(range, text): &(Range<usize>, &str)| Splice {
            file: self.file,
            range: range.clone(),
            text: text.to_string(),
        };
        self.edits.push(Edit { kind, splices: splices.iter().map(splice).collect() });
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        self.rng.choice(choices).unwrap()
    }

    fn source(&self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }

    fn visit(&mut self, node: Node) {
        // Backquotes and here-documents have their own rules for backslashes and line ends.
        if self.source(node).starts_with('`') || node.kind() == "heredoc_redirect" {
            return;
        }
        let is_statement = ["command", "statement", "definition", "assignment", "list", "pipeline"]
            .iter()
            .any(|ending| node.kind().ends_with(ending));
        if is_statement && node.parent().is_some_and(|it| BLOCKS.contains(&it.kind())) {
            self.around_statement(node);
        }
        if SPACED.contains(&node.kind()) {
            children(node).windows(2).for_each(|pair| self.between(pair[0], pair[1]));
        }
        match node.kind() {
            "command" => self.command(node),
            "test_command" => self.brackets(node),
            "file_redirect" => self.redirect(node),
            "comment" => self.comment(node),
            "function_definition" => self.unrelated_function(node),
            _ => {}
        }
        children(node).into_iter().for_each(|child| self.visit(child));
    }

    /// Whether whole lines may be put before it. A directive must stay next to its statement.
    fn starts_line(&self, node: Node) -> bool {
        let before = self.text[..node.start_byte()].trim_end_matches([' ', '\t']);
        let previous = before.lines().last().unwrap_or_default();
        (before.is_empty() || before.ends_with('\n'))
            && !previous.ends_with('\\')
            && !is_directive(previous)
    }

    fn around_statement(&mut self, node: Node) {
        let Range { start, end } = node.byte_range();
        if self.starts_line(node) {
            let (comment, blank) = (self.pick(&COMMENTS), self.pick(&["\n", "  ", "\t"]));
            self.add(Kind::Comment, &[(start..start, &format!("{comment}\n"))]);
            self.add(Kind::Spacing, &[(start..start, blank)]);
        }
        // The statement may end with a here-document's last line, which must stay bare.
        if self.text[end..].starts_with('\n') && !self.source(node).contains("<<") {
            let comment = self.pick(&COMMENTS);
            self.add(Kind::Comment, &[(end..end, &format!(" {comment}"))]);
            self.add(Kind::Spacing, &[(end..end, " ")]);
        }
    }

    fn between(&mut self, left: Node, right: Node) {
        let gap = left.end_byte()..right.start_byte();
        if &self.text[gap.clone()] == " " {
            let blank = self.pick(&["  ", "\t", "\t\\\n\t"]);
            self.add(Kind::Spacing, &[(gap, blank)]);
        }
    }

    fn redirect(&mut self, node: Node) {
        let [.., operator, target] = children(node)[..] else { return };
        let is_plain = |c: char| c.is_ascii_alphabetic() || "/$\"".contains(c);
        if matches!(operator.kind(), ">" | ">>" | "<") && self.source(target).starts_with(is_plain)
        {
            let gap = operator.end_byte()..target.start_byte();
            let blank = if gap.is_empty() { " " } else { "" };
            self.add(Kind::Spacing, &[(gap, blank)]);
        }
    }

    fn command(&mut self, node: Node) {
        let Some(name) = node.child_by_field_name("name") else { return };
        let end = node.end_byte();
        // `:` is a special builtin, so in sh an assignment before it lasts and a failed
        // redirection ends the script.
        let rest = self.text[end..].trim_start_matches([' ', '&', '1', '2']);
        let is_bare = name.start_byte() == node.start_byte() && !rest.starts_with(['<', '>']);
        match self.source(name) {
            "true" if is_bare => self.add(Kind::TrueOrColon, &[(name.byte_range(), ":")]),
            ":" if is_bare => self.add(Kind::TrueOrColon, &[(name.byte_range(), "true")]),
            "test" => self.add(Kind::BracketOrTest, &[(name.byte_range(), "["), (end..end, " ]")]),
            _ => {}
        }
    }

    fn brackets(&mut self, node: Node) {
        let (source, Range { start, end }) = (self.source(node), node.byte_range());
        // tree-sitter reads `[ a && b ]` as one test, and the shells as two commands.
        let is_one_command = !source.contains(['&', '|', ';']);
        if source.starts_with("[ ") && source.ends_with(" ]") && is_one_command {
            self.add(Kind::BracketOrTest, &[(start..start + 1, "test"), (end - 2..end, "")]);
        }
    }

    fn comment(&mut self, node: Node) {
        if self.source(node).starts_with("# ") && !is_directive(self.source(node)) {
            let other = if self.rng.bool() { "" } else { self.pick(&COMMENTS) };
            self.add(Kind::Comment, &[(node.byte_range(), other)]);
        }
    }

    fn unrelated_function(&mut self, before: Node) {
        if self.starts_line(before) {
            let start = before.start_byte();
            let function = self.pick(&FUNCTIONS).replace("#N", &format!("{}_{start}", self.file));
            self.add(Kind::UnrelatedFunction, &[(start..start, &function)]);
        }
    }
}

/// A comment that speaks to a tool.
fn is_directive(line: &str) -> bool {
    ["shdrift", "shellcheck", "-*-", "vim:"].iter().any(|mark| line.contains(mark))
}
