//! The value of `--stub`: a program, and what takes its place.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Stub {
    /// A name or a path.
    pub program: String,
    /// The user's own stand-in, in place of the idle one.
    pub file: Option<PathBuf>,
}

impl Stub {
    /// Takes `NAME` or `NAME=FILE`.
    pub fn parse(text: &str) -> Result<Stub, &'static str> {
        match text.split_once('=') {
            None => Ok(Stub { program: text.to_owned(), file: None }),
            Some((_, "")) => Err("expected a file after `=`, as in claude=./fake-claude.sh"),
            Some((name, file)) => Ok(Stub { program: name.to_owned(), file: Some(file.into()) }),
        }
    }
}
