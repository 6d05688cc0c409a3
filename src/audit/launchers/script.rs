//! Writes a launcher's commands as a shell script, which the other stages can read.
//!
//! Each command stands in a subshell of its own, since their order in the file says nothing.

use std::sync::Arc;

use super::commands::{Command, Ending, Word};
use super::evaluate::Text;
use crate::base::source::{Location, Source, Span};
use crate::base::source_map::SourceMap;

pub struct Script {
    original: Arc<Source>,
    text: String,
    map: SourceMap,
}

impl Word {
    /// A variable keeps the name that the launcher has for a value, and holds all its readings.
    fn variable(&self) -> Option<String> {
        let is_plain = self.texts.len() == 1
            && (self.name.is_none()
                || self.texts[0].len() == 1
                || self.texts[0].iter().all(|it| !it.is_hole));
        (!is_plain).then(|| {
            identifier(self.name.as_deref().unwrap_or(&format!("text{}", self.span.start)))
        })
    }
}

fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let name = name.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    if name.is_empty() { "value".to_owned() } else { name.to_owned() }
}

impl Script {
    pub fn new(original: &Arc<Source>) -> Script {
        Script { original: original.clone(), text: String::new(), map: SourceMap::default() }
    }

    pub fn into_source(self) -> Source {
        self.original.embedded(self.text, self.map)
    }

    fn put(&mut self, text: &str, span: Span, is_verbatim: bool) {
        if !text.is_empty() {
            let origin = Location { source: self.original.clone(), span };
            self.map.push(self.text.len(), origin, is_verbatim);
            self.text += text;
        }
    }

    pub fn add(&mut self, Command { words, anchor, repeats, ending }: &Command) {
        let glue = |script: &mut Script, text: &str| script.put(text, *anchor, false);
        glue(self, if *repeats { "(\nfor each; do\n" } else { "(\n" });
        let file = if let Ending::WritesTo(file) = ending { Some(file) } else { None };
        for word in words.iter().chain(file) {
            let Some(variable) = word.variable() else { continue };
            for (reading, text) in word.texts.iter().enumerate() {
                let condition = if reading > 0 { "[ \"$1\" ] && " } else { "" };
                glue(self, &format!("{condition}{variable}="));
                self.add_text(text, word.span);
                glue(self, "\n");
            }
        }
        glue(self, if matches!(ending, Ending::Detaches) { "nohup" } else { "command" });
        for word in words {
            glue(self, " ");
            self.add_word(word);
        }
        match ending {
            Ending::Waits => {}
            Ending::Detaches => glue(self, " &"),
            Ending::WritesTo(file) => {
                glue(self, " $$ >");
                self.add_word(file);
            }
        }
        glue(self, if *repeats { "\ndone\n)\n" } else { "\n)\n" });
    }

    fn add_word(&mut self, word: &Word) {
        match word.variable() {
            Some(variable) => self.put(&format!("\"${variable}\""), word.span, false),
            None => self.add_text(&word.texts[0], word.span),
        }
    }

    fn add_text(&mut self, text: &Text, span: Span) {
        let is_bare = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
        if text.iter().all(|piece| piece.text.is_empty() && !piece.is_hole) {
            return self.put("''", span, false);
        }
        for piece in text {
            if piece.is_hole {
                self.put(&format!("\"${}\"", identifier(&piece.text)), piece.span, false);
                continue;
            }
            let mut start = 0;
            for run in piece.text.split_inclusive('\'') {
                let part = piece.part(start..start + run.trim_end_matches('\'').len());
                let quote = if part.text.chars().all(is_bare) { "" } else { "'" };
                self.put(quote, part.span, false);
                self.put(&part.text, part.span, part.is_verbatim());
                self.put(quote, part.span, false);
                start += run.len();
                if run.ends_with('\'') {
                    self.put("\\'", piece.part(start - 1..start).span, false);
                }
            }
        }
    }
}
