//! What a rewriter is given, and what it offers: other spellings, and a frame to try them in.

use std::borrow::Cow;

use crate::base::finding::Edit;
use crate::base::source::Span;
use crate::semantic::{Site, Slot};
use crate::syntax::{CommandKind, FormKind};
use crate::targets::{Feature, Shell, Shells};

/// Marks where the user's code goes in a frame.
pub const CODE: &str = "‹code›";

/// Offers portable spellings of flagged code, if it knows the construct. The sandbox decides.
pub type Rewriter = fn(Fault) -> Option<Plan>;

/// A finding, with the command that holds it and the shells that a fix must serve.
#[derive(Clone, Copy)]
pub struct Fault<'p> {
    pub site: Site<'p>,
    pub span: Span,
    /// The shell whose reading of the old code is to be kept.
    pub reference: Shell,
    /// The shells that the new code must work in, `reference` among them.
    pub shells: Shells,
}

pub struct Plan {
    /// The code that is tried. Every edit lies within it.
    pub span: Span,
    /// Lines that print the effect of [`CODE`]. They may call `show WORD…` and `outcome`.
    pub frame: String,
    /// For parts of the code that no candidate touches, and that a probe cannot or need not run.
    pub stand_ins: Vec<Edit>,
    /// Commands that each prepare one situation to try.
    pub situations: Vec<String>,
    /// Values that matter to this code, to be tried beside the awkward ones.
    pub samples: Vec<String>,
    /// Whether the code does something else in a subshell, and so must not be tried in one.
    pub needs_main_shell: bool,
    /// Whether the command is meant to get other arguments, so that only `frame` can compare them.
    pub changes_arguments: bool,
    /// An option that the old code obeys and the new does not. Other effects are read off the code.
    pub ignored_option: Option<&'static str>,
    /// Why no candidate may be taken here, whatever a run shows.
    pub objection: Option<&'static str>,
    /// The most readable comes first.
    pub candidates: Vec<Vec<Edit>>,
}

pub fn replace(span: Span, text: impl Into<String>) -> Edit {
    Edit { span, replacement: text.into().into_bytes() }
}

pub fn insert(offset: u32, text: impl Into<String>) -> Edit {
    replace(Span { start: offset, end: offset }, text)
}

/// The text at `span`, with edits that lie within it and do not overlap.
pub fn edited<'a>(text: &[u8], span: Span, edits: impl IntoIterator<Item = &'a Edit>) -> Vec<u8> {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| edit.span);
    let (mut result, mut done) = (Vec::new(), span.start as usize);
    for edit in edits {
        result.extend(&text[done..edit.span.start as usize]);
        result.extend(&edit.replacement);
        done = edit.span.end as usize;
    }
    result.extend(&text[done..span.end as usize]);
    result
}

pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

impl Plan {
    pub fn new(span: Span, frame: impl Into<String>) -> Plan {
        let (stand_ins, situations, samples, candidates) = Default::default();
        Plan {
            span,
            frame: frame.into(),
            stand_ins,
            situations,
            samples,
            needs_main_shell: false,
            changes_arguments: false,
            ignored_option: None,
            objection: None,
            candidates,
        }
    }

    pub fn declined(fault: Fault, reason: &'static str) -> Plan {
        Plan::new(fault.span, CODE).unless(true, reason)
    }

    pub fn unless(self, is_unsafe: bool, reason: &'static str) -> Plan {
        Plan { objection: self.objection.or(is_unsafe.then_some(reason)), ..self }
    }

    pub fn changing_arguments(self) -> Plan {
        Plan { changes_arguments: true, ..self }
    }

    pub fn ignoring(self, option: &'static str) -> Plan {
        Plan { ignored_option: Some(option), ..self }
    }

    /// Offers this text for the whole span.
    pub fn offer(self, text: impl Into<String>) -> Plan {
        let edit = replace(self.span, text);
        self.offer_edits([edit])
    }

    pub fn offer_each(self, texts: impl IntoIterator<Item = String>) -> Plan {
        texts.into_iter().fold(self, Plan::offer)
    }

    pub fn offer_edits(mut self, edits: impl IntoIterator<Item = Edit>) -> Plan {
        self.candidates.push(edits.into_iter().collect());
        self
    }

    pub fn standing_in(mut self, span: Span, text: &str) -> Plan {
        self.stand_ins.push(replace(span, text));
        self
    }

    pub fn when(mut self, situation: impl Into<String>) -> Plan {
        self.situations.push(situation.into());
        self
    }

    pub fn trying(mut self, samples: impl IntoIterator<Item = String>) -> Plan {
        self.samples.extend(samples);
        self
    }
}

impl<'p> Fault<'p> {
    pub fn text(self, span: Span) -> Cow<'p, str> {
        self.site.text(span)
    }

    /// Whether the old code is to be read as a shell with this feature reads it.
    pub fn is_read_with(self, feature: Feature) -> bool {
        self.site.has_feature(self.reference, feature)
    }

    pub fn spans_lines(self, span: Span) -> bool {
        let source = &self.site.unit.source;
        source.line_of(span.start) != source.line_of(span.end)
    }

    pub fn is_sourced(self) -> bool {
        self.site.project.sourcing_sites(self.site.unit).next().is_some()
    }

    /// A name with this stem that the script does not hold, not even in text that it may evaluate.
    pub fn fresh_name(self, stem: &str) -> String {
        let mut name = stem.to_owned();
        let family = || self.site.project.family(self.site.unit);
        while family().any(|it| memchr::memmem::find(&it.source.text, name.as_bytes()).is_some()) {
            name.push('_');
        }
        name
    }

    /// Whether several commands can take this one's place with no braces around them.
    pub fn is_statement(self) -> bool {
        let in_list = |parent: Site| match parent.kind() {
            CommandKind::Group(_)
            | CommandKind::Subshell(_)
            | CommandKind::Case { .. }
            | CommandKind::If { .. }
            | CommandKind::While { .. }
            | CommandKind::For(_)
            | CommandKind::Counted { .. } => !parent.command().has_form(FormKind::ShortBody),
            _ => false,
        };
        matches!(self.site.slot(), Slot::Substitution(_)) || self.site.parent().is_none_or(in_list)
    }
}
