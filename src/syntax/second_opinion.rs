//! On bash that tree-sitter-bash reads cleanly, it finds the same commands as our parser.
//!
//! For the bash files in any folder: `SECOND_OPINION=FOLDER cargo test a_folder -- --ignored`.
//! On real code that lists a few more misreadings by tree-sitter-bash, so ask bash who is right.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use pulldown_cmark::{CodeBlockKind, Event, Tag};
use tree_sitter::{Node, Parser};
use walkdir::WalkDir;

use super::Command;
use super::soundness::lists_in;
use crate::base::source::Span;
use crate::targets::Dialect;

/// A simple command, by where it starts and by its first word.
type Commands = BTreeSet<(u32, Span)>;

fn our_commands(list: &[Command], found: &mut Commands) {
    for command in list {
        let name = command.simple().and_then(|simple| simple.words.first());
        found.extend(name.map(|name| (command.span.start, name.span)));
        lists_in(command).into_iter().for_each(|list| our_commands(list, found));
        command.each_word(&mut |word, _| {
            word.each_part(&mut |part| our_commands(part.commands().unwrap_or_default(), found));
        });
    }
}

/// Whether tree-sitter-bash got a command wrong without marking an error. It takes some reserved
/// words for programs, and joins the line after `a=1 b=2` to it.
fn is_misread(command: Node, text: &str) -> bool {
    let name = command.child_by_field_name("name").map_or("", |name| &text[name.byte_range()]);
    let parts: Vec<Node> = command.children(&mut command.walk()).collect();
    let mut gaps = parts.windows(2).map(|pair| &text[pair[0].end_byte()..pair[1].start_byte()]);
    matches!(name, "time" | "coproc" | "!" | "}")
        || gaps.any(|it| it.replace("\\\n", "").contains('\n'))
}

/// `None` unless the text is read cleanly.
fn their_commands(text: &str) -> Option<Commands> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).unwrap();
    let tree = parser.parse(text, None).filter(|tree| !tree.root_node().has_error())?;
    let (mut found, mut pending) = (Commands::new(), vec![tree.root_node()]);
    while let Some(node) = pending.pop() {
        let name = match node.kind() {
            "command" if is_misread(node, text) => return None,
            "command" => node.child_by_field_name("name"),
            "declaration_command" | "unset_command" => node.child(0),
            "test_command" => node.child(0).filter(|it| it.kind() == "["),
            _ => None,
        };
        let start = node.start_byte() as u32;
        found.extend(name.map(|name| (start, Span::new(name.start_byte(), name.end_byte()))));
        pending.extend(node.named_children(&mut node.walk()));
    }
    Some(found)
}

#[derive(Default)]
struct Comparison {
    agreed: usize,
    disagreements: Vec<String>,
}

impl Comparison {
    fn add(&mut self, name: &str, text: &str) {
        // tree-sitter-bash crashes on some other characters.
        let text = text.replace(|c: char| !c.is_ascii(), "x").replace("\r\n", "\n");
        let Some(theirs) = their_commands(&text) else { return };
        let (arena, mut ours) = (bumpalo::Bump::new(), Commands::new());
        our_commands(super::parse(text.as_bytes(), Some(Dialect::Bash), &arena).body, &mut ours);
        self.agreed += ours.intersection(&theirs).count();
        for command @ (_, word) in ours.symmetric_difference(&theirs) {
            let parser = if ours.contains(command) { "we" } else { "they" };
            let line = text[..word.start as usize].split('\n').count();
            let (word, code) = (word.of(text.as_bytes()), text.lines().nth(line - 1).unwrap_or(""));
            self.disagreements
                .push(format!("{name}:{line}: only {parser} find {word:?} in {code:?}"));
        }
    }

    #[track_caller]
    fn assert_agreement(self, at_least: usize) {
        let Comparison { agreed, disagreements } = self;
        println!("{agreed} commands agree, {} do not", disagreements.len());
        assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
        assert!(agreed >= at_least, "only {agreed} commands were compared");
    }
}

/// The path and the text of each file under a folder, which may be relative to the checkout.
fn files(folder: impl AsRef<Path>) -> impl Iterator<Item = (String, String)> {
    let entries = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    let entries = entries.sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|it| it.file_type().is_file()).filter_map(|file| {
        Some((file.path().display().to_string(), fs::read_to_string(file.path()).ok()?))
    })
}

#[test]
fn the_corpus() {
    let mut comparison = Comparison::default();
    for (path, text) in
        files("corpus/drift/bash-under-sh").chain(files("corpus/drift/bash-under-zsh"))
    {
        for program in format!("\n{text}").split("\n#### ").skip(1) {
            let (name, program) = program.split_once('\n').unwrap();
            comparison.add(&format!("{path} ({name})"), &(program.replace(" #!", "") + "\n"));
        }
    }
    comparison.assert_agreement(1000);
}

#[test]
fn the_rule_pages() {
    let mut comparison = Comparison::default();
    for (path, page) in files("rules") {
        let mut events = pulldown_cmark::Parser::new(&page);
        while let Some(event) = events.next() {
            if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event
                && info.starts_with("sh ")
                && info.contains("written-for=bash")
                && let Some(Event::Text(example)) = events.next()
            {
                comparison.add(&format!("{path} ({info})"), &example);
            }
        }
    }
    comparison.assert_agreement(200);
}

#[test]
#[ignore = "needs SECOND_OPINION=FOLDER"]
fn a_folder() {
    let mut comparison = Comparison::default();
    for (path, text) in files(env::var_os("SECOND_OPINION").expect("SECOND_OPINION names a folder"))
    {
        let first_line = text.lines().next().unwrap_or_default();
        let is_bash = match first_line.strip_prefix("#!") {
            Some(interpreter) => interpreter.contains("bash"),
            None => path.ends_with(".bash") || first_line.contains("-*- shell-script -*-"),
        };
        if is_bash {
            comparison.add(&path, &text);
        }
    }
    comparison.assert_agreement(1);
}
