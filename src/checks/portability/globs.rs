//! Patterns: zsh's own operators, bash's extended globs, and what happens when nothing matches.

use super::frame;
use super::look::Look;
use super::words::Expansion;
use crate::chain::{Host, Site, Slot};
use crate::shell::{Shell, Shells};
use crate::source::Span;
use crate::syntax::{CommandKind, Operator, OperatorKind, Part, PartKind, Role, Word};

pub fn check(look: Look, word: &'static Word, role: Role) {
    let special = word
        .parts
        .iter()
        .find(|part| matches!(part.kind, PartKind::NumberGlob | PartKind::Group { .. }));
    match special.map(|part| (part, &part.kind)) {
        Some((part, PartKind::Group { prefix, inner })) => {
            group(look, word, role, part, *prefix, inner)
        }
        Some((part, _)) => number_glob(look, word, role, part.span),
        None if look.is_crossed() && role != Role::Value && role != Role::TestOperand => {
            zsh_operators(look, word, role);
            negated_class(look, word, word.span, || frame::word(look.site, word, role));
            if role.is_split() {
                recursive(look, word);
                no_match(look, word, role);
            }
        }
        None => {}
    }
}

fn number_glob(look: Look, word: &Word, role: Role, span: Span) {
    let Some(clash) = look.only_parsed_by(Shells::ZSH) else { return };
    let message = match role {
        Role::Argument if word.span.end > span.end => format!(
            "under {} {} is two redirections, not a pattern for numbers",
            clash.wrong,
            look.quote(span)
        ),
        _ => clash.syntax_error(span),
    };
    let advice = "use `case $name in '' | *[!0-9]*) …`, or `[[ $name =~ ^[0-9]+$ ]]`";
    let mut probe = clash.report("number-glob", span, message, advice);
    probe.running(frame::word(look.site, word, role)).trying(&["4242", "text"]);
    if role.is_split() {
        probe.after(files_for(&example_match(&look.text(word.span))));
    }
}

/// Whether the text in final parentheses reads as glob qualifiers, such as `N.` or `om[1]`.
fn is_qualifier(inside: &str) -> bool {
    let is_simple = inside
        .chars()
        .all(|c| "/F.@=p*%rwxAIERWXsStUGNDnMT^-,oOmacLlkhdY+0123456789[]".contains(c));
    !inside.is_empty()
        && !inside.contains('|')
        && (is_simple
            || inside.starts_with("#q")
            || inside.contains(':')
            || inside.starts_with(['e', '+']))
}

fn group(look: Look, word: &Word, role: Role, part: &Part, prefix: Option<u8>, inner: &Word) {
    let site = look.site;
    let inside = look.text(inner.span);
    // bash takes `name=(…)` as an argument of these too.
    if matches!(site.name(), "eval" | "let" | "alias") && look.text(word.span).contains("=(") {
        return;
    }
    let qualifies = part.span.end == word.span.end
        && is_qualifier(&inside)
        && (!role.is_pattern() || inside.starts_with("#q"))
        && (prefix.is_some() || word.parts.len() > 1);
    let has_extglob = site.has_option(Shell::Bash, "extglob");
    let is_zsh_spelling = look.written_for() == Some(Shell::Zsh)
        && !site.has_option(Shell::Zsh, "kshglob")
        || qualifies
            && prefix == Some(b'*')
            && !has_extglob
            && (inside.contains(['N', '.', '/']) && inside.len() <= 4 || inside.contains("om"));
    if prefix.is_some() && !is_zsh_spelling {
        return extended_glob(look, word, role, part.span, has_extglob);
    }
    let reads_as_extglob = prefix.is_some() && (has_extglob || role == Role::TestPattern);
    let clash =
        if reads_as_extglob { look.only_in(Shells::ZSH) } else { look.only_parsed_by(Shells::ZSH) };
    let Some(clash) = clash else { return };
    let span = Span { start: part.span.start + u32::from(prefix.is_some()), ..part.span };
    let (rule, advice) = match qualifies {
        true => (
            "glob-qualifier",
            "loop over the plain pattern and test each name, as in `[ -e \"$f\" ] || continue`; or use `find`",
        ),
        false => (
            "zsh-glob-operator",
            "list the alternatives as separate patterns, or use `[[ … =~ … ]]`",
        ),
    };
    let message = match reads_as_extglob {
        true => format!(
            "under {} {} is an extended glob, and matches other text than in zsh",
            clash.wrong,
            look.quote(part.span)
        ),
        false => clash.syntax_error(span),
    };
    let mut probe = clash.report(rule, span, message, advice);
    probe.running(frame::word(site, word, role));
    if role.is_split() {
        let pattern =
            look.text(if qualifies { Span { end: span.start, ..word.span } } else { word.span });
        probe.trying(&["folder"]).after(files_for(&example_match(&pattern)));
    } else if reads_as_extglob {
        probe.or_running(format!(
            "[[ '{}' == {} ]]\noutcome",
            example_match(&look.text(word.span)),
            look.text(word.span)
        ));
    }
}

fn extended_glob(look: Look, word: &Word, role: Role, span: Span, has_extglob: bool) {
    let code = frame::word(look.site, word, role);
    let advice = "list the alternatives as separate patterns, or use `[[ … =~ … ]]`";
    if let Some(clash) = look.only_parsed_by(Shells::BASH_ZSH) {
        clash
            .report("extended-glob", span, clash.syntax_error(span), advice)
            .running(&code)
            .after("command shopt -s extglob 2>/dev/null");
    }
    let is_on_in_bash =
        has_extglob || role == Role::TestPattern || look.written_for() != Some(Shell::Zsh);
    let understands = |shell| {
        if shell == Shell::Zsh { look.site.has_option(shell, "kshglob") } else { is_on_in_bash }
    };
    let Some(clash) = super::subscripts::between_bash_and_zsh(look, understands) else { return };
    let message = format!(
        "{} is an extended glob under {}; under {} it matches other text, or is an error",
        look.quote(span),
        clash.reference,
        clash.wrong
    );
    let example = example_match(&look.text(word.span));
    let mut probe = clash.report("extended-glob", span, message, advice);
    probe.running(code).after("if [ -n \"${BASH_VERSION-}\" ]; then shopt -s extglob; fi");
    probe.or_running(format!("[[ '{example}' == {} ]]\noutcome", look.text(word.span)));
    if role.is_split() {
        probe.after(files_for(&example));
    }
}

fn bare_text(word: &Word) -> String {
    word.parts.iter().map(|part| part.bare().unwrap_or("_")).collect()
}

/// `^a`, `a~b` and `a#`, once `extendedglob` is on.
fn zsh_operators(look: Look, word: &Word, role: Role) {
    let text = bare_text(word).replace("[^", "[");
    let has_operator = text.contains('^')
        || text
            .get(1..)
            .is_some_and(|rest| rest.contains('#') || rest.contains('~') && text.contains('*'));
    if !has_operator {
        return;
    }
    let Some(clash) = look.differing(|shell| {
        Some(shell == Shell::Zsh && look.site.has_option(shell, "extendedglob"))
    }) else {
        return;
    };
    let message = clash.contrast(
        word.span,
        "has a pattern operator, as `extendedglob` is on",
        "has a plain `^`, `~` or `#`",
    );
    let mut probe = clash.report(
        "zsh-glob-operator",
        word.span,
        message,
        "quote it if it is text; else filter with `case` or `[[ … =~ … ]]`",
    );
    probe.running(frame::word(look.site, word, role)).after(if role.is_split() {
        "touch a.c b.o"
    } else {
        ""
    });
}

/// dash takes only `!` for "none of".
fn negated_class(look: Look, pattern: &Word, span: Span, code: impl Fn() -> String) {
    let Some(clash) = look.peculiar_to(Shells::SH).filter(|_| bare_text(pattern).contains("[^"))
    else {
        return;
    };
    let message = format!(
        "`[^…]` in {} negates under bash and zsh; under sh it matches a `^`",
        look.quote(span)
    );
    clash.report("extended-glob", span, message, "use `[!…]`").running(code());
}

/// The pattern of `${name#pattern}` or `${name/pattern/…}`.
pub fn check_operand(look: Look, it: Expansion, operator: &Operator) {
    if !matches!(operator.kind, OperatorKind::Trim | OperatorKind::Replace) {
        return;
    }
    let (span, text) = (it.part.span, bare_text(&operator.operand));
    let code = || frame::quoted(look.site, span);
    negated_class(look, &operator.operand, span, code);
    let outside_classes: String = text
        .split('[')
        .enumerate()
        .map(|(n, it)| if n == 0 { it } else { it.split_once(']').map_or(it, |(_, after)| after) })
        .collect();
    let is_extglob =
        ["+(", "*(", "?(", "@(", "!("].iter().any(|opener| outside_classes.contains(opener))
            && look.site.has_option(Shell::Bash, "extglob");
    let has_number =
        operator.operand.parts.iter().any(|part| matches!(part.kind, PartKind::NumberGlob));
    let has_repeat = outside_classes.get(1..).is_some_and(|it| it.contains('#'))
        && look.site.has_option(Shell::Zsh, "extendedglob");
    let (rule, clash, in_zsh, elsewhere) = if is_extglob {
        (
            "extended-glob",
            look.peculiar_to_zsh_unless("kshglob", true),
            "has a plain character and a group",
            "has an extended glob",
        )
    } else if has_number {
        (
            "number-glob",
            look.peculiar_to(Shells::ZSH),
            "matches a number",
            "matches the characters themselves",
        )
    } else if has_repeat || outside_classes.contains(['(', ')']) && outside_classes != ")" {
        (
            "zsh-glob-operator",
            look.peculiar_to_zsh_unless("shglob", true),
            "has pattern operators, and fails if they do not pair up",
            "matches the characters themselves",
        )
    } else {
        return;
    };
    let Some(clash) = clash else { return };
    let advice = "quote what is text; use `sed`, or several expansions, for the rest";
    let mut probe = clash.report(rule, span, clash.contrast(span, in_zsh, elsewhere), advice);
    probe.running(code());
    if look
        .site
        .values_of_variable(&it.parameter.name)
        .iter()
        .any(|value| value.constant().is_none())
    {
        probe.given(&it.parameter.name, example_match(&look.text(operator.operand.span)));
    }
}

fn recursive(look: Look, word: &Word) {
    let text = bare_text(word);
    let has_folders = text.starts_with("**/") || text.contains("/**/") || text.contains("***/");
    if !has_folders && !text.ends_with("**") {
        return;
    }
    let recurses = |shell| {
        Some(match shell {
            Shell::Zsh => has_folders,
            Shell::Bash => look.site.has_option(shell, "globstar") && !text.contains("***"),
            Shell::Sh => false,
        })
    };
    let Some(clash) = look.differing(recurses) else { return };
    let message = format!(
        "`**` in {} goes down to any depth under one of {} and {}, and one level under the other",
        look.quote(word.span),
        clash.reference,
        clash.wrong
    );
    let example =
        example_match(&look.text(word.span).replace("***", "**").replace("**", "one/two"));
    let mut probe = clash.report("recursive-glob", word.span, message, "use `find`");
    probe
        .running(frame::fields(look.site, word.span))
        .trying(&["folder"])
        .after(files_for(&example));
}

/// Why the script seems to expect that a pattern may match nothing.
fn expects_no_match(site: Site, word: &Word, role: Role) -> Option<&'static str> {
    let (text, whole) = (bare_text(word), word.leading_text().0);
    let position = site.arguments().iter().position(|it| std::ptr::eq(it, word));
    let previous = position.and_then(|at| site.arguments().get(at.checked_sub(1)?)?.plain());
    let is_for_command = whole.starts_with('-')
        || whole.contains("://")
        || whole.contains(":/")
        || text.contains("=")
        || matches!(
            previous,
            Some(
                "-name"
                    | "-iname"
                    | "-path"
                    | "--include"
                    | "--exclude"
                    | "-e"
                    | "install"
                    | "remove"
                    | "purge"
                    | "--list"
                    | "-l"
            )
        )
        || matches!(
            site.name(),
            "tr" | "unset" | "apt" | "apt-get" | "yum" | "dnf" | "pip" | "pip3" | "expr" | "let"
        )
        || !text.contains('*')
            && !text.contains('/')
            && role == Role::Argument
            && (text.ends_with([']', '?']) || text.starts_with('[') || !text.contains(']'));
    if is_for_command {
        return Some("it is meant as text for the command");
    }
    let tests_existence = |it: Site| {
        let text = it.text(it.span());
        (matches!(it.kind(), CommandKind::Test(_)) || matches!(it.name(), "[" | "test"))
            && (["-e ", "-f ", "-d ", "-r ", "-x ", "-L ", "-s "]
                .iter()
                .any(|flag| text.contains(flag))
                || text.contains('*'))
    };
    let opening = match site.kind() {
        CommandKind::For(_) => site.children_in(Slot::Body(0)).next(),
        _ if role == Role::Item || site.name() == "set" => site.later_siblings().next(),
        _ => Some(site),
    };
    let hides_failure =
        |it: Site| site.is_loop() && it.command().redirects.iter().any(|it| it.diverts(2));
    if opening
        .is_some_and(|first| hides_failure(first) || first.subtree().take(4).any(tests_existence))
    {
        return Some("the script tests for that case");
    }
    let is_silenced = site.redirects_in_force().any(|it| {
        it.diverts(2) && it.target.plain().is_some_and(|it| it == "/dev/null" || it == "1")
    });
    let is_forced = site.name() == "rm" && site.flags("").has('f');
    // zsh skips a whole command for one pattern, so its other files go unserved.
    if is_forced
        || is_silenced
            && site.flags("").operands.iter().filter(|it| bare_text(it).contains('*')).count() > 1
    {
        return Some("the command is meant to put up with that");
    }
    site.has_option(Shell::Bash, "nullglob").then_some("`nullglob` is on only in bash")
}

fn no_match(look: Look, word: &Word, role: Role) {
    let (site, text) = (look.site, bare_text(word));
    let has_class = text.find('[').is_some_and(|at| text.len() > at + 1 && text != "[[");
    let is_name = site.words().first().is_some_and(|name| std::ptr::eq(name, word));
    let follows_parameter = word.parts.windows(2).any(|pair| {
        pair[0].parameter().is_some_and(|it| !it.braced)
            && pair[1].bare().is_some_and(|it| it.starts_with('['))
    });
    let is_typed = site.unit.host() == Some(Host::Keys);
    if !text.contains(['*', '?']) && !has_class
        || is_name
        || follows_parameter
        || is_typed
        || site.name() == "noglob"
    {
        return;
    }
    if look.written_for() == Some(Shell::Zsh) {
        return dropped_only_in_zsh(look, word);
    }
    let is_made = |pattern: &str| {
        site.calls_in_unit("touch")
            .filter(|it| it.node < site.node)
            .flat_map(Site::arguments)
            .filter_map(Word::plain)
            .any(|file| crate::chain::pattern_matches(pattern, file))
    };
    let Some(reason) =
        expects_no_match(site, word, role).filter(|_| !word.plain().is_some_and(is_made))
    else {
        return;
    };
    let outcome = |shell| {
        let is_off = |name| site.option(shell, name) == Some(false);
        Some(match shell {
            _ if is_off("glob") || shell != Shell::Zsh && site.has_option(shell, "f") => "kept",
            _ if site.has_option(shell, "nullglob") => "dropped",
            Shell::Zsh if !is_off("nomatch") => "fatal",
            _ => "kept",
        })
    };
    // A script that tests for the leftover pattern is right whether it is kept or dropped.
    let Some(clash) = look.differing(|shell| outcome(shell).map(|it| it == "fatal")) else {
        return;
    };
    let message = format!(
        "when {} matches no file, zsh stops with \"no matches found\", though {reason}",
        look.quote(word.span)
    );
    let advice =
        "quote it if it is text; else use `find`, or `setopt local_options no_nomatch` under zsh";
    clash
        .report("glob-no-match", word.span, message, advice)
        .running(frame::fields(site, word.span))
        .trying(&["folder"]);
}

/// For a `setopt nullglob` that is guarded or silenced, with nothing in its place for bash.
fn dropped_only_in_zsh(look: Look, word: &Word) {
    let setter = look
        .site
        .option_setter(Shell::Zsh, "nullglob")
        .and_then(|(is_on, setter)| setter.filter(|_| is_on));
    let is_quiet = |it: Site| it.reach() != Shells::ALL || !it.command().redirects.is_empty();
    let is_tested = expects_no_match(look.site, word, Role::Item).is_some();
    let Some(clash) = look
        .differing(|shell| Some(look.site.has_option(shell, "nullglob")))
        .filter(|_| setter.is_some_and(is_quiet) && !is_tested)
    else {
        return;
    };
    let message = clash.contrast(
        word.span,
        "vanishes when it matches no file, as `nullglob` is on",
        "stays as it is spelt when it matches no file",
    );
    clash
        .report(
            "glob-no-match",
            word.span,
            message,
            "give bash `shopt -s nullglob`, or test each name with `[ -e … ]`",
        )
        .running(frame::fields(look.site, word.span))
        .trying(&["folder"]);
}

/// Some text that a pattern matches, as far as a glance can tell.
pub fn example_match(pattern: &str) -> String {
    let mut example = String::new();
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        let mut up_to =
            |closer: char| chars.by_ref().take_while(|&c| c != closer).collect::<String>();
        match c {
            '[' => example.extend(
                up_to(']')
                    .chars()
                    .next()
                    .map(|first| if "!^[".contains(first) { '7' } else { first }),
            ),
            '<' => example.push_str(up_to('>').split('-').find(|it| !it.is_empty()).unwrap_or("7")),
            '(' => {
                example.push_str(&example_match(up_to(')').split('|').next().unwrap_or_default()))
            }
            '@' | '+' | '*' | '?' | '!' if chars.peek() == Some(&'(') => {}
            '*' | '?' => example.push('x'),
            '\\' | '\'' => {}
            _ => example.push(c),
        }
    }
    example
}

/// Commands that make a file of this name, which may hold variables, in the probe's folder.
pub fn files_for(example: &str) -> String {
    let name = example.replace('"', "");
    if name.starts_with(['/', '~']) || name.contains(['`', '(', '\n']) || name.is_empty() {
        return String::new();
    }
    format!("{{ mkdir -p \"$(dirname \"{name}\")\" && touch \"{name}\"; }} 2>/dev/null")
}
