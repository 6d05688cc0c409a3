//! Each way to install gives a program that works with its sources gone.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::packaging::{CHECKOUT, Workshop, sources, tool};
use crate::support::{Outcome, Project, SHDRIFT, installed, setting};

/// The program reports on a copy of the bundled example what the one under test does.
#[track_caller]
fn assert_proves_the_example(program: &Path) {
    let example = Project::empty();
    let original = format!("{CHECKOUT}/corpus/swarm-shaped/.");
    Outcome::of(example.command("cp").args(["-R", &original, "."])).expect_status(0);
    let mut check = example.command(program.to_str().unwrap());
    let outcome = Outcome::of(check.args(["check", "--format", "json"])).expect_status(1);
    assert_eq!(outcome.findings(), example.check(&[]).findings());
    let report = outcome.json();
    let findings = report["findings"].as_array().unwrap();
    let proven = findings.iter().filter(|finding| finding["proof"]["verdict"] == "differs");
    assert!(proven.count() >= 2, "{report:#}");
}

fn only_file(folder: &Path) -> PathBuf {
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 1, "{files:?}");
    files[0].clone()
}

#[test]
fn from_the_crate_package() {
    let (sources, place) = (sources(), Project::empty());
    let name = concat!("shdrift-", env!("CARGO_PKG_VERSION"));
    let mut package = sources.command("cargo");
    package.args(["package", "--locked", "--no-verify", "--target-dir", "target"]);
    Outcome::of(&mut package).expect_status(0);
    let archive = sources.path(&format!("target/package/{name}.crate"));
    Outcome::of(place.command("tar").arg("-xzf").arg(archive)).expect_status(0);
    drop(sources);

    let install = ["install", "--locked", "--path", name, "--root", "."];
    Workshop::enter().run(place.command("cargo").args(install)).expect_status(0);
    fs::remove_dir_all(place.path(name)).unwrap();
    assert_proves_the_example(&place.path("bin/shdrift"));
}

#[test]
fn from_a_git_url() {
    let (sources, place) = (sources(), Project::empty());
    let url = format!("file://{}", sources.root().display());
    let mut install = place.command("cargo");
    install.args(["install", "--locked", "--git", &url, "--root", ".", "shdrift"]);
    Workshop::enter().run(&mut install).expect_status(0);
    remove_cargos_clones(sources.root());
    drop(sources);
    assert_proves_the_example(&place.path("bin/shdrift"));
}

/// cargo names its clones after the last part of the URL, which here is random.
fn remove_cargos_clones(repository: &Path) {
    let name = format!("{}-", repository.file_name().unwrap().display());
    let usual_home = || std::env::home_dir().unwrap().join(".cargo");
    let cargo_home = setting("CARGO_HOME").map_or_else(usual_home, PathBuf::from);
    for store in ["git/db", "git/checkouts"] {
        for clone in fs::read_dir(cargo_home.join(store)).unwrap().flatten() {
            if clone.file_name().to_string_lossy().starts_with(&name) {
                fs::remove_dir_all(clone.path()).unwrap();
            }
        }
    }
}

#[test]
fn from_the_wheel_and_from_the_archive_made_of_it() {
    let (sources, place) = (sources(), Project::empty());
    let mut build = sources.command(&tool("maturin"));
    build.args(["build", "--release", "--out"]).arg(place.path("dist"));
    Workshop::enter().run(&mut build).expect_status(0);
    drop(sources);
    let wheel = only_file(&place.path("dist"));

    Outcome::of(place.command("python3").args(["-m", "venv", "venv"])).expect_status(0);
    let mut pip = place.command(place.path("venv/bin/pip").to_str().unwrap());
    Outcome::of(pip.args(["install", "--no-index"]).arg(&wheel)).expect_status(0);
    assert_proves_the_example(&place.path("venv/bin/shdrift"));

    let mut archive = place.command(&format!("{CHECKOUT}/scripts/archive"));
    Outcome::of(archive.arg(&wheel).arg("all.tar.gz")).expect_status(0);
    Outcome::of(place.command("tar").args(["-xzf", "all.tar.gz"])).expect_status(0);
    assert_proves_the_example(&place.path("shdrift/shdrift"));
    assert!(place.read("shdrift/completions/_shdrift").starts_with("#compdef shdrift"));
}

#[test]
fn bash_completes_a_flag() {
    let script = r#"eval "$("$0" completions bash)"
        COMP_WORDS=(shdrift check --no-r) COMP_CWORD=2
        _shdrift shdrift --no-r check; echo "${COMPREPLY[@]}""#;
    let outcome = Outcome::of(Project::empty().command("bash").args(["-c", script, SHDRIFT]));
    assert_eq!(outcome.stdout, "--no-run\n");
}

#[test]
fn zsh_loads_the_completions() {
    let project = Project::empty();
    project.write("_shdrift", project.shdrift(&["completions", "zsh"]).expect_status(0).stdout);
    let script = "fpath+=$PWD; autoload compinit; compinit -u -D; autoload +X $_comps[shdrift] &&
        functions _shdrift";
    let outcome = Outcome::of(project.command("zsh").args(["-fc", script])).expect_status(0);
    assert!(outcome.stdout.contains("--no-run"), "{outcome:#?}");
}

#[test]
fn the_man_page_covers_the_commands_and_their_flags() {
    let page = Project::empty().shdrift(&["man"]).expect_status(0).stdout;
    for part in [".TH shdrift 1", "SHDRIFT CHECK", "SHDRIFT COMPARE", r"\-\-no\-run", "EXAMPLES"] {
        assert!(page.contains(part), "no `{part}` in:\n{page}");
    }
}

#[test]
fn only_what_is_missing_is_installed_and_that_is_said() {
    let apt = "#!/bin/sh\necho \"$*\" >>log\n[ \"$1\" = update ] || /bin/cp bin/id bin/bwrap\n";
    let machine = Project::with(&[("bin/apt-get", apt), ("bin/id", "#!/bin/sh\necho 0\n")]);
    for program in ["dirname", "env"] {
        symlink(format!("/usr/bin/{program}"), machine.path(&format!("bin/{program}"))).unwrap();
    }
    let provide = |programs: &[&str]| {
        let mut command = machine.command(&format!("{CHECKOUT}/scripts/provide"));
        Outcome::of(command.args(programs).env("PATH", machine.path("bin")))
    };
    let said = provide(&["env", "bwrap"]).expect_status(0).stderr;
    assert_eq!(said, "provide: installing bubblewrap with apt\n");
    assert!(machine.read("log").ends_with(" bubblewrap\n"));
    assert_eq!(provide(&["bwrap"]).expect_status(0).stderr, "");

    fs::remove_file(machine.path("bin/apt-get")).unwrap();
    provide(&["zsh"]).expect_complaint(&["zsh is missing"]);
}

/// A copy of `scripts/provide`, on a machine that has only basic tools and these scripts.
fn provide_with(scripts: &[(&str, &str)], programs: &[&str]) -> Project {
    let machine = Project::with(scripts);
    machine.write("scripts/provide", fs::read(format!("{CHECKOUT}/scripts/provide")).unwrap());
    for program in ["chmod", "dirname", "grep", "mkdir"] {
        symlink(installed(program), machine.path(&format!("bin/{program}"))).unwrap();
    }
    let mut command = machine.command("/bin/sh");
    command.arg("scripts/provide").args(programs).env("PATH", machine.path("bin"));
    Outcome::of(&mut command).expect_status(0);
    machine
}

#[test]
fn homebrew_provides_a_current_bash_and_a_browser() {
    let bash = "#!/bin/sh\ngrep -qs bash log && v=5.3.0 || v=3.2.57; echo GNU bash, version $v\n";
    let brew = "#!/bin/sh\necho \"$*\" >>log\n";
    let mac = provide_with(&[("bin/brew", brew), ("bin/bash", bash)], &["bash5", "chromium"]);
    let log = mac.read("log");
    assert!(log.starts_with("install bash\n") && !log.contains("chromium"), "{log}");
    assert!(mac.read("target/tools/bin/chromium").contains("Google Chrome"));
}

#[test]
fn the_library_for_macos_is_provided_without_rustup() {
    let micromamba =
        "#!/bin/sh\necho \"$*\" >log; mkdir -p \"$5/lib/rustlib/aarch64-apple-darwin\"\n";
    let machine = provide_with(&[("bin/micromamba", micromamba)], &["rust-darwin"]);
    assert!(machine.read("log").contains("rust-std-aarch64-apple-darwin"));
}
