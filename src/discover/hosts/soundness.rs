//! What must hold of the readers on any bytes. The property tests and the fuzzer both check it.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;

use crate::base::files::{Files, Overlay};
use crate::base::source::{Location, Span};
use crate::discover::Script;
use crate::discover::hosts::{HostKind, Hosts};

/// One of each kind.
const HOSTS: [&str; 6] = [
    "Makefile",
    "Dockerfile",
    ".github/workflows/ci.yml",
    "action.yml",
    "package.json",
    "SKILL.md",
];

/// Files that a host may include, or take settings from.
const COMPANIONS: [&str; 2] = ["rules.mk", ".npmrc"];

/// Reads the bytes as each kind of host. What follows a form feed is the text of its companions.
/// `files_of` makes files from a fixture.
pub fn assert_sound<F: Files + 'static>(bytes: &[u8], files_of: fn(&str) -> F) {
    let (own, other) = bytes.split_once_str("\x0C").unwrap_or((bytes, b""));
    let path = |name: &str| Path::new("/project").join(name);
    let texts = HOSTS.map(|it| (it, own)).into_iter().chain(COMPANIONS.map(|it| (it, other)));
    let fixture: String = texts.clone().map(|it| format!("--- {}\n", it.0)).collect();
    let files = Overlay {
        below: Arc::new(files_of(&fixture)),
        texts: texts.map(|(name, text)| (path(name), Ok(text.to_vec()))).collect(),
    };
    let hosts = Hosts::default();
    for path in HOSTS.into_iter().chain(["rules.mk"]).map(path) {
        let kind = HostKind::of(&path).expect("it is a host");
        for script in hosts.read(kind, &path, &path, &files).unwrap_or_default() {
            assert_maps_into_files(&script, &path);
        }
    }
}

fn assert_maps_into_files(script: &Script, path: &Path) {
    let (host, snippet) = script.host.as_ref().zip(script.snippet.as_ref()).expect("it has a host");
    assert_eq!(host.source.real_path, path);
    let in_host =
        host.statements.iter().map(|&span| Location { source: host.source.clone(), span });
    let remarks = snippet.machines.iter().map(|it| &it.remark).chain(&snippet.choice);
    in_host.chain(remarks.map(|it| it.location.clone())).for_each(|it| assert_inside(&it));

    let in_script = |span| Location { source: script.source.clone(), span };
    let length = script.source.text.len();
    // Each byte, and each run of them that is as long as a word.
    let spans = (0..length).flat_map(|at| [1, 8].map(|it| Span::new(at, length.min(at + it))));
    for place in spans.chain(snippet.holes.iter().copied()).map(in_script) {
        assert_inside(&place);
        assert_inside(&place.clone().in_file());
        place.exact_origin().inspect(assert_inside);
    }
}

fn assert_inside(Location { source, span }: &Location) {
    let is_inside = span.start <= span.end && span.end as usize <= source.text.len();
    assert!(is_inside, "{span:?} is not in the {} bytes of {:?}", source.text.len(), source.path);
}
