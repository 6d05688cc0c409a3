//! Reads the labelled cases of `corpus/lifecycle`, whose format `corpus/README.md` describes.

use std::fs;
use std::path::Path;

pub struct Case {
    pub name: String,
    pub is_hazard: bool,
    /// Whether the hazard is too slight for an alarm.
    pub is_note: bool,
    /// Paths and texts, `main.sh` first.
    pub files: Vec<(String, String)>,
    /// The paths and lines that can fairly be blamed.
    pub blamed: Vec<(String, usize)>,
}

pub fn cases(rule: &str) -> Vec<Case> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("corpus/lifecycle/{rule}.txt"));
    let corpus = fs::read_to_string(path).unwrap();
    let case = |block: &str| {
        let (header, body) = block.split_once('\n').unwrap();
        let (label, name) = header.split_once(' ').unwrap();
        assert!(matches!(label, "hazard" | "note" | "harmless" | "missed"), "{header}");
        let shebang = if body.starts_with("#!") { "" } else { "#!/usr/bin/env bash\n" };
        let (mut files, mut blamed) = (Vec::new(), Vec::new());
        for file in format!("main.sh\n{shebang}{body}").split("\n--- ") {
            let (path, script) = file.split_once('\n').unwrap();
            let path = format!("{name}/{path}");
            let marked = (1..).zip(script.lines()).filter(|(_, line)| line.ends_with(" #!"));
            blamed.extend(marked.map(|(line, _)| (path.clone(), line)));
            files.push((path, format!("{script}\n").replace(" #!\n", "\n")));
        }
        Case {
            name: name.to_owned(),
            is_hazard: matches!(label, "hazard" | "note"),
            is_note: label == "note",
            files,
            blamed,
        }
    };
    corpus.split("#### ").skip(1).map(case).collect()
}
