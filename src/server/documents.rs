//! The texts that are open in the editor.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{LanguageKind, TextDocumentContentChangeEvent as Change, TextDocumentItem, Uri};

use super::positions::Encoding;
use super::root::Place;

pub struct Document {
    /// As the client spells it.
    pub uri: Uri,
    /// A real path, at which there need be no file. That of an untitled text is made up.
    pub path: PathBuf,
    pub version: i32,
    pub text: Arc<str>,
    pub is_saved: bool,
    /// Where it is checked from.
    pub home: Place,
}

impl Document {
    pub fn change(&mut self, change: Change, encoding: Encoding) {
        self.is_saved = false;
        self.text = match change {
            Change::TextDocumentContentChangeWholeDocument(whole) => whole.text.into(),
            Change::TextDocumentContentChangePartial(part) => {
                let start = encoding.offset(&self.text, part.range.start);
                let end = encoding.offset(&self.text, part.range.end).max(start);
                [&self.text[..start], &part.text, &self.text[end..]].concat().into()
            }
        };
    }
}

/// The latest to be opened or changed comes last. Two may lead to one file through a symlink, and
/// then its text is that one's.
#[derive(Default)]
pub struct Documents(Vec<Document>);

impl Documents {
    pub fn add(&mut self, document: Document) {
        self.0.push(document);
    }

    pub fn take(&mut self, uri: &Uri) -> Option<Document> {
        Some(self.0.remove(self.0.iter().position(|it| it.uri == *uri)?))
    }

    pub fn get(&self, uri: &Uri) -> Option<&Document> {
        self.iter().find(|it| it.uri == *uri)
    }

    pub fn at<'d>(&'d self, path: &Path) -> impl Iterator<Item = &'d Document> {
        self.iter().filter(move |it| it.path.as_os_str() == path.as_os_str())
    }

    pub fn is_open(&self, path: &Path) -> bool {
        self.at(path).next().is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Document> {
        self.0.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Document> {
        self.0.iter_mut()
    }

    /// A name in the folder for a text that has none. Its extension is what the editor knows of it.
    pub fn untitled_path(&self, item: &TextDocumentItem, folder: &Path) -> PathBuf {
        let extension = match &item.language_id {
            LanguageKind::ShellScript => ".sh",
            // Editors say `bash` of any shell script.
            LanguageKind::Custom(name) if name == "sh" || name == "bash" => ".sh",
            LanguageKind::Custom(name) if name == "zsh" => ".zsh",
            _ => "",
        };
        let mut paths = (1..).map(|number| folder.join(format!("Untitled-{number}{extension}")));
        paths.find(|it| !self.is_open(it) && !it.exists()).expect("the numbers do not end")
    }
}
