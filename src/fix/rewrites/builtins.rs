//! Builtins and options that some shell lacks.

use crate::base::source::Span;
use crate::fix::plan::{CODE, Fault, Plan, insert, replace};
use crate::semantic::Site;
use crate::syntax::{self, Condition, Primary, Word};
use crate::targets::Shell;

fn words_span(site: Site) -> Option<Span> {
    let span = Span { end: site.words().last()?.span.end, ..site.span() };
    (!site.command().redirects.iter().any(|it| span.contains(it.span))).then_some(span)
}

pub fn source(fault: Fault) -> Option<Plan> {
    let site = fault.site;
    let [file] = site.arguments() else { return None };
    // With no slash in the name, zsh's `.` does not look where its `source` does.
    let has_slash = site.values(file).iter().all(|it| it.with_unknowns_as("").contains('/'));
    let frame = format!("echo 'echo sourced' >library.sh\n{CODE} ./library.sh\noutcome");
    (site.name() == "source" && (has_slash || !fault.includes(Shell::Zsh)))
        .then(|| Plan::new(fault.span, frame).offer("."))
}

/// `. name`, where the name is one of the project's files and not one in `PATH`.
pub fn source_lookup(fault: Fault) -> Option<Plan> {
    fault.site.edges().find_map(|edge| edge.unit())?;
    let name = fault.text(fault.span);
    let plan = Plan::new(fault.span, format!("echo 'echo sourced' >{name}\n. {CODE}"));
    Some(plan.offer(format!("./{name}")))
}

/// `mapfile -t name`
pub fn mapfile(fault: Fault) -> Option<Plan> {
    let site = fault.site;
    let [option, array] = site.arguments() else { return None };
    let name = array.plain().filter(|it| syntax::is_name(it) && option.plain() == Some("-t"))?;
    if !matches!(site.name(), "mapfile" | "readarray") {
        return None;
    }
    let line = fault.fresh_name("line");
    let reader =
        format!("while IFS= read -r {line} || [ -n \"${line}\" ]; do {name}+=(\"${line}\"); done");
    let frame = format!("{name}=(stale)\n{CODE} <input\noutcome\nshow \"${{{name}[@]}}\"");
    let inputs =
        [r"printf ' one  two \n\n*\nback\\slash\n' >input", "printf 'unended' >input", ": >input"];
    let plan = inputs.into_iter().fold(Plan::new(words_span(site)?, frame), Plan::when);
    Some(plan.offer(format!("{{ {name}=(); {reader}; }}")))
}

/// `read -p prompt`, which prompts on standard error, and only at a terminal.
pub fn read_prompt(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.name() == "read")?;
    let flags = site.flags("adinNptu");
    let flag = flags.get('p').filter(|_| flags.flags.iter().all(|it| "rsp".contains(it.letter)))?;
    let prompt = flag.value.filter(|it| it.span != flag.word.span)?;
    let others = flag.word.plain()?.strip_suffix('p')?;
    let before = site.words().iter().take_while(|word| word.span != flag.word.span).last()?;
    let removal = match others {
        "-" => replace(Span { start: before.span.end, end: prompt.span.end }, ""),
        _ => replace(flag.word.span.to(prompt.span), others),
    };
    let names = flags.operands.iter().map(Word::plain).collect::<Option<Vec<_>>>()?;
    let names = if names.is_empty() { vec!["REPLY"] } else { names };
    let shown: String = names.iter().map(|name| format!(" \"${{{name}-}}\"")).collect();
    let span = words_span(site)?;
    let asks = format!("{{ [ ! -t 0 ] || printf '%s' {} >&2; ", fault.text(prompt.span));
    let plan = Plan::new(span, format!("{CODE} <input\noutcome\nshow{shown}"))
        .when(r"printf ' one  t\\wo three \n' >input")
        .when(": >input");
    // The sandbox has no terminal to show that a prompt stays one word.
    let is_one_word =
        prompt.flat_parts().all(|(part, is_quoted)| is_quoted || part.text().is_some());
    is_one_word
        .then(|| plan.offer_edits([insert(span.start, asks), removal, insert(span.end, "; }")]))
}

/// `[ "$(type -t name)" = function ]`
pub fn function_test(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.name() == "type")?;
    let [option, name] = site.arguments() else { return None };
    let test = site.parent().filter(|it| it.command().redirects.is_empty())?;
    let Condition::Primary(Primary::Binary { left, operator, right, .. }) =
        test.command().condition()?
    else {
        return None;
    };
    let not = if operator.plain()? == "!=" { "! " } else { "" };
    let is_that_test = option.plain() == Some("-t")
        && left.sole_part().is_some()
        && right.constant()? == "function";
    let plan =
        Plan::new(test.span(), format!("{CODE}\noutcome")).when("").when("shdrift_asked() { :; }");
    let frame_name = fault.text(name.span);
    let plan = match name.constant() {
        Some(name) => plan.when(format!("{name}() {{ :; }}")),
        None => plan.trying(["shdrift_asked", "ls", "cd"].map(String::from)),
    };
    is_that_test.then(|| plan.offer(format!("{not}typeset -f -- {frame_name} >/dev/null 2>&1")))
}

/// zsh's `which` is a builtin, and `command` passes it over for the program that bash runs.
pub fn which(fault: Fault) -> Option<Plan> {
    let name = fault
        .site
        .name_word()
        .filter(|it| it.plain() == Some("which") && fault.site.arguments().len() == 1)?;
    let frame = format!(
        "helper() {{ :; }}\nfor asked in ls no-such-program helper cd; do show \"$({CODE} $asked)\"; done"
    );
    Some(Plan::new(name.span, frame).offer("command which"))
}

pub fn unset_function(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.name() == "unset")?;
    let [word] = site.arguments() else { return None };
    let name = word.plain().filter(|name| site.all_writes(name).all(|it| it.site == site))?;
    let plan = Plan::new(word.span, format!("{name}() {{ :; }}\nunset {CODE}\ncommand -v {name}"));
    Some(plan.offer(format!("-f {name}")))
}

/// `SIGINT`, `int` and `ZERR`. One finding stands for all the conditions of a command.
pub fn trap_condition(fault: Fault) -> Option<Plan> {
    let conditions = fault.site.flags("").operands.get(1..)?;
    let portable = |word: &Word| {
        let name = word.plain()?.to_uppercase();
        Some(replace(
            word.span,
            if name == "ZERR" { "ERR" } else { name.trim_start_matches("SIG") },
        ))
    };
    let span = conditions.first()?.span.to(conditions.last()?.span);
    let frame = format!("trap ': handler' {CODE}\noutcome\ntrap >traps\ngrep -c handler traps");
    Some(
        Plan::new(span, frame)
            .offer_edits(conditions.iter().map(portable).collect::<Option<Vec<_>>>()?),
    )
}
