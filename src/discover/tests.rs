//! Discovery on in-memory projects.

use std::sync::Arc;

use super::{find, neighbours, real_path_of_stdin};
use crate::base::files::Overlay;
use crate::base::settings::Settings;
use crate::chain::fixture::{settings, settings_with};

/// The scripts, then what is not covered, then the problems.
fn found(settings: &Settings) -> Vec<String> {
    let found = find(settings);
    let scripts = found.scripts.iter().map(|it| it.source.path.display().to_string());
    let gaps = found.not_covered.iter().map(|it| format!("{}: {}", it.path.display(), it.reason));
    scripts.chain(gaps).chain(found.problems.clone()).collect()
}

fn lay_over(settings: &mut Settings, real_path: &str, text: Result<&str, &str>) {
    let texts = [(real_path.into(), text.map(Into::into).map_err(Into::into))];
    let below = settings.files.clone();
    settings.files = Arc::new(Overlay { below, texts: texts.into_iter().collect() });
}

#[test]
fn a_name_or_a_shebang_marks_a_script_in_git_and_outside() {
    let fixture = "--- a.sh\n--- bin/b\n#!/bin/bash\n--- c\n:\n--- d.py\n--- e.fish\n";
    for fixture in [fixture.to_owned(), format!("{fixture}--- .git\n")] {
        assert_eq!(found(&settings(&fixture)), ["a.sh", "bin/b", "e.fish: written for fish"]);
    }
    assert_eq!(found(&settings_with(fixture, "c d.py")), ["c", "d.py: a .py file"]);
    assert_eq!(found(&settings_with(fixture, "--only-shell-files a.sh c d.py")), ["a.sh"]);
    assert_eq!(found(&settings_with(fixture, "gone.sh")), ["gone.sh: entity not found"]);
}

#[test]
fn a_named_babashka_file_is_no_script_even_without_a_shebang() {
    let fixture = "--- tasks.bb\n(println 1)\n";
    assert_eq!(found(&settings_with(fixture, "tasks.bb")), ["tasks.bb: a .bb file"]);
}

#[test]
fn an_excluded_folder_is_skipped_unless_it_is_named() {
    let fixture = ":\n--- shdrift.toml\nexclude = ['vendor']\n--- vendor/a.sh\n--- .hg/b.sh\n";
    assert_eq!(found(&settings(fixture)), ["main.sh"]);
    assert_eq!(found(&settings_with(fixture, "vendor")), ["vendor/a.sh"]);
}

#[test]
fn a_file_is_found_once_and_by_the_name_that_was_given() {
    let fixture = "--- a.sh -> lib/z.sh\n--- b.sh -> gone\n--- c -> lib\n--- lib/z.sh\n";
    assert_eq!(found(&settings(fixture)), ["lib/z.sh", "b.sh: a broken symlink: entity not found"]);
    assert_eq!(found(&settings_with(fixture, "lib a.sh")), ["a.sh"]);
}

#[test]
fn neighbours_come_from_the_nearest_work_tree_or_else_the_working_folder() {
    let fixture = ":\n--- app/.git\n--- app/a.sh\n--- app/lib/b.sh\n";
    let around = |arguments| {
        let settings = settings_with(fixture, arguments);
        let found = find(&settings);
        let paths = neighbours(&found, &*settings.files).paths;
        let paths = paths.iter().map(|it| settings.files.relative(it).display().to_string());
        (found.scripts[0].source.work_tree.clone(), paths.collect::<Vec<_>>().join(" "))
    };
    assert_eq!(around("app/lib"), (Some("/project/app".into()), "app/a.sh".into()));
    assert_eq!(around("main.sh"), (None, "app/a.sh app/lib/b.sh".into()));
}

#[test]
fn the_topmost_overlay_gives_a_files_text() {
    let mut settings = settings("--- a.sh\nsaved\n--- b.sh\nsaved\n--- c.sh\nsaved\n");
    lay_over(&mut settings, "/project/a.sh", Ok("first"));
    lay_over(&mut settings, "/project/b.sh", Ok("first"));
    lay_over(&mut settings, "/project/b.sh", Ok("second"));
    lay_over(&mut settings, "/project/unlisted.sh", Ok("first"));
    let texts: Vec<_> = find(&settings).scripts.iter().map(|it| it.source.text.clone()).collect();
    assert_eq!(texts, ["first", "second", "saved\n"].map(str::as_bytes));
}

#[test]
fn standard_input_is_read_from_an_overlay() {
    let mut settings = settings_with("--- lib/a.sh\n", "- --stdin-filename lib/../new.sh");
    assert_eq!(real_path_of_stdin(&settings), Some("/project/new.sh".into()));
    lay_over(&mut settings, "/project/new.sh", Ok(":\n"));
    assert_eq!(found(&settings), ["new.sh"]);
    lay_over(&mut settings, "/project/new.sh", Err("Is a directory"));
    assert_eq!(found(&settings), ["new.sh: Is a directory"]);
}

/// The scripts, and each path that is not covered in brackets.
fn split(fixture: &str, arguments: &str) -> String {
    let brief = |line: String| match line.split_once(": ") {
        Some((path, _)) => format!("({path})"),
        None => line,
    };
    found(&settings_with(fixture, arguments)).into_iter().map(brief).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_vendored_folder_is_one_entry_unless_it_is_named() {
    let fixture = ":\n--- vendor/a/x.sh\n--- vendor/a/node_modules/y.sh\n--- vendor/b/z.fish\n\
        --- web/Third-Party/w.sh\n--- Pods/only.c\n--- pods/up.sh\n--- env/pyvenv.cfg\n--- env/a.sh\n";
    assert_eq!(split(fixture, ""), "main.sh pods/up.sh (env) (vendor) (web/Third-Party)");
    assert_eq!(split(fixture, "vendor/a"), "vendor/a/x.sh (vendor/a/node_modules)");
    assert_eq!(split(fixture, "vendor/a/x.sh"), "vendor/a/x.sh");
    assert_eq!(split(fixture, "--only-shell-files main.sh vendor/a/x.sh"), "main.sh (vendor)");
}

#[test]
fn deps_is_vendored_only_where_it_holds_another_project() {
    let fixture = "--- deps/install.sh\n--- deps/linux/apt.sh\n--- deps/linux/license-check.sh\n\
        --- deps/zlib/LICENSE.txt\n--- deps/zlib/tools/a.sh\n--- app/LICENSE\n--- app/b.sh\n";
    let own = "app/b.sh deps/install.sh deps/linux/apt.sh deps/linux/license-check.sh";
    assert_eq!(split(fixture, ""), format!("{own} (deps/zlib)"));
}

#[test]
fn a_project_that_lies_in_a_vendored_folder_is_its_own() {
    let fixture = "--- /vendor/app/.git\n--- /vendor/app/a.sh\n--- /vendor/app/vendor/b.sh\n";
    let files = "--only-shell-files /vendor/app/a.sh /vendor/app/vendor/b.sh";
    assert_eq!(split(fixture, files), "../vendor/app/a.sh (../vendor/app/vendor)");
}

#[test]
fn a_generated_script_is_checked_when_it_or_its_folder_is_named() {
    let generated = "#!/bin/sh\n# Generated by GNU Autoconf 2.71.\n";
    let fixture = format!(
        "--- a.sh\n{generated}--- aux/b.sh\n{generated}--- sub/configure\n{generated}\
        --- own/configure\n#!/bin/sh\n"
    );
    assert_eq!(split(&fixture, "."), "own/configure (a.sh) (aux/b.sh) (sub/configure)");
    assert_eq!(split(&fixture, "a.sh aux sub"), "a.sh aux/b.sh (sub/configure)");
    assert_eq!(split(&fixture, "--only-shell-files a.sh aux/b.sh"), "(a.sh) (aux/b.sh)");
}

#[test]
fn gitattributes_mark_code_as_foreign_or_as_own() {
    let fixture = ":\n--- .gitattributes\n*.sh linguist-vendored\nlib/z/** linguist-vendored\n\
        out.sh linguist-generated=true\nvendor/ours/** -linguist-vendored\n\
        --- lib/z/deep/a.sh\n--- bin/out.sh\n--- vendor/ours/b.sh\n--- vendor/c.sh\n";
    assert_eq!(split(fixture, ""), "main.sh vendor/ours/b.sh (bin/out.sh) (lib/z) (vendor)");
    assert_eq!(split(fixture, "lib/z"), "lib/z/deep/a.sh");
}

#[test]
fn a_folder_without_scripts_says_why() {
    let fixture = ":\n--- shdrift.toml\nexclude = ['old/*']\n--- fn/greet\n:\n--- fn/README\n\
        --- old/a.sh\n--- fish/a.fish\n";
    let hints = |arguments| find(&settings_with(fixture, arguments)).hints.concat();
    assert_eq!(hints("."), "");
    for (folder, words) in [
        (
            "fn",
            "shebang, extension or name. To check files without an extension, such as fn/greet, n",
        ),
        ("old", "`exclude` in shdrift.toml"),
        ("fish", "are not covered"),
    ] {
        assert!(hints(folder).contains(words), "{}", hints(folder));
    }
}
