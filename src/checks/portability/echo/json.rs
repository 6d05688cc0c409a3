//! Text that its use shows to be JSON, and so to hold backslashes, on its way through `echo`.

use crate::base::rule::Rule;
use crate::checks::portability::context::CheckContext;
use crate::checks::portability::facts;
use crate::checks::rewrite::quote;
use crate::semantic::{Piece, PieceKind, Site, Slot, Value, Written, trace, writes_of};
use crate::syntax::{CommandKind, PartKind, RedirectKind, Word, is_name};
use crate::targets::{Feature, Shell, Shells};

const SAMPLE: &str = r#"{"text":"one\ntwo"}"#;

/// Through how many functions and variables the text is followed, and how far at each.
const MOST_DEPTH: usize = 3;
const MOST_CALLERS: usize = 8;
const MOST_COMMANDS: usize = 60;

/// `interprets` says whether a shell's `echo` interprets backslashes in this command.
pub fn check(cx: CheckContext, texts: &[Word], interprets: impl Fn(Shell) -> bool) {
    let site = cx.site;
    let [word] = texts else { return };
    let Some(part) = word.sole_part().filter(|it| it.text().is_none()) else { return };
    // The search for options comes last, since it costs the most.
    let may_turn = cx.running.any_has(Feature::EchoEscapes) || cx.is_crossed();
    let Some(reader) = may_turn.then(|| reader_of_output(site, MOST_DEPTH)).flatten() else {
        return;
    };
    let turning = cx.running.filter(&interprets);
    // Code for one shell that can turn the escapes off may well rely on a setting out of sight.
    let is_excused = |shell: Shell| {
        shell.has(Feature::EchoOptions) && !cx.involved().iter().any(|it| !interprets(it))
    };
    if turning.iter().all(is_excused) {
        return;
    }
    let keeping = ((Shells::ALL - Feature::EchoEscapes.shells()) | cx.running) - turning;
    let diff = cx.lacking_row(keeping).and_then(|it| it.unless(is_excused));
    let Some(diff) = diff.filter(|_| site.values(word).iter().any(is_free)) else { return };
    let is_report = |value: &Value| {
        let source = source_of(site, value);
        source.is_some_and(|it| {
            takes_number(site) && it.name() != "cat" || !it.subtree().any(passes_text_on)
        })
    };
    let is_slight = !cx.is_crossed() && site.values(word).iter().all(is_report);
    let diff = diff.slight_if(is_slight, "a program's report of figures seldom holds a backslash");
    let message = format!(
        "{} is JSON for {reader}; under {} `echo` interprets its `\\n` and `\\\\`, which corrupts it",
        cx.quote(word.span),
        diff.wrong
    );
    let advice = format!("use `printf '%s\\n' \"{}\"`", cx.text(part.span));
    let mut probe = diff.report(Rule::EchoEscapes, word.span, message, advice);
    probe.running(cx.text(site.words()[0].span.to(word.span)));
    probe.trying(&[SAMPLE]).fixed_by(&[super::fix_echo]);
    probe.subject = Some(if is_slight { "figures" } else { "JSON" }.to_owned());
    // Samples go to plain variables only, so an element or a command gets its text here.
    if let Some(parameter) = part.parameter()
        && let Some(subscript) = parameter.subscripts.first()
    {
        let key = if parameter.is_whole_list() { "1".into() } else { cx.text(subscript.span) };
        probe.after(format!("{}[{key}]={}", parameter.name, quote(SAMPLE)));
    }
    let last = site.children_in(Slot::Substitution(part.span.start)).last();
    let source = last.map(|it| if is_pipeline(it) { it.last_child().unwrap_or(it) } else { it });
    if let Some(name) = source.map(Site::name).filter(|it| is_name(it) && *it != "printf") {
        probe.after(format!("{name}() {{ printf '%s\\n' {}; }}", quote(SAMPLE)));
    }
}

/// The command that prints the whole of a value.
fn source_of<'p>(site: Site<'p>, value: &Value) -> Option<Site<'p>> {
    let [Piece { kind: PieceKind::Output(unit, node), .. }] = value.pieces[..] else { return None };
    Some(site.project.site(unit, node))
}

/// Whether what a command prints may be a person's or a server's text.
fn passes_text_on(site: Site) -> bool {
    matches!(site.name(), "aws" | "cat" | "curl" | "echo" | "gh" | "jq" | "printf" | "wget")
        || site.callee().is_some()
}

/// Whether the next stage picks one field with no `-r`, which would leave a string in its quotes.
fn takes_number(echo: Site) -> bool {
    let next = echo.parent().and_then(|it| it.children_in(Slot::Stage(1)).next());
    let is_field = |filter: &str| {
        filter.len() > 1
            && filter.starts_with('.')
            && !filter.contains(['|', ','])
            && !filter.contains("[]")
    };
    next.is_some_and(|it| matches!(it.arguments(), [filter] if filter.constant().is_some_and(|it| is_field(&it))))
}

/// Whether the whole text comes from outside the script. JSON that it spells shows its own escapes.
fn is_free(value: &Value) -> bool {
    matches!(&value.pieces[..], [only] if !only.is_known() && only.kind != PieceKind::Number)
}

fn is_pipeline(site: Site) -> bool {
    matches!(site.kind(), CommandKind::Pipeline(_))
}

/// What takes this command's output for JSON, as a message names it.
fn reader_of_output(site: Site, depth: usize) -> Option<String> {
    for step in site.lineage_in_scope() {
        if let Some(redirect) = step.command().redirects.iter().rfind(|it| it.diverts(1)) {
            let is_file = matches!(redirect.kind, RedirectKind::Write | RedirectKind::Append);
            return reader_of_file(step, &redirect.target).filter(|_| is_file);
        }
        match step.slot() {
            Slot::Stage(stage) if !facts::is_last_stage(step) => {
                let next = step.parent()?.children_in(Slot::Stage(stage + 1)).next()?;
                let passes_on = next.callee().is_none()
                    && matches!(next.name(), "cat" | "tee" | "head" | "tail" | "tr" | "grep");
                return if passes_on {
                    reader_of_output(next, depth)
                } else {
                    reader_of_input(next, depth)
                };
            }
            Slot::Substitution(start) => {
                return reader_of_substitution(step.parent()?, start, depth);
            }
            Slot::Top | Slot::Stage(_) | Slot::Body(_) | Slot::Condition(_) | Slot::Operand(_) => {}
        }
    }
    let depth = depth.checked_sub(1)?;
    let function = site.function().filter(|it| prints_nothing_else(*it, site))?;
    function.callers().take(MOST_CALLERS).find_map(|call| reader_of_output(call, depth))
}

/// A function that prints several things may give JSON in one case and a message in another.
fn prints_nothing_else(function: Site, printer: Site) -> bool {
    let is_free_text = |word: &Word| word.sole_part().is_some_and(|it| it.text().is_none());
    let prints = |it: Site| {
        matches!(it.name(), "echo" | "printf")
            && it.arguments().last().is_some_and(is_free_text)
            && !it.is_in_subshell()
            && !it.redirects_in_force().any(|it| it.diverts(1))
    };
    let text = |it: Site| it.arguments().last().map(|word| it.text(word.span).into_owned());
    function.subtree().all(|it| !prints(it) || text(it) == text(printer))
}

fn reader_of_file(writer: Site, file: &Word) -> Option<String> {
    let last_text = file.flat_parts().last().and_then(|(part, _)| part.text());
    if last_text.is_some_and(|it| it.ends_with(".json")) {
        return Some("a `.json` file".to_owned());
    }
    let is_file = |word: &Word| writer.text(word.span) == writer.text(file.span);
    let opens_file = |it: &Site| {
        it.arguments().last().is_some_and(is_file)
            || it
                .command()
                .redirects
                .iter()
                .any(|it| it.feeds_standard_input() && is_file(&it.target))
    };
    writer.later_in_scope().take(MOST_COMMANDS).filter(opens_file).find_map(parser)
}

/// For the substitution that begins at `start` in the command `user`.
fn reader_of_substitution(user: Site, start: u32, depth: usize) -> Option<String> {
    let is_it = |word: &Word| word.sole_part().is_some_and(|it| it.span.start == start);
    let writes = writes_of(user);
    let Some(write) = writes.iter().find(|it| matches!(it.what, Written::Scalar(to) if is_it(to)))
    else {
        return reader_of_word(user, &is_it, depth);
    };
    let depth = depth.checked_sub(1)?;
    let reads = |word: &Word| {
        word.sole_parameter().is_some_and(|it| it.is_plain() && it.name == write.name)
    };
    let gets_value =
        |it: Site| it.reaching(&write.name).assignments.iter().any(|it| it.site == user);
    let mut later = user.later_in_scope().take(MOST_COMMANDS);
    later.find_map(|it| reader_of_word(it, &reads, depth).filter(|_| gets_value(it)))
}

/// What takes a word of this command for JSON.
fn reader_of_word(site: Site, is_it: &dyn Fn(&Word) -> bool, depth: usize) -> Option<String> {
    let mut inputs = site.command().redirects.iter().filter(|it| it.feeds_standard_input());
    if inputs.any(|it| is_it(&it.target)) {
        return reader_of_input(site, depth);
    }
    let at = site.arguments().iter().position(is_it)?;
    let option = at.checked_sub(2).and_then(|at| site.arguments()[at].plain());
    let is_process = site.arguments()[at]
        .any_part(|part| matches!(part.kind, PartKind::Process { is_output: false, .. }));
    match (site.name(), site.arguments()) {
        ("echo", [_]) | ("printf", [_, _]) => reader_of_output(site, depth),
        _ if option == Some("--argjson") => Some(format!("`{}`", trace::program(site))),
        _ => parser(site).filter(|_| is_process),
    }
}

/// The parser that this command is, or that its function begins with.
fn reader_of_input(site: Site, depth: usize) -> Option<String> {
    let Some(function) = site.callee() else { return parser(site) };
    let is_preamble = |it: &Site| it.words().is_empty() || it.name() == "local";
    let first = function.subtree().take(MOST_COMMANDS).find(|it| !is_preamble(it))?;
    let has_own_input = first.command().redirects.iter().any(|it| it.feeds_standard_input());
    reader_of_input(first, depth.checked_sub(1)?).filter(|_| !has_own_input)
}

/// The program, if it parses its input as JSON.
fn parser(site: Site) -> Option<String> {
    let (first, arguments) = site.launched().split_first()?;
    // `"$JQ"` says what it holds.
    let program = match first.sole_parameter() {
        Some(parameter) => parameter.name.to_lowercase().split('_').next()?.to_owned(),
        None => trace::program(site).into_owned(),
    };
    let texts = || arguments.iter().map(|it| it.leading_text().0);
    let says = |wanted: &str| texts().any(|it| it.contains(wanted));
    let ignores_json = |option: String| match option.strip_prefix('-') {
        Some("-raw-input" | "-null-input") => true,
        Some(letters) => {
            letters.bytes().all(|it| it.is_ascii_alphabetic()) && letters.contains(['R', 'n'])
        }
        None => false,
    };
    let parses = match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "jq" | "gojq" | "jaq" => !texts().any(ignores_json),
        "json_pp" | "json_xs" | "json_reformat" | "json_verify" | "jshon" | "jsonfilter"
        | "jsonlint" | "gron" => true,
        "python" => {
            says("json.tool") || says("json.load(sys.stdin") || says("json.loads(sys.stdin")
        }
        "node" => says("JSON.parse") && (says("stdin") || says("readFileSync(0")),
        "ruby" => says("JSON.parse(STDIN") || says("JSON.parse($stdin"),
        _ => false,
    };
    parses.then(|| format!("`{program}`"))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use crate::checks::portability::tests::expect;
    let hits = &[
        r#"echo "$1" | jq -r .a"#,
        r#"x=$(curl a); echo $x | tee log | /usr/bin/jq .a"#,
        r#"echo "$(curl a)" | python3 -m json.tool"#,
        r#"echo "$x" | python -c 'import json, sys; print(json.load(sys.stdin))'"#,
        r#"get() { jq -r ".$1"; }; echo "$x" | get a"#,
        r#"get() { x=$(curl a); echo "$x"; }; y=$(get); printf %s "$y" | "$JQ" ."#,
        r#"echo "$x" >"$1/reply.json""#,
        r#"echo "$x" >"$1"; jq . "$1""#,
        r#"f() { echo "$x" | jq .a; echo "$x" | jq .b; }"#,
    ];
    let misses = &[
        r#"printf '%s\n' "$1" | jq .a"#,
        r#"echo "$1" | jq -Rs ."#,
        r#"echo "$1" | base64 -d | jq ."#,
        r#"x='{"a": 1}'; echo "$x" | jq .a"#,
        r#"echo "{\"a\": $1}" | jq .a"#,
        r#"f() { a && echo "$code" || printf %s "$body"; }; f | jq .a"#,
        r#"f() { echo "$1" >&2; }; f "$x" | jq .a"#,
        r#"y=$(echo "$x"); y=$(curl a); printf %s "$y" | jq ."#,
    ];
    for direction in ["bash under zsh", "bash under sh", "sh under sh"] {
        expect(Rule::EchoEscapes, direction, hits, misses);
    }
    for direction in ["bash under bash", "zsh under zsh", "zsh under bash"] {
        expect(Rule::EchoEscapes, direction, &[], hits);
    }
    let misses = &[r#"echo -E "$1" | jq ."#, r#"echo -e "$1" | jq ."#];
    expect(Rule::EchoEscapes, "bash under zsh", &[r#"jq . <(echo "$1")"#], misses);
}
