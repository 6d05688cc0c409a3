//! The `#!` line: which program it starts, and with which options.

use bstr::ByteSlice;

use crate::base::files::last_segment;
use crate::targets::Dialect;

/// Programs that start the next word.
const LAUNCHERS: [&str; 5] = ["env", "busybox", "sudo", "with-contenv", "command"];

/// OpenRC's interpreter, by its new and its old name. It has sh source the script.
const OPENRC: [&str; 2] = ["openrc-run", "runscript"];

/// Options of `env` and `sudo` whose value is the next word.
const OPTIONS_WITH_VALUE: [&str; 7] = ["-u", "--unset", "-C", "--chdir", "-P", "-a", "--argv0"];

/// A library names one of these to say that it must be sourced, not run.
const REFUSALS: [&str; 5] = ["false", "true", "echo", "cat", "nologin"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shebang {
    pub dialect: Dialect,
    /// The shell as it is spelt, with its folder unless `env` looks for it.
    pub program: String,
    /// The options after the shell's name.
    pub options: Vec<String>,
}

impl Shebang {
    pub fn of(dialect: Dialect) -> Shebang {
        Shebang { dialect, program: dialect.name().to_owned(), options: Vec::new() }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Interpreter {
    Shell(Shebang),
    /// A program's name, without its folder.
    Other(String),
}

/// `None` when there is no shebang, or one that says nothing about the language.
pub fn interpreter(text: &[u8]) -> Option<Interpreter> {
    let line = text.strip_prefix(b"#!")?;
    let line = line[..line.find_byteset(b"\r\n").unwrap_or(line.len())].to_str_lossy();
    let mut words = line.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let mut program = words.next()?;
    while LAUNCHERS.contains(&last_segment(program)) {
        program = launched_program(&mut words)?;
    }
    let (name, program) = (last_segment(program), program.to_owned());
    if OPENRC.contains(&name) {
        return Some(Interpreter::Shell(Shebang::of(Dialect::Sh)));
    }
    if let Some(dialect) = Dialect::of_program(name) {
        // A path is a script that sources this one, as OpenWrt's `/etc/rc.common` does.
        let options = words.take_while(|word| !word.starts_with(['#', '/']));
        let options = options.map(str::to_owned).collect();
        return Some(Interpreter::Shell(Shebang { dialect, program, options }));
    }
    // A build fills in placeholders such as `@BASH@`, and Rust's `#![…]` is no shebang.
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic());
    (is_name && !REFUSALS.contains(&name)).then(|| Interpreter::Other(name.to_owned()))
}

fn launched_program<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<&'a str> {
    loop {
        let word = words.next()?;
        let split = word.strip_prefix("--split-string=").or_else(|| word.strip_prefix("-S"));
        let word = split.unwrap_or(word).trim_start_matches(['"', '\'']);
        if OPTIONS_WITH_VALUE.contains(&word) {
            words.next();
        } else if !(word.is_empty() || word.starts_with('-') || word.contains('=')) {
            return Some(word);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> String {
        match interpreter(line.as_bytes()) {
            Some(Interpreter::Shell(found)) => format!("{} {:?}", found.dialect, found.options),
            Some(Interpreter::Other(name)) => name,
            None => "nothing".to_owned(),
        }
    }

    #[test]
    fn finds_the_shell_behind_every_spelling() {
        for line in [
            "#!/bin/bash -e\n-x",
            "#! /bin/bash\t-e \r\n",
            "#!/opt/homebrew/bin/bash-5.2 -e # strict",
            "#!/usr/bin/env bash -e",
            "#!/usr/bin/env -S bash -e",
            "#!/usr/bin/env -Sbash -e",
            "#!/usr/bin/env --split-string='bash -e'",
            "#!/usr/bin/env -S -i -u zsh PATH=/bin/sh bash -e",
            "#!/usr/bin/with-contenv bash -e",
        ] {
            assert_eq!(read(line), "bash [\"-e\"]", "{line}");
        }
    }

    #[test]
    fn the_scripts_of_openrc_and_openwrt_are_sh() {
        for line in [
            "#!/sbin/openrc-run",
            "#!/sbin/runscript --debug",
            "#!/usr/bin/env openrc-run",
            "#!/bin/sh /etc/rc.common",
        ] {
            assert_eq!(read(line), "sh []", "{line}");
        }
    }

    #[test]
    fn tells_other_programs_from_lines_that_say_nothing() {
        assert_eq!(read("#!/usr/bin/env python3"), "python3");
        assert_eq!(read("#!/bin/ksh"), "ksh");
        for line in ["#!/bin/false", "#!@BASH@", "#!", "#!/usr/bin/env", "\n#!/bin/bash"] {
            assert_eq!(read(line), "nothing", "{line}");
        }
    }
}
