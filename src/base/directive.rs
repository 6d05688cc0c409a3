//! Directives in comments: `# shdrift …`, and those of ShellCheck's that say the same things.

use bstr::ByteSlice;

use crate::base::settings::Selector;
use crate::base::source::Span;
use crate::base::spelling;
use crate::targets::Dialect;

const KEYS: [&str; 5] = ["ignore", "ignore-file", "shell", "source", "source-path"];

/// Every span is that of a whole comment, and every list is in the order of the file.
#[derive(Clone, Debug, Default)]
pub struct Directives {
    pub shell: Option<(Dialect, Span)>,
    /// Whether it is ShellCheck that is told the shell, and which cannot be told zsh.
    pub is_shell_for_shellcheck: bool,
    /// Targets of `source=`, as written: `/dev/null` and `SCRIPTDIR/…` are among them.
    pub sources: Vec<(Span, String)>,
    pub source_paths: Vec<String>,
    pub ignores: Vec<Ignore>,
    /// With what is wrong. ShellCheck reports the faults in its own directives.
    pub malformed: Vec<(Span, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ignore {
    pub comment: Span,
    pub selector: Selector,
    pub whole_file: bool,
}

impl Directives {
    /// `comments` are in the order of the file, each from its `#` or from another language's mark.
    pub fn read(text: &[u8], comments: &[Span]) -> Directives {
        let mut directives = Directives::default();
        let mut header_end = Some(0);
        for &comment in comments {
            let is_blank_to_here = |&end: &usize| {
                text.get(end..comment.start as usize).is_some_and(|gap| gap.trim_ascii().is_empty())
            };
            header_end = header_end.filter(is_blank_to_here).map(|_| comment.end as usize);
            let body =
                text[comment.range()].trim_start_with(|c| "#;/@<!-".contains(c)).trim_ascii();
            if body.starts_with(b"shdrift") || body.starts_with(b"shellcheck") {
                directives.read_comment(&body.to_str_lossy(), comment, header_end.is_some());
            }
        }
        directives
    }

    /// One comment can speak to both tools: `# shellcheck disable=SC2296 # shdrift ignore=…`.
    fn read_comment(&mut self, body: &str, comment: Span, is_in_header: bool) {
        for part in body.split(" #") {
            let Some((tool, rest)) = part.trim().split_once(char::is_whitespace) else { continue };
            match tool {
                "shdrift" | "shdrift:" => self.read_ours(rest.trim_start(), comment),
                "shellcheck" => self.read_shellchecks(rest, comment, is_in_header),
                _ => {}
            }
        }
    }

    fn read_ours(&mut self, text: &str, comment: Span) {
        let first_word = text.split([' ', '\t', ':', '[', '(']).next().unwrap_or_default();
        if KEYS.contains(&first_word) || first_word == "disable" {
            let key = if first_word == "disable" { "ignore" } else { first_word };
            let fault =
                format!("write `{key}=` and its value with no space, as in {}", example(key));
            self.malformed.push((comment, fault));
        }
        for (index, (key, value)) in pairs(text).enumerate() {
            // What follows the settings is the reason, which may hold an `=` of its own.
            if index > 0 && !KEYS.contains(&key) {
                break;
            }
            if let Err(fault) = self.set(key, value, comment) {
                self.malformed.push((comment, fault));
            }
        }
    }

    fn set(&mut self, key: &str, value: &str, comment: Span) -> Result<(), String> {
        match key {
            "disable" => return Err(format!("the key is `ignore`, as in {}", example("ignore"))),
            _ if !KEYS.contains(&key) => return Err(spelling::unknown("key", key, KEYS)),
            _ if value.is_empty() => {
                return Err(format!("`{key}=` needs a value, as in {}", example(key)));
            }
            "shell" => {
                let names = Dialect::ALL.map(Dialect::name);
                let shell = Dialect::of_program(value);
                let shell = shell.ok_or_else(|| spelling::unknown("shell", value, names))?;
                (self.shell, self.is_shell_for_shellcheck) = (Some((shell, comment)), false);
            }
            "source" => self.sources.push((comment, value.to_owned())),
            "source-path" => self.source_paths.push(value.to_owned()),
            _ => self.ignore(value, comment, key == "ignore-file"),
        }
        Ok(())
    }

    fn ignore(&mut self, names: &str, comment: Span, whole_file: bool) {
        for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            match name.parse() {
                Ok(selector) => self.ignores.push(Ignore { comment, selector, whole_file }),
                Err(fault) => self.malformed.push((comment, fault)),
            }
        }
    }

    fn read_shellchecks(&mut self, text: &str, comment: Span, is_in_header: bool) {
        for (key, value) in pairs(text).filter(|(_, value)| !value.is_empty()) {
            match key {
                // ShellCheck heeds this only before the first command; our own `shell=` outranks it.
                "shell" if is_in_header && self.shell.is_none() => {
                    self.shell = Dialect::of_program(value).map(|shell| (shell, comment));
                    self.is_shell_for_shellcheck = true;
                }
                "source" => self.sources.push((comment, value.to_owned())),
                "source-path" => self.source_paths.push(value.to_owned()),
                _ => {}
            }
        }
    }
}

fn example(key: &str) -> String {
    let value = match key {
        "shell" => "zsh",
        "source" => "lib/util.sh",
        "source-path" => "SCRIPTDIR/lib",
        _ => "zsh-modifier",
    };
    format!("`# shdrift {key}={value}`")
}

/// The leading `key=value` words. A value may be quoted, and may go on after `, `.
fn pairs(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (key, rest) = text.trim_start().split_once('=')?;
        if key.contains(char::is_whitespace) {
            return None;
        }
        let quoted = ['"', '\''].iter().find_map(|&mark| rest.strip_prefix(mark)?.split_once(mark));
        let mut blanks = rest.match_indices(char::is_whitespace).map(|(offset, _)| offset);
        let end = blanks.find(|&end| !rest[..end].ends_with(',')).unwrap_or(rest.len());
        let value;
        (value, text) = quoted.unwrap_or(rest.split_at(end));
        Some((key, value))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Directives {
        let comment = |(start, _)| {
            Span::new(start, text[start..].find('\n').map_or(text.len(), |length| start + length))
        };
        let mut comments: Vec<Span> = text.match_indices('#').map(comment).collect();
        comments.dedup_by_key(|comment| comment.end);
        Directives::read(text.as_bytes(), &comments)
    }

    fn ignored(text: &str) -> Vec<&'static str> {
        let directives = read(text);
        assert_eq!(directives.malformed, [], "{text}");
        directives.ignores.iter().map(|ignore| ignore.selector.name()).collect()
    }

    #[test]
    fn an_ignore_is_read_as_people_type_it() {
        for text in [
            "# shdrift ignore=zsh-modifier,chain",
            "#shdrift: ignore=zsh-modifier, chain only zsh has it",
            "#\tshdrift\tignore='zsh-modifier,chain' -- x=1 here",
            "# shdrift ignore=zsh-modifier ignore-file=chain x=1",
            "# shellcheck disable=SC2296 # shdrift ignore=zsh-modifier,chain # a reason",
        ] {
            assert_eq!(ignored(text), ["zsh-modifier", "chain"], "{text}");
        }
    }

    #[test]
    fn prose_and_disabled_code_are_no_directives() {
        for text in ["# shdrift flags x=1", "# shdrift", "# echo hi # shdrift ignore=chain"] {
            assert!(ignored(text).is_empty(), "{text}");
        }
    }

    #[test]
    fn a_mistake_names_its_remedy() {
        for (text, remedy) in [
            ("# shdrift ignore=zsh-modifer", "`zsh-modifier`"),
            ("# shdrift ingore=chain", "`ignore`"),
            ("# shdrift disable=chain", "`ignore`"),
            ("# shdrift ignore chain", "ignore=zsh-modifier"),
            ("# shdrift: ignore[chain]", "ignore=zsh-modifier"),
            ("# shdrift ignore=", "needs a value"),
            ("# shdrift shell=zhs", "`zsh`"),
        ] {
            let faults = read(text).malformed;
            assert!(faults.len() == 1 && faults[0].1.contains(remedy), "{text}: {faults:?}");
        }
    }

    #[test]
    fn shellchecks_directives_work_as_they_are() {
        let found = read(
            "#!/bin/sh\n\n# shellcheck shell=bash source-path=SCRIPTDIR\n:\n\
             # shellcheck disable=SC1091 source=\"my lib.sh\"\n# shellcheck what=ever\n",
        );
        assert_eq!(found.shell.unwrap().0, Dialect::Bash);
        assert_eq!(found.source_paths, ["SCRIPTDIR"]);
        assert_eq!(found.sources[0].1, "my lib.sh");
        assert_eq!(found.malformed, []);
        assert_eq!(read(":\n# shellcheck shell=bash\n").shell, None);
    }

    #[test]
    fn our_shell_outranks_shellchecks() {
        for text in [
            "# shellcheck shell=bash\n# shdrift shell=zsh\n",
            "# shdrift shell=zsh\n# shellcheck shell=bash\n",
        ] {
            assert_eq!(read(text).shell.unwrap().0, Dialect::Zsh);
        }
    }
}
