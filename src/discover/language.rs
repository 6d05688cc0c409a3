//! Telling a file's language from its name and its first bytes.

use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::shebang::{Interpreter, interpreter};
use crate::base::files;
use crate::base::spelling::is_listed;
use crate::targets::Dialect;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Language {
    /// With the shell, where the sign names one.
    Shell(Option<Dialect>),
    /// A script that shdrift cannot check, and that the summary should count, with the reason.
    Uncovered(String),
    /// No script at all, with the reason.
    Other(String),
    Unknown,
}

const OTHER_SHELLS: &str =
    "ash bats csh elv elvish es fish hush ksh mksh nu oksh osh pdksh posh rc tcsh xonsh yash ysh";

const OTHER_SHELL_EXTENSIONS: &str = "ash bats csh elv fish ksh mksh nu tcsh xsh";

const TEMPLATE_EXTENSIONS: &str = "ejs erb hbs j2 jinja jinja2 mustache tftpl tmpl tpl";

/// Start-up files and the like, without their leading dot.
const BASH_NAMES: &str = "bashrc bash.bashrc bash_profile bash_login bash_logout bash_aliases \
    bash_functions bash_completion bash_prompt envrc pkgbuild";
const ZSH_NAMES: &str =
    "zshrc zshenv zprofile zlogin zlogout zsh_aliases zsh_functions zpreztorc zimrc";

/// These need their leading dot, being common words without it.
const ANY_SHELL_NAMES: &str = "profile xprofile xinitrc xsessionrc shrc aliases functions exports";

const OTHER_NAMES: &str = "authors changelog codeowners containerfile copying dockerfile gemfile \
    gitattributes gitignore gnumakefile jenkinsfile justfile licence license makefile notice \
    procfile rakefile readme vagrantfile";

/// These are most of a repository's files, and are never opened unless named.
const OTHER_EXTENSIONS: &str = "a adoc awk bat bb bmp bz2 c cc cjs class clj cmake cpp cs css csv \
    dart diff dll dylib el erl ex exe exs gif go gz h hpp hs htm html ico ini ipynb jar java jpeg \
    jpg js json jsonl jsx kt lock log lua map markdown md mdx mjs mk mp3 mp4 nix o patch pdf php \
    pl plist pm png proto ps1 py pyc r rb rs rst scala scss snap so sql svg swift swp tar tcl tex \
    tf tgz toml ts tsv tsx ttf txt vim vue wasm wav webp woff woff2 xml xz yaml yml zig zip zwc";

fn is_other_extension(extension: &str) -> bool {
    static SET: LazyLock<FxHashSet<&str>> = LazyLock::new(|| OTHER_EXTENSIONS.split(' ').collect());
    SET.contains(extension)
}

pub fn by_name(path: &Path) -> Language {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    // chezmoi and stow spell the leading dot out.
    let undotted = [".", "dot_", "dot-"].iter().find_map(|dot| name.strip_prefix(dot));
    let bare = undotted.unwrap_or(&name);
    let (stem, extension) = bare.rsplit_once('.').unwrap_or((bare, ""));
    let starts_with_one_of = |list: &str| {
        let rests = list.split(' ').filter_map(|known| bare.strip_prefix(known));
        rests.into_iter().any(|rest| rest.is_empty() || rest.starts_with(['.', '-', '_']))
    };
    let is_random =
        |rest: &str| rest.len() == 6 && rest.bytes().all(|it| it.is_ascii_alphanumeric());
    match extension {
        _ if name.strip_prefix(files::DRAFT_PREFIX).is_some_and(is_random) => {
            Language::Other("a draft that `--fix` left when it was killed".to_owned())
        }
        "bash" | "ebuild" | "eclass" | "bash-completion" => Language::Shell(Some(Dialect::Bash)),
        "zsh" | "zsh-theme" => Language::Shell(Some(Dialect::Zsh)),
        "dash" => Language::Shell(Some(Dialect::Sh)),
        "sh" => Language::Shell(None),
        _ if is_other_extension(extension) => Language::Other(format!("a .{extension} file")),
        _ if is_listed(OTHER_SHELL_EXTENSIONS, extension) => other_shell(extension),
        _ if is_listed(TEMPLATE_EXTENSIONS, extension) => match by_name(Path::new(stem)) {
            Language::Shell(_) => Language::Uncovered("a template of a script".to_owned()),
            _ => Language::Other("a template".to_owned()),
        },
        _ if starts_with_one_of(BASH_NAMES) => Language::Shell(Some(Dialect::Bash)),
        _ if starts_with_one_of(ZSH_NAMES) => Language::Shell(Some(Dialect::Zsh)),
        _ if undotted.is_some() && starts_with_one_of(ANY_SHELL_NAMES) => Language::Shell(None),
        _ if is_listed("kshrc mkshrc cshrc tcshrc", bare) => {
            other_shell(bare.trim_end_matches("rc"))
        }
        _ if is_listed(OTHER_NAMES, bare) => Language::Other("not a shell script".to_owned()),
        _ => Language::Unknown,
    }
}

pub fn dialect_by_name(path: &Path) -> Option<Dialect> {
    if let Language::Shell(dialect) = by_name(path) { dialect } else { None }
}

/// The shebang has the last word, then the name, then a mark in the opening comments.
pub fn of_file(name: &Language, head: &[u8]) -> Language {
    let claim = match (name, by_opening_comments(head)) {
        (Language::Unknown, mark) => mark,
        (Language::Shell(None), mark @ Language::Shell(_)) => mark,
        _ => name.clone(),
    };
    match (interpreter(head), claim) {
        (None, claim) | (_, claim @ Language::Uncovered(_)) => claim,
        (Some(Interpreter::Shell(_)), claim @ Language::Shell(_)) => claim,
        (Some(Interpreter::Shell(_)), _) => Language::Shell(None),
        (Some(Interpreter::Other(program)), claim) => {
            let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit());
            if is_listed(OTHER_SHELLS, unversioned) || matches!(claim, Language::Shell(_)) {
                other_shell(&program)
            } else {
                Language::Other(format!("written for {program}"))
            }
        }
    }
}

fn other_shell(name: &str) -> Language {
    Language::Uncovered(format!("written for {name}"))
}

/// zsh's own marks, directives, and the mode lines of editors.
fn by_opening_comments(head: &[u8]) -> Language {
    if matches!(head.fields_with(char::is_whitespace).next(), Some(b"#compdef" | b"#autoload")) {
        return Language::Shell(Some(Dialect::Zsh));
    }
    let comments = head.lines().take_while(|line| line.is_empty() || line.starts_with(b"#"));
    let is_mark = |line: &[u8]| {
        let has_any = |marks: &[&str]| marks.iter().any(|mark| line.contains_str(mark));
        has_any(&["shellcheck shell=", "shdrift shell=", "shdrift: shell="])
            || has_any(&["-*- shell-script -*-", "-*- sh -*-", "-*- mode: sh;", "-*- mode: zsh"])
    };
    if comments.take(10).any(is_mark) { Language::Shell(None) } else { Language::Unknown }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_all(names: &str, expected: &Language) {
        for name in names.split(' ') {
            assert_eq!(&by_name(Path::new(name)), expected, "{name}");
        }
    }

    #[test]
    fn names_that_tell_the_shell() {
        let zsh = "a.zsh A.ZSH a.plugin.zsh a.zsh-theme .zshrc .zshrc.local zshrc dot_zshenv";
        assert_all(zsh, &Language::Shell(Some(Dialect::Zsh)));
        assert_all("a.bash .bashrc .bash_profile PKGBUILD", &Language::Shell(Some(Dialect::Bash)));
    }

    #[test]
    fn names_that_do_not() {
        assert_all("a.sh INSTALL.SH .profile .aliases", &Language::Shell(None));
        assert_all("install profile .zsh_history zshrcs a.conf", &Language::Unknown);
        assert!(matches!(by_name(Path::new(".zshrc.zwc")), Language::Other(_)));
    }

    #[test]
    fn the_first_bytes_outweigh_the_name() {
        let of = |name: &str, head: &str| of_file(&by_name(Path::new(name)), head.as_bytes());
        assert_eq!(of("_git", "#compdef git\n"), Language::Shell(Some(Dialect::Zsh)));
        assert_eq!(of("lib", "# shellcheck shell=bash\n"), Language::Shell(None));
        assert_eq!(of("a.sh", "#!/bin/ksh93\n"), other_shell("ksh93"));
        assert_eq!(of("a.bats", "#!/bin/bash\n"), other_shell("bats"));
        assert_eq!(of("tool", "#!/usr/bin/perl\n"), Language::Other("written for perl".into()));
    }
}
