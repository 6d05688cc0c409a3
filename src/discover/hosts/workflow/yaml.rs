//! YAML as a tree whose nodes know their place in the file.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use saphyr_parser::{Event, Parser, ScalarStyle, ScanError};
use serde_json::Value as Json;

use super::super::snippet::Spelling;
use super::super::text::{self, Escapes, Text};
use crate::base::source::{Source, Span};

const MOST_LEVELS: usize = 64;
/// Of the document with each alias written out, in bytes of scalars and one for each node.
const LARGEST_WEIGHT: usize = 4 << 20;
/// Of the lines that need more indentation than they have. Each takes one more parse.
const MOST_INDENTED: usize = 200;
/// Of text that is parsed again for them, in bytes.
const MOST_REPARSED: usize = 4 << 20;
const ADDED_INDENT: usize = 100;

pub struct Node {
    pub span: Span,
    content: Content,
    pub weight: usize,
    height: usize,
}

enum Content {
    Scalar(String, ScalarStyle),
    List(Vec<Rc<Node>>),
    /// Keys and values in turn.
    Map(Vec<Rc<Node>>),
}

/// The first document.
pub fn parse(source: &Source) -> Result<Rc<Node>> {
    let yaml = str::from_utf8(&source.text).context("not UTF-8 text; save it as UTF-8")?;
    // GitHub takes any indentation inside brackets and quotes, and the standard does not. There it
    // has no meaning, so a line that the parser rejects for it gets more.
    let mut indented = FxHashSet::default();
    loop {
        let error = match parse_indented(yaml, &indented).map_err(|it| it.downcast::<ScanError>()) {
            Ok(document) => return Ok(document),
            Err(error) => error?,
        };
        let line = error.marker().line();
        let culprit = match error.info() {
            "invalid indentation" | "invalid indentation in flow construct" => Some(line),
            // This error names the line on which the scalar begins.
            "invalid indentation in quoted scalar" => {
                (line + 1..).find(|it| !indented.contains(it))
            }
            _ => None,
        };
        let may_retry =
            indented.len() < MOST_INDENTED && indented.len() * yaml.len() < MOST_REPARSED;
        if !(may_retry && culprit.is_some_and(|it| indented.insert(it))) {
            bail!("line {line}: {}", error.info());
        }
    }
}

/// With more indentation on the lines of these numbers. Spans are those of `yaml` as it is.
fn parse_indented(yaml: &str, indented: &FxHashSet<usize>) -> Result<Rc<Node>> {
    // The parser counts characters, so each of those comes with its offset.
    let (mut input, mut offsets, mut start) = (String::new(), Vec::new(), 0);
    for (line, number) in yaml.split_inclusive('\n').zip(1..) {
        let added = if indented.contains(&number) { ADDED_INDENT } else { 0 };
        input.extend([&" ".repeat(added), line]);
        offsets.extend(std::iter::repeat_n(start, added));
        offsets.extend(line.char_indices().map(|it| start + it.0));
        start += line.len();
    }
    let offset = |index: usize| offsets.get(index).copied().unwrap_or(yaml.len());
    let (mut open, mut anchors) = (Vec::<(Node, usize)>::new(), FxHashMap::default());
    let node = |span, content, weight| Node { span, content, weight, height: 1 };
    for event in Parser::new_from_str(&input) {
        let (event, place) = event?;
        let start = offset(place.start.index());
        let span = Span::new(start, offset(place.end.index()).max(start));
        let (done, anchor) = match event {
            Event::Scalar(value, style, anchor, _) => {
                let weight = value.len().max(span.len()) + 1;
                // The span of a block scalar runs on to the next key.
                let span = Span::new(start, start + yaml[span.range()].trim_ascii_end().len());
                (Rc::new(node(span, Content::Scalar(value.into_owned(), style), weight)), anchor)
            }
            Event::Alias(id) => {
                (anchors.get(&id).cloned().context("an alias lies inside its anchor")?, 0)
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                let is_list = matches!(event, Event::SequenceStart(..));
                let content =
                    if is_list { Content::List(Vec::new()) } else { Content::Map(Vec::new()) };
                open.push((node(span, content, 1), anchor));
                ensure!(open.len() <= MOST_LEVELS, "it is nested over {MOST_LEVELS} levels deep");
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => open
                .pop()
                .map(|(node, anchor)| (Rc::new(node), anchor))
                .context("nothing is open")?,
            Event::Nothing
            | Event::StreamStart
            | Event::StreamEnd
            | Event::DocumentStart(_)
            | Event::DocumentEnd => continue,
        };
        anchors.extend((anchor != 0).then(|| (anchor, done.clone())));
        let Some((parent, _)) = open.last_mut() else { return Ok(done) };
        parent.weight += done.weight;
        parent.height = parent.height.max(done.height + 1);
        ensure!(
            parent.weight <= LARGEST_WEIGHT,
            "its aliases expand to over {} MiB",
            LARGEST_WEIGHT >> 20
        );
        ensure!(parent.height <= MOST_LEVELS, "it is nested over {MOST_LEVELS} levels deep");
        parent.span.end = parent.span.end.max(done.span.end);
        if let Content::List(children) | Content::Map(children) = &mut parent.content {
            children.push(done);
        }
    }
    Ok(Rc::new(node(Span::default(), Content::List(Vec::new()), 1)))
}

impl Node {
    pub fn entries(&self) -> impl Iterator<Item = (&Node, &Node)> {
        let children = if let Content::Map(children) = &self.content { &children[..] } else { &[] };
        children.chunks_exact(2).map(|it| (&*it[0], &*it[1]))
    }

    pub fn items(&self) -> impl Iterator<Item = &Node> {
        let children =
            if let Content::List(children) = &self.content { &children[..] } else { &[] };
        children.iter().map(|it| &**it)
    }

    /// By a path such as `defaults.run.shell`.
    pub fn get(&self, path: &str) -> Option<&Node> {
        path.split('.').try_fold(self, |node, key| {
            Some(node.entries().find(|it| it.0.string() == Some(key))?.1)
        })
    }

    pub fn string(&self) -> Option<&str> {
        if let Content::Scalar(value, _) = &self.content { Some(value) } else { None }
    }

    /// From a key to the end of its value, for each key at any depth.
    pub fn statements(&self, all: &mut Vec<Span>) {
        for (key, value) in self.entries().filter(|it| self.span.contains(it.0.span)) {
            all.push(Span { end: value.span.end.max(key.span.end), ..key.span });
            if value.span.start >= key.span.end {
                value.statements(all);
            }
        }
        for item in self.items().filter(|it| it.span.start >= self.span.start) {
            all.push(item.span);
            item.statements(all);
        }
    }

    pub fn text(&self, source: &Source) -> Option<(Text, Spelling)> {
        let Content::Scalar(value, style) = &self.content else { return None };
        let (escapes, spelling) = match style {
            ScalarStyle::Plain => (Escapes::None, Spelling::Bare),
            ScalarStyle::SingleQuoted => (Escapes::DoubledQuote, Spelling::SingleQuoted),
            ScalarStyle::DoubleQuoted => (Escapes::Backslash, Spelling::DoubleQuoted),
            ScalarStyle::Literal | ScalarStyle::Folded => (Escapes::None, Spelling::Plain),
        };
        // A block's last line feed lies just past its span.
        let has_feed =
            source.text.get(self.span.end as usize) == Some(&b'\n') && value.ends_with('\n');
        let raw =
            text::of(source, 0, Span { end: self.span.end + u32::from(has_feed), ..self.span });
        let inside = raw.get(usize::from(escapes != Escapes::None)..).unwrap_or_default();
        Some((text::aligned(value, inside, escapes), spelling))
    }

    pub fn to_json(&self) -> Json {
        match &self.content {
            Content::Scalar(value, ScalarStyle::Plain) => match &**value {
                "true" | "True" | "TRUE" => Json::Bool(true),
                "false" | "False" | "FALSE" => Json::Bool(false),
                "" | "~" | "null" => Json::Null,
                _ => value.clone().into(),
            },
            Content::Scalar(value, _) => value.clone().into(),
            Content::List(_) => self.items().map(Node::to_json).collect(),
            Content::Map(_) => {
                let entry = |(key, value): (&Node, &Node)| {
                    Some((key.string()?.to_lowercase(), value.to_json()))
                };
                self.entries().filter_map(entry).collect()
            }
        }
    }
}
