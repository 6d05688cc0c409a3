//! Path resolution and shells, on in-memory projects.

use super::fixture::{file, project, project_of, settings_with};
use crate::semantic::{Destination, Edge};

/// Where the commands of `bin/run` lead, among these empty files. `?` is an unresolved `source`.
fn targets(script: &str, files: &str) -> String {
    let files: String = files.split(' ').map(|path| format!("--- {path}\n")).collect();
    let project = project(&format!("--- bin/run\n#!/bin/bash\n{script}\n{files}"));
    let name = |edge: &Edge| match &edge.target {
        Destination::Unit(id) => project.unit(*id).source.path.display().to_string(),
        Destination::File(path) => path.display().to_string(),
        Destination::Unresolved(_) => "?".to_owned(),
    };
    project.edges_from(file(&project, "bin/run")).map(name).collect::<Vec<_>>().join(" ")
}

fn shells_of(path: &str, fixture: &str, arguments: &str) -> String {
    let project = project_of(&settings_with(fixture, arguments));
    let dialects = file(&project, path).runs_under.dialects();
    dialects.map(|it| it.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_path_starts_where_the_script_says() {
    for (script, expected) in [
        (". ./a.sh", "bin/a.sh"),
        (". lib/a.sh", "lib/a.sh"),
        (r#". "$(dirname "$0")/../a.sh""#, "a.sh"),
        (r#". "$(git rev-parse --show-toplevel)/a.sh""#, "a.sh"),
        (r#". "$UNKNOWN/lib/a.sh""#, "lib/a.sh"),
        ("# shdrift source=lib/a.sh\n. \"$1\"", "lib/a.sh"),
        (". ./b.sh", "?"),
    ] {
        assert_eq!(targets(script, ".git a.sh bin/a.sh lib/a.sh"), expected, "{script}");
    }
}

#[test]
fn a_tail_that_fits_two_places_equally_is_unresolved() {
    assert_eq!(targets(". $X/lib/a.sh", "one/lib/a.sh two/lib/a.sh"), "?");
    assert_eq!(targets(". $X/lib/a.sh", "bin/lib/a.sh two/lib/a.sh"), "bin/lib/a.sh");
}

#[test]
fn a_dotfile_is_found_by_its_installed_name_and_a_system_file_is_not() {
    assert_eq!(targets(". ~/.zsh/a.zsh", "dot_zsh/a.zsh"), "dot_zsh/a.zsh");
    assert_eq!(targets(". /etc/a.sh", "/etc/a.sh"), "?");
}

#[test]
fn a_glob_skips_hidden_files_and_only_two_stars_descend() {
    let each = |glob| {
        let script = format!("for f in {glob}; do . $f; done");
        targets(&script, "lib/a.sh lib/.b.sh lib/c.txt lib/d/e.sh lib/d/f/g.sh")
    };
    assert_eq!(each("lib/*.sh"), "lib/a.sh");
    assert_eq!(each("lib/*/*.sh"), "lib/d/e.sh");
    assert_eq!(each("lib/**/*.sh"), "lib/a.sh lib/d/e.sh lib/d/f/g.sh");
}

#[test]
fn the_way_a_file_is_called_decides_its_shell() {
    for (call, expected) in
        [(". ./a.sh", "bash"), ("./a.sh", "zsh"), ("sh a.sh", "sh"), (":", "zsh")]
    {
        let fixture = format!("#!/bin/bash\n{call}\n--- a.sh\n#!/bin/zsh\n");
        assert_eq!(shells_of("a.sh", &fixture, ""), expected, "{call}");
    }
}

#[test]
fn a_shell_without_source_does_not_get_through_it() {
    for (call, expected) in [(". ./a.sh", "sh"), ("source ./a.sh", "zsh")] {
        let fixture = format!("#!/bin/sh\n{call}\n--- a.sh\n#!/bin/zsh\n");
        assert_eq!(shells_of("a.sh", &fixture, ""), expected, "{call}");
    }
}

#[test]
fn a_caller_counts_even_when_only_the_library_is_named() {
    let fixture = r#"
        #!/bin/bash
        . ./lib.zsh
        if [ -n "$ZSH_VERSION" ]; then . ./guarded.zsh; fi
        --- lib.zsh
        --- guarded.zsh
    "#;
    assert_eq!(shells_of("lib.zsh", fixture, "lib.zsh"), "bash");
    assert_eq!(shells_of("guarded.zsh", fixture, ""), "zsh");
    assert_eq!(shells_of("lib.zsh", fixture, "--shell sh"), "sh");
}

#[test]
fn files_that_only_source_each_other_start_from_a_shebang() {
    assert_eq!(
        shells_of("b.sh", "--- a.sh\n#!/bin/zsh\n. ./b.sh\n--- b.sh\n. ./a.sh\n", ""),
        "zsh"
    );
}
