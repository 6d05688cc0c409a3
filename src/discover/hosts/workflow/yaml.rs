//! YAML as a tree whose nodes know their place in the file.

use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};
use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::Value as Json;

use super::super::snippet::Spelling;
use super::super::text::{self, Escapes, Text};
use crate::base::source::{Source, Span};

const MOST_LEVELS: usize = 64;
/// Of the document with each alias written out, in bytes of scalars and one for each node.
const LARGEST_WEIGHT: usize = 4 << 20;

pub struct Node {
    pub span: Span,
    content: Content,
    weight: usize,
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
    // The parser counts characters.
    let offsets: Vec<usize> = yaml.char_indices().map(|it| it.0).collect();
    let offset = |index: usize| offsets.get(index).copied().unwrap_or(yaml.len());
    let (mut open, mut anchors) = (Vec::<(Node, usize)>::new(), FxHashMap::default());
    let node = |span, content, weight| Node { span, content, weight, height: 1 };
    for event in Parser::new_from_str(yaml) {
        let (event, place) =
            event.map_err(|it| anyhow!("line {}: {}", it.marker().line(), it.info()))?;
        let start = offset(place.start.index());
        let span = Span::new(start, offset(place.end.index()).max(start));
        let (done, anchor) = match event {
            Event::Scalar(value, style, anchor, _) => {
                let weight = value.len() + 1;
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
        let end = text_end(yaml, done.span);
        parent.span.end = parent.span.end.max(end);
        if let Content::List(children) | Content::Map(children) = &mut parent.content {
            children.push(done);
        }
    }
    Ok(Rc::new(node(Span::default(), Content::List(Vec::new()), 1)))
}

/// The span of a block scalar runs on to the next key.
fn text_end(yaml: &str, span: Span) -> u32 {
    span.start + yaml[span.range()].trim_end().len() as u32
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
    pub fn statements(&self, source: &Source, all: &mut Vec<Span>) {
        for (key, value) in self.entries().filter(|it| self.span.contains(it.0.span)) {
            let end =
                value.span.start + source.text[value.span.range()].trim_ascii_end().len() as u32;
            all.push(Span { end: end.max(key.span.end), ..key.span });
            if value.span.start >= key.span.end {
                value.statements(source, all);
            }
        }
        for item in self.items().filter(|it| it.span.start >= self.span.start) {
            all.push(item.span);
            item.statements(source, all);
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
        let raw = text::of(source, 0, self.span);
        let inside = raw.get(usize::from(escapes != Escapes::None)..).unwrap_or_default();
        Some((text::aligned(value, inside, escapes), spelling))
    }

    pub fn to_json(&self) -> Json {
        match &self.content {
            Content::Scalar(value, ScalarStyle::Plain) => match &**value {
                "true" | "false" => Json::Bool(value == "true"),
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
