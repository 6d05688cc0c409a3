//! The outside programs that a probe runs for real, and how to see that each works.

/// They turn text into text, or touch only the scratch folder. With each comes a command that
/// succeeds and prints `a`, where the file `f` holds that line.
const TOOLS: &[(&str, &str)] = &[
    ("awk", "awk '{ print }' f"),
    ("basename", "basename b/a"),
    ("bash", "bash -c 'echo a'"),
    ("cat", "cat f"),
    ("chmod", "chmod 600 f && echo a"),
    ("cmp", "cmp f f && echo a"),
    ("comm", "comm -12 f f"),
    ("cp", "cp f a && echo a*"),
    ("cut", "cut -c 1 f"),
    ("dash", "dash -c 'echo a'"),
    ("diff", "diff f f && echo a"),
    ("dirname", "dirname a/b"),
    ("egrep", "egrep a f"),
    ("env", "env echo a"),
    ("expr", "expr a"),
    ("fgrep", "fgrep a f"),
    ("find", "echo >a; find a"),
    ("fold", "fold f"),
    ("grep", "grep a f"),
    ("head", "head f"),
    ("id", "[ \"$(id -u)\" ] && echo a"),
    ("join", "join f f"),
    ("ln", "ln -s f a && echo a*"),
    ("ls", "echo >a; ls a"),
    ("mkdir", "mkdir a && echo a*"),
    ("mv", "mv f a && echo a*"),
    ("nl", "[ \"$(nl f)\" ] && echo a"),
    ("od", "[ \"$(od f)\" ] && echo a"),
    ("paste", "paste f"),
    ("printenv", "v=a printenv v"),
    ("readlink", "ln -s a b; readlink b"),
    ("realpath", "[ \"$(realpath f)\" ] && echo a"),
    ("rev", "rev f"),
    ("rm", "echo >a; rm f && echo *"),
    ("rmdir", "mkdir d; rmdir d && echo a"),
    ("sed", "sed s/b/c/ f"),
    ("seq", "[ \"$(seq 1)\" = 1 ] && echo a"),
    ("sh", "sh -c 'echo a'"),
    ("sort", "sort f"),
    ("stat", "[ \"$(stat f)\" ] && echo a"),
    ("tac", "tac f"),
    ("tail", "tail f"),
    ("tee", "tee <f"),
    ("touch", "touch a && echo a*"),
    ("tr", "echo b | tr b a"),
    ("uniq", "uniq f"),
    ("wc", "[ \"$(wc f)\" ] && echo a"),
    ("which", "[ \"$(which cat)\" ] && echo a"),
    ("xargs", "xargs <f"),
    ("zsh", "zsh -fc 'echo a'"),
];

/// Only a script that is run whole gets the real one.
const MKTEMP: (&str, &str) = ("mktemp", "[ -f \"$(mktemp)\" ] && echo a");

/// What the start-up check of each shell tries.
pub const FIRST_TRIED: &str = "tr";
/// What the script of [`check_of`] prints if the tool works.
pub const WORKS: &[u8] = b"a\n";

pub fn is_tool(name: &str) -> bool {
    TOOLS.iter().any(|it| it.0 == name)
}

pub fn check_of(name: &str) -> Option<String> {
    let (_, command) = TOOLS.iter().chain([&MKTEMP]).find(|it| it.0 == name)?;
    Some(format!("echo a >f\n{command}\n"))
}

#[cfg(test)]
#[test]
fn each_check_passes_with_the_real_tool() {
    use crate::targets::{Dialect, tests::printed};
    // macOS has no `tac`.
    for (name, _) in TOOLS.iter().filter(|it| it.0 != "tac").chain([&MKTEMP]) {
        let script = check_of(name).unwrap().replace("echo a >f", "rm script; echo a >f");
        let script = format!("export TMPDIR=$PWD\n{script}");
        assert_eq!(printed(Dialect::Sh.usual_shell(), &script).as_bytes(), WORKS, "{name}");
    }
}
