//! Parses a launcher with tree-sitter, within a counted number of steps.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::bytes::Regex;
use rustc_hash::FxHashSet;
use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

/// Error recovery can loop for ever. Ordinary code takes under two operations for each byte.
const MAX_OPERATIONS_PER_BYTE: usize = 10;
/// How often tree-sitter reports its progress.
const OPERATIONS_PER_REPORT: usize = 100;
/// A lexer can read the same text again and again within few operations, so its input counts too.
const MAX_CHUNKS: usize = 200_000;
const CHUNK_BYTES: usize = 256;

/// Python itself allows 100 levels. From 384, its grammar can overrun a buffer and abort.
const MAX_INDENTATIONS: usize = 380;

pub fn clojure(text: &[u8]) -> Result<Tree> {
    parse(text, tree_sitter_clojure_orchard::LANGUAGE.into())
}

pub fn python(text: &[u8]) -> Result<Tree> {
    static INDENTATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\n(?:[ \t\f\r]|\\\r?\n)*").expect("the pattern is valid"));
    let distinct: FxHashSet<&[u8]> = INDENTATION.find_iter(text).map(|it| it.as_bytes()).collect();
    ensure!(distinct.len() <= MAX_INDENTATIONS, "indented in more than {MAX_INDENTATIONS} ways");
    parse(text, tree_sitter_python::LANGUAGE.into())
}

/// Also TypeScript. The text decides, since `bun` and `deno` run both.
pub fn javascript(text: &[u8]) -> Result<Tree> {
    match parse(text, tree_sitter_javascript::LANGUAGE.into()) {
        Ok(tree) if !tree.root_node().has_error() => Ok(tree),
        _ => parse(text, tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()),
    }
}

fn parse(text: &[u8], grammar: Language) -> Result<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&grammar)?;
    let (mut chunks, mut operations) = (0, 0);
    let mut read = |offset: usize, _| {
        chunks += 1;
        let rest = text.get(offset..).filter(|_| chunks <= MAX_CHUNKS).unwrap_or_default();
        &rest[..rest.len().min(CHUNK_BYTES)]
    };
    let mut progress = |_: &ParseState| {
        operations += OPERATIONS_PER_REPORT;
        match operations <= MAX_OPERATIONS_PER_BYTE * text.len().max(1000) {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let tree = parser.parse_with_options(&mut read, None, Some(options));
    tree.filter(|_| chunks <= MAX_CHUNKS).context("too much work to parse")
}
