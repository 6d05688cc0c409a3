//! Holds the evaluator to the real shells, on generated conditions and words.
//!
//! `make evaluator` gives the long run, and takes `SEED=` and `COUNT=`.

use fastrand::Rng;

use super::Evaluator;
use super::value::sole_constant;
use crate::semantic::guards::Viewpoint;
use crate::semantic::{Project, Site};
use crate::targets::tests::printed;
use crate::targets::{Dialect, Program, Shell, Shells};

const CONSTANTS: &str = "five=5 empty= name=zsh glob='5.*' pair='a b'; unset none\n";

/// Each `<rule>` gives one of its choices, which `¦` parts.
const GRAMMAR: &[(&str, &str)] = &[
    (
        "condition",
        "<test>¦<test>¦<test>¦<test>¦! <test>¦<test> && <condition>¦<test> || <condition>\
        ¦{ <condition>; }¦( <condition> )¦if <test>; then <test>; else <test>; fi\
        ¦case <quoted> in <pattern>) <test> ;; <pattern>|<pattern>) false ;; esac\
        ¦case <bare> in <pattern>) true ;; *) false ;; esac",
    ),
    (
        "test",
        "[ <posix> ]¦[ <posix> ]¦test <posix>¦[ ! <posix> ]¦[ <posix> -a <posix> ]¦[ <posix> -o <posix> ]\
        ¦[[ <double> ]]¦[[ <double> ]]¦[[ <double> ]]¦[[ ! <double> ]]¦[[ <double> && <double> ]]\
        ¦[[ <double> || <double> ]]¦(( <sum> <order> <sum> ))¦(( <sum> ))¦(( ! <number> ))\
        ¦(( <count> <order> <digit> ))¦(( <number> <order> <digit> <logic> <number> <order> <digit> ))\
        ¦command -v <builtin> >/dev/null¦type <builtin> >/dev/null¦echo <quoted> | grep -q '<regex>'¦true¦false",
    ),
    (
        "posix",
        "-n <word>¦-z <word>¦<word>¦<word> = <word>¦<word> != <constant>¦x<quoted> = x¦<quoted> == <constant>\
        ¦<count> <compare> <digit>¦\"<count>\" <compare> <digit>¦<word> <compare> <digit>",
    ),
    (
        "double",
        "-n <word>¦-z <word>¦<word>¦<word> == <pattern>¦<word> != <pattern>¦<word> = <word>\
        ¦<word> =~ <regex>¦<word> =~ '<regex>'¦<count> <compare> <digit>¦<number> <compare> <digit>\
        ¦<word> > <digit>¦<word> < 5.1¦-v <name>",
    ),
    ("word", "<quoted>¦<quoted>¦<bare>"),
    ("quoted", "\"<bare>\"¦\"<bare>\"¦\"<bare>\"¦\"<bare>-<bare>\"¦'<constant>'"),
    (
        "bare",
        "$<name>¦${<name>}¦${<name>}¦${<name>-}¦${<name>:-<operand>}¦${<name>-<operand>}¦${<name>:+<operand>}\
        ¦${<name>+x}¦${<name>#<pattern>}¦${<name>##<pattern>}¦${<name>%<pattern>}¦${<name>%%<pattern>}\
        ¦${<name>/<pattern>/x}¦${<name>//./}¦${<name>:0:1}¦${<name>:<digit>}¦${<name>^^}¦${<name>:u}¦${+<name>}\
        ¦<count>¦<constant>¦$(( <sum> ))¦$(echo <quoted>)¦$(printf %s <quoted>)",
    ),
    ("operand", "<constant>¦<constant>¦$<name>¦"),
    (
        "count",
        "${#<name>}¦${BASH_VERSINFO[0]}¦${BASH_VERSINFO[1]:-0}¦${BASH_VERSINFO:-0}¦${ZSH_VERSION%%.*}¦$five",
    ),
    (
        "number",
        "BASH_VERSINFO[0]¦BASH_VERSINFO[1]¦BASH_VERSINFO¦five¦empty¦${#<name>}¦${BASH_VERSINFO[0]:-0}\
        ¦${ZSH_VERSION:-0}¦<digit>¦010",
    ),
    (
        "sum",
        "<number>¦<number>¦<number> <operator> <sum>¦(<sum>) <operator> <digit>¦<number> ? <digit> : <number>¦-<digit>",
    ),
    (
        "name",
        "BASH_VERSION¦BASH_VERSION¦BASH_VERSION¦ZSH_VERSION¦ZSH_VERSION¦ZSH_VERSION¦BASH_VERSINFO¦ZSH_NAME\
        ¦KSH_VERSION¦BASH¦five¦empty¦name¦none¦glob¦pair",
    ),
    (
        "pattern",
        "*¦?*¦5*¦5.*¦[45].*¦[!5]*¦[^5]*¦[0-9]*¦*sh¦*bash*¦zsh¦*.¦.*¦\"\"¦'5.*'¦$glob¦\"$glob\"¦*[[:digit:]]¦?.?",
    ),
    ("regex", "^[45]¦^5¦5.¦sh$¦^[0-9]+¦^$¦^(4|5)¦z?sh¦[[:digit:]]¦."),
    ("constant", "zsh¦bash¦5¦0¦x¦5.9¦1"),
    ("digit", "0¦1¦2¦4¦5¦9"),
    ("builtin", "setopt¦shopt¦declare¦whence¦mapfile¦emulate¦source"),
    ("compare", "-eq¦-ne¦-lt¦-le¦-gt¦-ge"),
    ("order", "==¦!=¦< ¦<= ¦>¦>="),
    ("logic", "&&¦||"),
    ("operator", "+¦-¦*¦/¦%¦&¦|¦<< ¦**"),
];

fn generate(text: &str, rng: &mut Rng) -> String {
    let rules = GRAMMAR
        .iter()
        .filter_map(|(name, choices)| Some((text.find(&format!("<{name}>"))?, name, choices)));
    let Some((start, name, choices)) = rules.min() else { return text.to_owned() };
    let choice = rng.choice(choices.split('¦').collect::<Vec<_>>()).unwrap();
    [&text[..start], &generate(choice, rng), &generate(&text[start + name.len() + 2..], rng)]
        .concat()
}

/// The row for the installed shell, and a command that gives that shell the row's patch level.
fn installed(program: Program) -> (Shell, String) {
    let usual = program.dialect().usual_shell();
    let version = printed(usual, program.version_script());
    let is_it = |it: &Shell| {
        let [major, minor, _] = it.version();
        version.trim().split('.').take(2).eq([major.to_string(), minor.to_string()])
    };
    let shell = usual.any_version().iter().find(is_it).unwrap_or(usual);
    let texts =
        ["BASH_VERSION", "ZSH_VERSION"].map(|name| match crate::targets::identity(name, shell) {
            Some(crate::targets::Identity::Known(text)) => format!("{name}='{}'\n", text[0]),
            _ => String::new(),
        });
    (shell, texts.concat())
}

/// Of `f() { CONDITION; }; f` or of `value=WORD`, as the script below prints it.
fn evaluate(case: &str, shell: Shell) -> Option<String> {
    let project = Project::of_text(&format!("{CONSTANTS}{case}"), Dialect::Bash);
    let last: Site = project
        .top_level(&project.units[0])
        .last()
        .filter(|_| project.units[0].unparsed.is_empty())?;
    let evaluator = Evaluator::under(Viewpoint::of(shell));
    match last.command().simple()?.assignments.first().map(|it| it.value) {
        Some(crate::syntax::Assigned::Scalar(word)) => sole_constant(&evaluator.word(last, &word)),
        _ => evaluator.status(last).is_success().map(|it| it.to_string()),
    }
}

/// Gives the share of the cases that were decided. Where a shell stops, there is no answer to check.
fn decided_share(seed: u64, count: usize) -> f64 {
    let mut rng = Rng::with_seed(seed);
    let shapes = ["value=<word>", "f() { <condition>; }; f", "f() { <test>; }; f"];
    let cases: Vec<String> =
        (0..count).map(|n| generate(shapes[n % shapes.len()], &mut rng)).collect();
    let (mut answered, mut decided, mut wrong) = (0, 0, Vec::new());
    for (shell, version) in Dialect::ALL.map(|it| installed(it.usual_shell().program())) {
        let line = |case: &String| {
            let shown = if case.starts_with("f()") { "&& value=true || value=false" } else { "" };
            let code = format!("{case} {shown}; printf '[%s]' \"$value\"").replace('\'', r"'\''");
            // zsh loops for ever on a few.
            format!("(ulimit -t 2; eval '{code}') 2>/dev/null; echo\n")
        };
        let output = printed(
            shell,
            &format!("{version}{CONSTANTS}{}", cases.iter().map(line).collect::<String>()),
        );
        assert_eq!(output.lines().count(), count, "{shell} did not run every case");
        for (case, line) in cases.iter().zip(output.lines()) {
            let Some(real) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) else {
                continue;
            };
            answered += 1;
            let Some(ours) = evaluate(case, shell) else { continue };
            decided += 1;
            wrong
                .extend((ours != real).then(|| {
                    format!("{case}\n    {shell} gives `{real}`, the evaluator `{ours}`")
                }));
        }
    }
    let runs = count * Shells::ALL.usual().len();
    println!(
        "seed {seed}: {count} cases, {runs} runs, {answered} answered, {decided} decided, {} wrong",
        wrong.len()
    );
    wrong.sort_by_key(|it| (it.len(), it.clone()));
    wrong.dedup();
    assert!(wrong.is_empty(), "{}", wrong[..wrong.len().min(40)].join("\n"));
    f64::from(decided) / f64::from(answered)
}

#[test]
fn the_evaluator_agrees_with_the_real_shells() {
    let setting =
        |name| std::env::var(name).ok().map(|it: String| it.parse::<u64>().expect("a number"));
    let share =
        decided_share(setting("SEED").unwrap_or(7), setting("COUNT").unwrap_or(1500) as usize);
    assert!(share >= 0.9, "only {:.1}% were decided", 100.0 * share);
}
