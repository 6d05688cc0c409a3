//! Which files a path leads to.

use super::{BASH, ZSH, chain, items, targets};
use crate::support::Project;

/// Each case is the text of `caller`, and the files that it must lead to.
#[track_caller]
fn assert_leads(files: &[&str], caller: &str, cases: &[(&str, &str)]) {
    let project = Project::empty();
    files
        .iter()
        .for_each(|path| project.write(path, if path.ends_with("sh") { ":\n" } else { ZSH }));
    let project = project.tracked();
    let mut wrong = Vec::new();
    for (code, expected) in cases {
        project.write(caller, format!("{code}\n"));
        let found = targets(&chain(&project, &[]), caller).join(" ");
        if found != *expected {
            wrong.push(format!("{code}\n  leads to `{found}`, not `{expected}`"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// `decoy/lib/a.sh` would fit as well if the script's folder were not understood.
#[test]
fn a_script_folder_variable() {
    let spellings = [
        r#"d="$(cd "$(dirname "$0")" && pwd)"; source "$d/../lib/a.sh""#,
        r#"d=$(CDPATH= cd -- "$(dirname -- "$0")/.." >/dev/null 2>&1 && pwd -P); . "$d/lib/a.sh""#,
        r#"d=$(cd "$(dirname "${BASH_SOURCE[0]}")"; pwd); . "${d}"/../lib/a.sh"#,
        r#"readonly d=`dirname $0`; . $d/../lib/a.sh"#,
        r#". "${BASH_SOURCE%/*}/../lib/a.sh""#,
        r#". "${BASH_SOURCE[0]%/*/*}/lib/a.sh""#,
        r#". "$(dirname "${BASH_SOURCE:-$0}")/../lib/a.sh""#,
        r#". "$(dirname "$(readlink -f "$0")")/../lib/a.sh""#,
        r#". "$(dirname "$(dirname "$(realpath "$0")")")/lib/a.sh""#,
        r#"source ${0:A:h}/../lib/a.sh"#,
        r#"source $0:A:h:h/lib/a.sh"#,
        r#"source "${${(%):-%x}:a:h:h}/lib/a.sh""#,
        r#"source "$(git rev-parse --show-toplevel)/lib/a.sh""#,
        r#"cd "$(dirname "$0")/.." && . ./lib/a.sh"#,
        r#"here() { dirname "$0"; }; . "$(here)/../lib/a.sh""#,
        r#"d=${0%/*}; f=$d/../lib/a.sh; [ -r "$f" ] && builtin source -- "$f" arg 2>/dev/null"#,
        r#"d=${0%/*}; \. "$d/../lib/a.sh""#,
    ];
    let cases: Vec<_> = spellings.iter().map(|code| (*code, "lib/a.sh")).collect();
    assert_leads(&["lib/a.sh", "bin/lib/a.sh", "decoy/lib/a.sh"], "bin/main.sh", &cases);
}

#[test]
fn a_variable_from_outside_before_a_literal() {
    let files = ["lib/a.sh", "x/twin.sh", "y/twin.sh", "themes/dark.zsh", "themes/light.zsh"];
    assert_leads(
        &files,
        "main.sh",
        &[
            (r#". "$ROOT/lib/a.sh""#, "lib/a.sh"),
            (r#". "${LIB}/a.sh""#, "lib/a.sh"),
            (r#". "${ROOT:-/opt/tool}/lib/a.sh""#, "lib/a.sh"),
            (r#". "${ROOT:?}/x/twin.sh""#, "x/twin.sh"),
            (r#". "$ROOT/themes/$name.zsh""#, "themes/dark.zsh themes/light.zsh"),
            (r#". "$ROOT/twin.sh""#, "?"),
            (r#". "$ROOT/other/a.sh""#, "?"),
            (r#". "$ROOT/$name.sh""#, "?"),
            (r#". "$1""#, "?"),
            (r#"d=$other; [ -d "$d/share" ] && d=$d/share; . "$d/a.sh""#, "?"),
            (r#"zsh -fc '. "$1/twin.sh"' name ./x"#, "x/twin.sh"),
            (r#"export D=./y; sh -c '. "$D/twin.sh"'"#, "y/twin.sh"),
            (". /etc/os-release", "?"),
            ("source <(tool completion)", "?"),
        ],
    );
}

#[test]
fn a_variable_set_in_another_file() {
    let project = Project::with(&[
        ("main.sh", "#!/bin/bash\n. \"${0%/*}/paths.sh\"\n. \"$LIB/twin.sh\"\n"),
        ("paths.sh", "LIB=\"${BASH_SOURCE%/*}/y\"\nNEXT=\"${BASH_SOURCE%/*}/x/last.sh\"\n"),
        ("x/twin.sh", ""),
        ("y/twin.sh", ". \"$NEXT\"\n"),
        ("x/last.sh", ""),
    ]);
    let chain = chain(&project, &[]);
    assert_eq!(targets(&chain, "main.sh"), ["paths.sh", "y/twin.sh"]);
    assert_eq!(targets(&chain, "y/twin.sh"), ["x/last.sh"]);
}

#[test]
fn dynamic_segments_and_loops() {
    let files = ["d/a.sh", "d/b.sh", "d/c.zsh", "d/deep/e.zsh", "p/x/init.sh", "p/y/init.sh"];
    assert_leads(
        &files,
        "main.sh",
        &[
            (r#". "${0%/*}/d/$name.sh""#, "d/a.sh d/b.sh"),
            (r#". "${0%/*}/p/$name/init.sh""#, "p/x/init.sh p/y/init.sh"),
            (r#"for f in "${0%/*}"/d/*.sh; do . "$f"; done"#, "d/a.sh d/b.sh"),
            (r#"for f in "$ROOT"/d/[a-c].sh; do . "$f"; done"#, "d/a.sh d/b.sh"),
            (r#"for f in d/{a,c}.*sh; do . "$f"; done"#, "d/a.sh d/c.zsh"),
            (r#"for f (${0:h}/d/*.zsh(N)) source $f"#, "d/c.zsh"),
            (r#"for f in ${0:h}/d/**/*.zsh; source $f"#, "d/c.zsh d/deep/e.zsh"),
            (r#"for n in a b; do . "d/$n.sh"; done"#, "d/a.sh d/b.sh"),
            (r#"all=(d/a.sh d/c.zsh); for f in "${all[@]}"; do . "$f"; done"#, "d/a.sh d/c.zsh"),
            (r#"use() { . "${0%/*}/d/$1.sh"; }; use b"#, "d/b.sh"),
            (r#"for f in $(ls d/*.sh); do . "$f"; done"#, "d/a.sh d/b.sh"),
            (
                r#"for f in $(find "${0%/*}/d" -name '*.zsh'); do . "$f"; done"#,
                "d/c.zsh d/deep/e.zsh",
            ),
            (r#"find d -name 'a.*' | sort | while read -r f; do . "$f"; done"#, "d/a.sh"),
            (
                r#"while read f; do . "$f"; done < <(find p -name init.sh)"#,
                "p/x/init.sh p/y/init.sh",
            ),
        ],
    );
}

#[test]
fn dotfiles_as_they_are_installed() {
    let files =
        ["zsh/git.zsh", "shell/aliases", "dot_exports", "env.symlink", "config/zsh/keys.zsh"];
    assert_leads(
        &files,
        ".zshrc",
        &[
            ("source ~/.zsh/git.zsh", "zsh/git.zsh"),
            (r#"source "$HOME/.dotfiles/zsh/git.zsh""#, "zsh/git.zsh"),
            ("source ~/code/setup/zsh/git.zsh", "zsh/git.zsh"),
            ("for f in ~/.zsh/*.zsh; do source $f; done", "zsh/git.zsh"),
            ("[ -f ~/.aliases ] && . ~/.aliases", "shell/aliases"),
            ("for f in ~/.{aliases,exports}; do . $f; done", "dot_exports shell/aliases"),
            (". ${HOME}/.env", "env.symlink"),
            (r#". "${XDG_CONFIG_HOME:-$HOME/.config}/zsh/keys.zsh""#, "config/zsh/keys.zsh"),
            (". ~/.cargo/env", "?"),
            (". ~/.zshrc.local", "?"),
        ],
    );
}

#[test]
fn every_way_to_run_a_file() {
    let spellings = [
        "./tool",
        r#""${0%/*}/tool" --flag &"#,
        "bash tool",
        "/bin/bash -eu -o pipefail ./tool",
        "exec ./tool",
        "exec -a name zsh -f tool",
        "nohup ./tool >/dev/null 2>&1 &",
        "env -i A=1 ./tool",
        "A=1 /usr/bin/env sh tool",
        "sudo -u root timeout 5 nice -n 3 ./tool",
        r#"out=$("$ROOT/tool")"#,
        "sh -c './tool now'",
        "trap ./tool EXIT",
        "tmux new-session -d ./tool",
        "bash < tool",
        "cat tool | bash",
    ];
    let mut cases: Vec<_> = spellings.iter().map(|code| (*code, "tool")).collect();
    cases.extend(["tool", "bash -n tool", "command -v ./tool", "cp ./tool x"].map(|it| (it, "")));
    cases.push(("#!/bin/zsh\nf() { \"$0\" again; }", ""));
    assert_leads(&["tool"], "main.sh", &cases);
}

#[test]
fn files_in_other_languages() {
    let project = Project::with(&[
        (
            "main.sh",
            "#!/bin/sh\nbb \"${0%/*}/a.bb\"\npython3 -u b.py\n./c\nuv run b.py\npython3 -m d\n",
        ),
        ("a.bb", ""),
        ("b.py", ""),
        ("c", "#!/usr/bin/env node\n"),
        ("d", ""),
    ]);
    let chain = chain(&project, &[]);
    assert_eq!(targets(&chain, "main.sh"), ["a.bb", "b.py", "c", "b.py"]);
    let languages: Vec<_> = items(&chain, "files").iter().map(|it| &it["language"]).collect();
    assert_eq!(languages, ["Babashka", "Python", "JavaScript", "shell"]);
}

#[test]
fn directives_and_configuration() {
    assert_leads(
        &["x/twin.sh", "y/twin.sh"],
        "main.sh",
        &[
            ("# shdrift source=y/twin.sh\n. \"$1\"", "y/twin.sh"),
            ("# shellcheck source=./x/twin.sh\n[ -f \"$1\" ] && . \"$1\"", "x/twin.sh"),
            ("# shellcheck source=/dev/null\n. x/twin.sh", "?"),
            ("# shellcheck source=gone.sh\n. \"$1\"", "?"),
            ("# shellcheck source=gone.sh\n. x/twin.sh", "x/twin.sh"),
            ("# shellcheck source-path=SCRIPTDIR/y\n. twin.sh", "y/twin.sh"),
            ("# shellcheck source-path=y\n. \"$dir/twin.sh\"", "y/twin.sh"),
        ],
    );
    let project = Project::with(&[
        ("shdrift.toml", "[sources]\n\"$LIB\" = \"y\"\n"),
        ("main.sh", ". \"${LIB}/twin.sh\"\n"),
        ("x/twin.sh", ""),
        ("y/twin.sh", ""),
    ]);
    assert_eq!(targets(&chain(&project, &[]), "main.sh"), ["y/twin.sh"]);
}

#[test]
fn odd_characters_in_paths() {
    let project = Project::empty();
    let code =
        ". \"${0%/*}/my lib/a b.sh\"\n. my\\ lib/c.sh\n. \"$(dirname \"$0\")/my lib/$x.sh\"\n";
    project.write("a [1] {x}*/main.sh", format!("{BASH}{code}"));
    project.write("a [1] {x}*/my lib/a b.sh", "");
    project.write("a [1] {x}*/my lib/c.sh", "");
    let found = targets(&chain(&project, &[]), "a [1] {x}*/main.sh");
    let expected = ["a b", "c", "a b", "c"].map(|name| format!("a [1] {{x}}*/my lib/{name}.sh"));
    assert_eq!(found, expected);
}

#[test]
fn what_cannot_be_followed_is_a_note() {
    let code = "#!/bin/bash\n. \"$1\"\n# shellcheck source=/dev/null\n. \"$2\"\n";
    let project = Project::with(&[("main.sh", code)]);
    assert_eq!(project.check(&[]).expect_status(0).findings(), ["main.sh:2 unresolved-source"]);
}
