//! The program that a command really starts, behind `exec`, `nohup`, `env` and their like.

use std::borrow::Cow;

use crate::base::files::last_segment;
use crate::semantic::Site;
use crate::syntax::{Flags, Word};
use crate::targets::Dialect;

/// For a program that runs its operands: the flags that take a value, and how many operands come
/// before the command.
pub fn wrapper(name: &str) -> Option<(&'static str, usize)> {
    Some(match name {
        "nohup" | "setsid" | "builtin" | "noglob" | "nocorrect" | "caffeinate" | "unbuffer" => {
            ("", 0)
        }
        "command" | "exec" => ("a", 0),
        "env" => ("uC", 0),
        "sudo" | "doas" => ("ugCDhpRT", 0),
        "gosu" | "su-exec" => ("", 1),
        "tini" => ("pe", 0),
        "dumb-init" => ("r", 0),
        "nice" | "ionice" => ("nc", 0),
        "stdbuf" => ("ioe", 0),
        "xargs" => ("ILnPsdEa", 0),
        "time" => ("fo", 0),
        "timeout" | "gtimeout" => ("ks", 1),
        "flock" => ("wE", 1),
        _ => return None,
    })
}

/// The last segment of a word that names a program, such as `bash` for `"$prefix/bin/bash"`.
pub fn program_name<'p>(word: &Word<'p>) -> Option<Cow<'p, str>> {
    let last = || word.flat_parts().last()?.0.text().filter(|text| text.contains('/'));
    match word.constant().filter(|_| word.flat_parts().next().is_some()).or_else(last)? {
        Cow::Borrowed(path) => Some(last_segment(path).into()),
        Cow::Owned(path) => Some(last_segment(&path).to_owned().into()),
    }
}

impl<'p> Site<'p> {
    /// The program's name and arguments.
    pub fn launched(self) -> &'p [Word<'p>] {
        self.data().launched()
    }

    /// The words before the program's name, such as `timeout 60`.
    pub fn wrappers(self) -> &'p [Word<'p>] {
        &self.words()[..self.words().len() - self.launched().len()]
    }
}

/// How many words come before the program's name.
pub fn wrapping_length(all: &[Word]) -> usize {
    let mut words = all;
    while let [first, arguments @ ..] = words {
        let name = first.plain().map(last_segment);
        let Some((with_value, skipped)) = name.and_then(wrapper) else { break };
        let flags = Flags::read(arguments, with_value);
        if name == Some("command") && flags.has_any("vV") {
            break;
        }
        words = flags.operands.get(skipped..).unwrap_or_default();
        while words.first().is_some_and(|word| word.leading_text().0.contains('=')) {
            words = &words[1..];
        }
    }
    all.len() - words.len()
}

/// A shell that a command starts by name.
pub struct Invocation<'p> {
    pub dialect: Dialect,
    /// Whether that shell is only the default, as in `${SHELL:-sh}`.
    pub is_default: bool,
    pub options: Vec<String>,
    pub input: Input<'p>,
}

pub enum Input<'p> {
    /// `-c TEXT`
    Text(&'p Word<'p>),
    File(&'p Word<'p>),
    Stdin,
}

impl<'p> Invocation<'p> {
    /// `None` also for a shell that only checks syntax or prints its version.
    pub fn of(words: &'p [Word]) -> Option<Invocation<'p>> {
        let (program, arguments) = words.split_first()?;
        let fallback = || program.sole_parameter()?.operator.as_ref().map(|it| &it.operand);
        let dialect =
            Dialect::of_program(&program_name(program).or_else(|| program_name(fallback()?))?)?;
        let flags = Flags::read(arguments, "oO");
        let spelt = &arguments[..arguments.len() - flags.operands.len()];
        let options: Vec<String> = spelt.iter().map(|word| word.leading_text().0).collect();
        if flags.has('n')
            || options.iter().any(|it| matches!(&**it, "--version" | "--rcfile" | "--init-file"))
        {
            return None;
        }
        let input = match flags.operands.first() {
            Some(text) if flags.has('c') => Input::Text(text),
            Some(file) if !flags.has('s') && file.plain() != Some("-") => Input::File(file),
            Some(_) | None => Input::Stdin,
        };
        Some(Invocation { dialect, is_default: program_name(program).is_none(), options, input })
    }
}
