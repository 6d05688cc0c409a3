//! The steps of action.yml, run as a GitHub runner would run them.

use std::fs;

use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

use crate::packaging::{BASH_CALLER, LIBRARY, Workshop, ZSH_CALLER, sources};
use crate::support::{Outcome, Project};

/// One job: the Action's checkout, and the runner's temporary folder.
struct Runner {
    action: Project,
    temporary: Project,
    workshop: Workshop,
}

impl Runner {
    /// Gives the outcome of the first step that fails, or of the last. Steps that use another
    /// action are left out: the only one is the cache, and a miss does nothing.
    fn run(&self, workspace: &Project, inputs: &[(&str, &str)]) -> Outcome {
        let manifest = &YamlLoader::load_from_str(&self.action.read("action.yml")).unwrap()[0];
        let input = |expression: &Yaml| {
            let name = expression.as_str().unwrap().strip_prefix("${{ inputs.").unwrap();
            let name = name.strip_suffix(" }}").unwrap();
            let default = manifest["inputs"][name]["default"].as_str().unwrap();
            inputs.iter().find(|given| given.0 == name).map_or(default, |given| given.1)
        };
        let files = ["GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"];
        for file in files {
            self.temporary.write(file, "");
        }
        let mut last = None;
        for step in manifest["runs"]["steps"].as_vec().unwrap() {
            let Some(script) = step["run"].as_str() else { continue };
            assert!(!script.contains("${{"), "an expression would be pasted into code: {script}");
            assert_eq!(step["shell"].as_str(), Some("bash"));
            let variables = step["env"].as_hash().into_iter().flatten();
            let mut command = workspace.command("bash");
            command
                .args(["--noprofile", "--norc", "-e", "-o", "pipefail", "-c", script])
                .envs(variables.map(|(name, value)| (name.as_str().unwrap(), input(value))))
                .envs(files.map(|file| (file, self.temporary.path(file))))
                .env("GITHUB_ACTIONS", "true")
                .env("GITHUB_ACTION_PATH", self.action.root())
                .env("GITHUB_WORKSPACE", workspace.root())
                .env("RUNNER_TEMP", self.temporary.root());
            if last.insert(self.workshop.run(&mut command)).status != Some(0) {
                break;
            }
        }
        last.unwrap()
    }
}

fn errors(outcome: &Outcome) -> Vec<&str> {
    outcome.stdout.lines().filter(|line| line.starts_with("::error")).collect()
}

/// One test, because the first use of the Action is a build.
#[test]
fn the_steps_install_and_check() {
    let runner =
        Runner { action: sources(), temporary: Project::empty(), workshop: Workshop::enter() };
    a_clean_repository_passes(&runner);
    a_fault_is_annotated_on_both_files(&runner);
    the_inputs_take_effect(&runner);
    odd_paths_stay_text(&runner);
}

fn a_clean_repository_passes(runner: &Runner) {
    let toolchain = ("rust-toolchain.toml", "[toolchain]\npath = \"/nonexistent\"\n");
    let workspace = Project::with(&[("run", ZSH_CALLER), ("lib.sh", LIBRARY), toolchain]).tracked();
    assert_eq!(errors(&runner.run(&workspace, &[]).expect_status(0)), [""; 0]);

    let on_path = runner.temporary.read("GITHUB_PATH");
    let folder = on_path.trim().strip_suffix("/bin").unwrap();
    assert!(fs::exists(format!("{folder}/bin/shdrift")).unwrap());
    assert!(runner.temporary.read("GITHUB_OUTPUT").contains(&format!("folder={folder}\n")));
}

fn a_fault_is_annotated_on_both_files(runner: &Runner) {
    let workspace = Project::with(&[("run", BASH_CALLER), ("lib.sh", LIBRARY)]).tracked();
    let outcome = runner.run(&workspace, &[("sarif", "out/a b.sarif")]).expect_status(1);
    assert!(matches!(errors(&outcome)[..], [error] if error.contains("file=lib.sh,line=2,")));
    assert!(outcome.stdout.contains(" file=run,line=1,"), "{}", outcome.stdout);
    let summary = runner.temporary.read("GITHUB_STEP_SUMMARY");
    assert!(summary.contains("ITerm") && summary.contains("iterm"), "{summary}");
    let sarif: Value = serde_json::from_str(&workspace.read("out/a b.sarif")).unwrap();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], "zsh-modifier");
}

fn the_inputs_take_effect(runner: &Runner) {
    let workspace = Project::with(&[("run", ZSH_CALLER), ("lib.sh", LIBRARY)]).tracked();
    let shells = ("shells", "bash, zsh");
    runner.run(&workspace, &[shells]).expect_status(1);
    let record = ["check", "--shell", "bash,zsh", "--write-baseline", "known faults.json"];
    workspace.shdrift(&record).expect_status(0);
    runner.run(&workspace, &[shells, ("baseline", "known faults.json")]).expect_status(0);
    let for_linux = Project::with(&[("run", "#!/bin/bash\ndeclare -A ports\n")]).tracked();
    runner.run(&for_linux, &[]).expect_status(0);
    let outcome = runner.run(&for_linux, &[("targets", "linux, macos")]).expect_status(1);
    assert!(outcome.stdout.contains("on macos"), "{}", outcome.stdout);
    runner.run(&workspace, &[("paths", "gone")]).expect_complaint(&["gone"]);
}

fn odd_paths_stay_text(runner: &Runner) {
    let odd = r#"-my "odd" it's $(touch ran) `touch ran` *"#;
    let workspace = Project::with(&[
        (&format!("{odd}/run"), BASH_CALLER),
        (&format!("{odd}/lib.sh"), LIBRARY),
        ("fine.sh", "#!/bin/sh\n"),
        ("unnamed.sh", "#!/bin/bash\n[[ $1 == <-> ]]\n"),
    ])
    .tracked();
    let paths = format!("{odd}\r\n\nfine.sh\n");
    let outcome = runner.run(&workspace, &[("paths", &paths)]).expect_status(1);
    let place = format!("file={odd}/lib.sh,line=2,");
    assert!(matches!(errors(&outcome)[..], [error] if error.contains(&place)), "{outcome:#?}");
    assert!(!workspace.path("ran").exists());
}
