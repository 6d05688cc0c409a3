//! Who sources or runs whom, and under which shell.

mod alone;
mod drawing;
mod shells;
mod targets;

use serde_json::Value;

use crate::support::{Project, text};

const BASH: &str = "#!/bin/bash\n";
const ZSH: &str = "#!/bin/zsh\n";

fn chain(project: &Project, args: &[&str]) -> Value {
    project.shdrift(&[&["chain", "--format", "json"], args].concat()).expect_status(0).json()
}

fn items<'a>(chain: &'a Value, field: &str) -> &'a [Value] {
    chain[field].as_array().unwrap()
}

/// Where one file's links lead, with `?` for one that was not followed.
fn targets(chain: &Value, from: &str) -> Vec<String> {
    let links = items(chain, "links").iter().filter(|link| link["path"] == from);
    links.map(|link| link["target"].as_str().unwrap_or("?").to_owned()).collect()
}

/// The shells that run a file, as `bash,zsh`.
#[track_caller]
fn shells(chain: &Value, path: &str) -> String {
    let file = items(chain, "files").iter().find(|file| file["path"] == path);
    let file = file.unwrap_or_else(|| panic!("no {path} in {chain:#}"));
    items(file, "runs_under").iter().map(text).collect::<Vec<_>>().join(",")
}
