//! What is said of a page's blocks, beside what an interactive zsh does with them.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Project, installed};

#[test]
fn a_block_gets_an_alarm_just_if_zsh_cancels_its_command() {
    for block in [
        "echo done",
        "# build it first\necho done",
        "# (once) ready?\necho done",
        "echo done # takes a while",
        "echo done # it is \"quick\"",
        "echo done '.[dev]' 'https://example.com/?a=1'",
        "# don't skip this\necho done",
        "echo done # don't skip this",
        "echo done # takes a while (once)",
        "echo done # ready?",
        "echo done .[dev]",
        "echo done https://example.com/?a=1",
        "echo done --include=*.py",
    ] {
        let project = Project::with(&[("README.md", &format!("```sh\n{block}\n```\n"))]);
        let mut zsh = project.command(installed("zsh").to_str().unwrap());
        zsh.args(["-f", "-i", "+Z", "+m"]).stdin(Stdio::piped());
        let mut zsh = zsh.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        zsh.stdin.take().unwrap().write_all(format!("{block}\n").as_bytes()).unwrap();
        let printed = zsh.wait_with_output().unwrap().stdout;
        let has_run = String::from_utf8_lossy(&printed).contains("done");

        let report = project.check(&["--target", "macos"]).json();
        let verdicts: Vec<_> = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["proof"]["verdict"])
            .collect();
        assert_eq!(verdicts, if has_run { vec![] } else { vec!["differs"] }, "{block}");
    }
}
