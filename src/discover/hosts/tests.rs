//! What the readers hand to a shell, and where each piece of it lies.

use std::fs;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use proptest::prelude::*;

use super::soundness::assert_sound;
use crate::base::files::Memory;
use crate::base::source::{Location, Span};
use crate::chain::fixture::settings;
use crate::discover::{Script, find};

#[track_caller]
fn scripts(path: &str, text: &str) -> Vec<Script> {
    let found = find(&settings(&format!("--- {path}\n{text}")));
    assert_eq!(found.not_covered, [], "{text}");
    found.scripts
}

fn text_of(script: &Script) -> String {
    String::from_utf8_lossy(&script.source.text).trim().to_owned()
}

/// Each as `shell: text`.
#[track_caller]
fn read(path: &str, text: &str) -> Vec<String> {
    let line = |it: &Script| format!("{}: {}", it.shebang.as_ref().unwrap().dialect, text_of(it));
    scripts(path, text).iter().map(line).collect()
}

const WORKFLOW: &str = ".github/workflows/ci.yml";

fn job(keys: &str) -> String {
    format!("jobs:\n  a:\n{}", keys.lines().map(|it| format!("    {it}\n")).join(""))
}

fn step(keys: &str) -> String {
    job(&format!("runs-on: ubuntu-24.04\nsteps:\n- {}", keys.replace('\n', "\n  ")))
}

/// Makefiles whose first goal runs every recipe, in the order in which they are written.
const MAKEFILES: [&str; 15] = [
    "a:\n\t@-+ one $$HOME '$$$$' # for the shell\n\n# for make\n\ttwo \\\n\t\tthree \\\nfour",
    "a: ; one # for the shell\n\ttwo\n",
    "H = h\nA = $(B)\nB = early\nC := $(B)\nB = late\nC += $(B)\nB ?= no\na:\n\trun $(A) ${C} $HOME\n",
    "A = x \\\n    y # a comment \\\n  that goes on\nB = \\#1\na:\n\trun $(A)$(B)\n",
    "S = a.c b.c\na:\n\trun $(S:.c=.o) $(S:%.c=x/%) $(patsubst %.c,%,$(S)) $(filter-out a%,$(S))\n",
    "S = x/a y\na:\n\trun $(dir $(S)) $(notdir $(S)) $(addprefix -I,$(S)) $(subst /,-,$(lastword $(S)))\n",
    "Q = @\nE =\nF = <$(1)|$2>\na:\n\t$(Q)run $(call F,a,b) $(if $(E),no,yes)$(foreach x,$(E),no)\n",
    "define both\n@one $$x\n-two\nendef\na:\n\t$(both)\n\tthree $(strip $(both))\n",
    "A = 1\na:\nifeq ($(A),2)\n\tno\nelse ifneq \"$(A)\" ''\n\tyes\n  ifdef A\n\talso\n  endif\nelse\n\tno\nendif\n",
    "override A = kept\nA = lost\nexport B := b\na: B += own\na:\n\trun $(A) $(B)\n",
    "define rule\n$(1):\n\trun $(1) $$$$x\nendef\n$(eval $(call rule,a))\n",
    "A = 1\nifdef A\n  $(info hello)\n\tB = 2\n\tifdef B\n\t\tC = 3\n\tendif\nendif\na:\n\trun $(B)$(C)\n",
    "ifeq ($(GUARD),)\nGUARD = 1\nifndef A\nA = default\nendif\nendif\na:\n\trun $(A)\n",
    "RULE = a:\n$(RULE)\n\trun\n",
    "A := $(shell early $$x)\ninclude p*/*.mk\na:\n\trun $(B)\n--- parts/b.mk\nB = included\n",
];

/// The same, with what macOS's make 3.81 lacks.
const NEWER_MAKEFILES: [&str; 6] = [
    ".ONESHELL:\na:\n\t@one\n\t  -two\n",
    ".RECIPEPREFIX = >\na:\n>one \\\n>two\n",
    "A != early\nB ::= $(shell also \"#\")\na:\n\trun\n",
    "A = old\nundefine A\nA ?= new\ndefine B :=\n$(A)\nendef # done\na:\n\trun $(B)\n",
    "\u{feff}A = x\r\na:\r\n\trun $(A) \\\r\n\ty\r\n",
    "a:\n\trun $(subst a,b,a \\\n\t  a)\n",
];

fn make(folder: &Path, arguments: &[&str]) -> String {
    let mut make = Command::new("make");
    make.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    let output = make.args(arguments).current_dir(folder).output().expect("make is installed");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// What the real make hands to its shell, which only writes that down.
fn commands_of_make(makefile: &str, settings: &[&str]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let recorder = "record\nshift $(($# - 1)); printf '%s\\0' \"$1\" >>log\n";
    for file in format!("Makefile\n{makefile}").split("--- ").chain([recorder]) {
        let (name, text) = file.split_once('\n').unwrap();
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    make(folder.path(), settings);
    let log = fs::read_to_string(folder.path().join("log")).unwrap();
    log.split_terminator('\0').map(|it| it.trim().to_owned()).collect()
}

#[test]
fn the_real_make_hands_its_shell_the_same_text() {
    let is_old = make(".".as_ref(), &["--version"]).starts_with("GNU Make 3.");
    let for_all = MAKEFILES.map(|it| (it, &["SHELL=/bin/sh record"][..]));
    // Under `.ONESHELL`, make takes all of `SHELL` for the name of the program.
    let newer = NEWER_MAKEFILES.map(|it| (it, &["SHELL=/bin/sh", ".SHELLFLAGS=record"][..]));
    for (makefile, settings) in for_all.into_iter().chain(newer.into_iter().filter(|_| !is_old)) {
        let ours = scripts("Makefile", makefile).iter().map(text_of).collect_vec();
        assert_eq!(ours, commands_of_make(makefile, settings), "{makefile}");
    }
}

#[test]
fn what_only_a_run_of_make_could_tell_is_a_variable() {
    for (recipe, script) in [
        ("run $(A) '$(B)' $@", "run ${A} ''\"${B}\"'' ${VALUE}"),
        ("run \"$${$(A)}\" $${$(A)_DIR:-x} $$$(A) $$$$$(A)", "run \"${A}\" ${A_DIR:-x} $A $$${A}"),
        (
            "for $(A) in x; do $(A)_DIR=1 run $(A)=2; done",
            "for A in x; do A_DIR=1 run ${A}=2; done",
        ),
        ("$(Q)./run", "./run"),
        ("$(QUIET_PREFIX) if a; then b; fi", "if a; then b; fi"),
        ("$(CROSS_PREFIX)gcc", "${CROSS_PREFIX}gcc"),
        ("echo -e 'a;b'", "env echo -e 'a;b'"),
        ("echo -e \"a\"", "echo -e \"a\""),
    ] {
        assert_eq!(read("Makefile", &format!("a:\n\t{recipe}\n")), [format!("sh: {script}")]);
    }
}

#[test]
fn a_makefile_that_another_includes_has_its_shell() {
    let files = "SHELL = bash\ninclude parts/*/Makefile\n--- parts/a/Makefile\na:\n\tone\n\
        --- own/Makefile\na:\n\ttwo\n";
    assert_eq!(read("Makefile", files), ["sh: two", "bash: one"]);
}

#[test]
fn a_shell_that_may_be_another_is_a_doubt() {
    for (path, start, has_doubt) in [
        ("Makefile", "include $(ELSEWHERE)/rules.mk", true),
        ("Makefile", "SHELL := $(shell find-shell)", true),
        ("Makefile", "ifdef PLAIN\nSHELL = /bin/sh\nendif", true),
        ("rules.mk", "", true),
        ("Makefile", "-include local.mk", false),
        ("Makefile", "$(eval SHELLCHECK := $(SHELL) check)", false),
    ] {
        let all = scripts(path, &format!("{start}\na:\n\trun\n"));
        let doubt = &all.last().unwrap().snippet.as_ref().unwrap().doubt;
        assert_eq!(doubt.is_some(), has_doubt, "{start}");
    }
}

#[test]
fn the_forms_of_run() {
    for (instructions, expected) in [
        (
            "RUN a \\ \n  # gone\n\n  b\nrun c \\\\\nRUN d",
            &["sh: a   b", "sh: c \\\\", "sh: d"][..],
        ),
        ("RUN --network=none [\"a\", \"$b\"]", &["sh: env a '$b'"]),
        ("RUN ['a']", &["sh: ['a']"]),
        ("RUN <<A\none\nA\nRUN << 'B'\n#!/bin/bash\nB", &["sh: one", "bash: #!/bin/bash"]),
        ("RUN <<A\n#!/usr/bin/python3\nA\nCOPY <<B b\nRUN no\nB", &[]),
        (
            "RUN cat <<-A >a\n\tone\n\tA\nRUN a $((1 << b))",
            &["sh: cat <<-A >a\none\nA", "sh: a $((1 << b))"],
        ),
        ("SHELL [\"bash\", \"-c\"]\nFROM base\nRUN a\nFROM debian\nRUN b", &["bash: a", "sh: b"]),
        ("SHELL [\"bash\", \"-c\"]\nFROM ba${REST}\nRUN a", &["bash: a"]),
        ("SHELL [\"pwsh\", \"-c\"]\nRUN a", &[]),
        ("RUN ln -sf bash /bin/sh\nRUN a", &["sh: ln -sf bash /bin/sh", "bash: a"]),
        ("CMD old\nCMD new\nHEALTHCHECK --retries=1 CMD well", &["sh: new", "sh: well"]),
    ] {
        let dockerfile = format!("FROM debian:12 AS base\n{instructions}");
        assert_eq!(read("Dockerfile", &dockerfile), expected, "{instructions}");
    }
}

#[test]
fn windows_images_have_no_sh() {
    for (path, start) in [
        ("Dockerfile", "FROM mcr.microsoft.com/windows/servercore"),
        ("Dockerfile", "# escape=`\nFROM own"),
        ("Dockerfile-windows", "FROM own"),
    ] {
        assert_eq!(read(path, &format!("{start}\nRUN & a.ps1\n")), [""; 0], "{start}");
    }
    assert_eq!(read("Dockerfile", "# escape=`\nFROM debian\nRUN a `\n b\\\n"), ["sh: a  b\\"]);
}

#[test]
fn the_shell_of_a_step() {
    for (keys, expected) in [
        ("runs-on: macos-15", &["bash: a"][..]),
        ("runs-on: windows-2022", &[]),
        ("runs-on: ${{ inputs.runner || 'ubuntu-24.04' }}", &["bash: a"]),
        ("runs-on: ubuntu-24.04\ncontainer: debian:12", &["sh: a"]),
        ("runs-on: ubuntu-24.04\ncontainer: fedora", &["bash: a"]),
        ("runs-on: macos-15\ndefaults: { run: { shell: 'zsh {0}' } }", &["zsh: a"]),
        ("runs-on: macos-15\ndefaults: { run: { shell: python } }", &[]),
        ("runs-on: macos-15\nif: false", &[]),
        (
            "runs-on: linux\ncontainer: ${{ matrix.c }}\nstrategy: { matrix: { c: ['', alpine] } }",
            &["bash: a", "sh: a"],
        ),
    ] {
        assert_eq!(
            read(WORKFLOW, &job(&format!("{keys}\nsteps: [{{ run: a }}]"))),
            expected,
            "{keys}"
        );
    }
}

#[test]
fn the_runner_fills_in_expressions() {
    for (code, script) in [
        ("a ${{ format('{{0}}', x) }} b", "a ${format____0_____x} b"),
        ("a $${{ matrix.name }}", "a $matrix_name"),
        ("${{ github.workspace }}/a.sh", "/project/a.sh"),
    ] {
        assert_eq!(read(WORKFLOW, &step(&format!("run: {code}"))), [format!("bash: {script}")]);
    }
}

#[test]
fn a_package_managers_own_shell_is_a_doubt() {
    for (settings, shell, has_doubt) in [
        ("--- .npmrc\nscript-shell-not=bash\n", "sh", false),
        ("--- .yarnrc\nscript-shell \"/bin/zsh\"\n", "zsh", false),
        ("--- bun.lock\n", "bash", false),
        ("--- .yarnrc.yml\n", "bash", true),
        ("--- pnpm-workspace.yaml\nshellEmulator: true # for Windows\n", "bash", true),
    ] {
        let all =
            scripts("package.json", &format!("{{\"scripts\": {{\"a\": \"b\"}}}}\n{settings}"));
        let snippet = all[0].snippet.as_ref().unwrap();
        assert_eq!((snippet.shell.dialect.name(), snippet.doubt.is_some()), (shell, has_doubt));
    }
}

/// Hosts that spell the word `HERE` once, behind all that can shift it.
fn marked_hosts() -> Vec<(&'static str, String)> {
    let others = [
        ("Makefile", "A = é\na:\n\t@é $$x $(A) $(B) \\\n\t  '$$y' HERE\n"),
        ("Makefile", "define A\né $$x \\\n  HERE\nendef\na:\n\t$(A)\n"),
        ("Makefile", "include b.mk\na:\n\t$(A)\n--- b.mk\nA = é; HERE\n"),
        ("Makefile", "define A\na:\n\t$(1) HERE\nendef\n$(eval $(call A,é))\n"),
        ("Dockerfile", "FROM debian\nRUN --network=none é \\\n  # é\n  é HERE\n"),
        ("Dockerfile", "FROM debian\nRUN [\"é\", \"\\\"\\u00e9' HERE\"]\n"),
        ("Dockerfile", "FROM debian\nRUN <<-A\n\té\n\t\tHERE\n\tA\n"),
        ("package.json", r#"{"é": 1, "scripts": {"a": "\"\\\u00e9\ud83d\ude00\n\/🙂 HERE"}}"#),
    ];
    let steps = [
        "name: 🙂é\nrun: é ${{ é }}\n  é HERE",
        "run: | # H\n  é\n\n     é HERE\n",
        "run: |2-\n     é\n  HERE",
        "run: >\n  é\n  é\n\n    HERE\n",
        "run: &H !!str 'é ''é''\n\n  HERE'",
        "run: \"\\\"\\x48\\u00e9\\U0001F600 \\\n  \\ é\n  HERE\"",
        // GitHub takes these, though they are indented too little.
        "env: { A: [\né,\n] }\nrun: 'é\né\nHERE'",
    ];
    let others = others.map(|(path, text)| (path, text.to_owned()));
    others.into_iter().chain(steps.map(|it| (WORKFLOW, step(it)))).collect()
}

#[test]
fn a_word_maps_back_to_where_it_is_spelt() {
    for (path, text) in marked_hosts() {
        let script = scripts(path, &text).remove(0);
        let start = String::from_utf8_lossy(&script.source.text).find("HERE").expect(&text);
        let word = Location { source: script.source, span: Span::new(start, start + 4) };
        assert_eq!(word.exact_origin().expect(&text).text(), "HERE", "{text}");
    }
}

#[test]
fn a_path_from_a_variable_is_placed_where_it_is_used() {
    let script = scripts("Makefile", "BIN = /usr/bin\na:\n\trm $(BIN)/{a,b}\n").remove(0);
    let span = Span::new("rm ".len(), script.source.text.len());
    assert_eq!(Location { source: script.source, span }.in_file().text(), "$(BIN)/{a,b}");
}

/// The fuzzer's seeds, with pieces cut out and pieces of syntax put in.
fn damaged_hosts() -> impl Strategy<Value = Vec<u8>> {
    let seeds = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/seeds/hosts")).unwrap();
    let seeds = seeds.map(|it| fs::read(it.unwrap().path()).unwrap()).sorted().collect_vec();
    let edit =
        (any::<prop::sample::Index>(), 0..12usize, r##"[$(){}\[\]\\'"#:=<&*|\n\t\r é-]{0,3}"##);
    (prop::sample::select(seeds), prop::collection::vec(edit, 0..4)).prop_map(
        |(mut text, edits)| {
            for (place, length, new) in edits {
                let start = place.index(text.len());
                text.splice(start..text.len().min(start + length), new.into_bytes());
            }
            text
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(15),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_hosts_map_into_their_files(text in damaged_hosts()) {
        assert_sound(&text, Memory::new);
    }
}
