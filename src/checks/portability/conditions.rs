//! `[ … ]` and `[[ … ]]`: operators, and regular expressions.

use bstr::ByteSlice;

use super::facts::{reads, shown, value_where};
use super::frame;
use super::look::Look;
use super::subscripts::between_bash_and_zsh;
use crate::base::rule::Rule;
use crate::syntax::{Condition, Part, PartKind, Role, Word};
use crate::targets::{Shell, Shells};

const REGEX_SPECIALS: &str = r".[]()*+?^$|{}\";

pub fn check_test_command(look: Look) {
    let words = look.site.arguments();
    let words =
        if look.site.name() == "[" { &words[..words.len().saturating_sub(1)] } else { words };
    for (at, word) in words.iter().enumerate() {
        let opens =
            at == 0 || matches!(words[at - 1].constant().as_deref(), Some("!" | "(" | "-a" | "-o"));
        let has_operand =
            words.get(at + 1).is_some_and(|next| !matches!(next.plain(), Some("=" | "!=" | "==")));
        let (having, advice) = match (word.constant().as_deref(), opens) {
            (Some("=="), false) => (Shells::BASH_ZSH, "use a single `=`"),
            (Some("-v"), true) if has_operand => (Shells::BASH_ZSH, "use `[ -n \"${name+x}\" ]`"),
            (Some("-a"), true) if has_operand && words.len() < 4 => (Shells::BASH_ZSH, "use `-e`"),
            (Some("-o"), true) if has_operand && words.len() < 4 => {
                (Shells::BASH_ZSH, "look in `$-`")
            }
            (Some("-N"), true) if has_operand => (Shells::BASH_ZSH, "compare times with `-nt`"),
            (Some("<" | ">"), false) => (Shells::BASH_SH, "use `[[ … ]]`, `expr` or `sort`"),
            (Some("=~"), false) => (Shells::ZSH, "use `[[ … =~ … ]]` or `grep`"),
            (Some("-nt"), false) if look.is_crossed() => {
                words.get(at + 1).into_iter().for_each(|older| missing_older_file(look, older));
                continue;
            }
            (Some("-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge"), false) if look.is_crossed() => {
                empty_number(look, [&words[at - 1]].into_iter().chain(words.get(at + 1)));
                continue;
            }
            _ => continue,
        };
        missing_operator(look, word, having, advice);
    }
}

fn missing_operator(look: Look, operator: &Word, having: Shells, advice: &str) {
    let Some(clash) = look.only_in(having) else { return };
    let message = format!(
        "under {} the test has no {} operator, so it fails with an error",
        clash.wrong,
        look.quote(operator.span)
    );
    let test = look.text(look.site.span()).into_owned();
    let mut probe = clash.report(Rule::TestOperator, operator.span, message, advice);
    // A test that is false anyway fails in both shells, but with another status.
    probe.running(format!("{test}\necho \"status $?\""));
}

/// Only bash counts any file as newer than one that is missing.
fn missing_older_file(look: Look, older: &Word) {
    let is_named_once = |name: &str| look.site.unit.source.text.find_iter(name).nth(1).is_none();
    let Some(clash) =
        look.peculiar_to(Shells::BASH).filter(|_| older.plain().is_some_and(is_named_once))
    else {
        return;
    };
    let message = format!(
        "nothing here makes or tests for {}; while it is missing, `-nt` is true under bash and false under zsh and sh",
        look.quote(older.span)
    );
    let newer = look.site.arguments().iter().take_while(|it| it.plain() != Some("-nt")).last();
    let mut probe =
        clash.report(Rule::TestOperator, older.span, message, "test `[ ! -e file ] ||` first");
    probe
        .trying(&["file"])
        .after(super::examples::files_for(&look.text(newer.unwrap_or(older).span)));
}

/// zsh takes an empty operand for 0, where bash and sh fail.
fn empty_number<'p>(look: Look<'p>, operands: impl Iterator<Item = &'p Word<'p>>) {
    for word in operands.filter(|word| word.sole_parameter().is_some() && word.plain().is_none()) {
        let is_empty =
            look.site.values(word).iter().all(|value| value.constant().as_deref() == Some(""));
        let Some(clash) = look.peculiar_to(Shells::ZSH).filter(|_| is_empty) else { continue };
        let message =
            clash.contrast(word.span, "is empty and counts as 0", "is empty and fails the test");
        clash.report(Rule::TestOperator, word.span, message, "give it a default: `${name:-0}`");
    }
}

pub fn check_double_brackets(look: Look, condition: &Condition) {
    condition.each_primary(&mut |words, _| match &words.words().copied().collect::<Vec<_>>()[..] {
        [operator, _] if operator.plain() == Some("-R") => {
            missing_operator(look, operator, Shells::BASH_SH, "avoid name references")
        }
        [subject, operator, regex] if operator.plain() == Some("=~") && look.is_crossed() => {
            regex_parsing(look, regex);
            regex_quoting(look, subject, regex);
            captures(look, regex);
        }
        [_, operator, _] if matches!(operator.plain(), Some("-pcre-match" | "-regex-match")) => {
            missing_operator(look, operator, Shells::ZSH_SH, "use `=~` or `grep`");
        }
        [operator, option] if operator.plain() == Some("-o") => {
            let is_known = option.plain().is_none_or(super::builtin_options::is_bash_set_option);
            let Some(clash) =
                look.only_in(Shells::ZSH_SH).filter(|_| !is_known && look.is_meant_for(Shell::Zsh))
            else {
                return;
            };
            let message = format!(
                "bash has no option {}, so the test is always false",
                look.quote(option.span)
            );
            let set = frame::only_in_zsh(&format!("setopt {} 2>/dev/null", look.text(option.span)));
            let advice = "test `$-`, or `shopt -q` under bash";
            clash
                .report(Rule::TestOperator, option.span, message, advice)
                .running(frame::word(look.site, option, Role::TestOperand))
                .after(set);
        }
        [left, operator, right]
            if matches!(operator.plain(), Some("-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge"))
                && look.is_crossed() =>
        {
            [left, right]
                .into_iter()
                .for_each(|operand| super::arithmetic::check_operand(look, operand));
        }
        _ => {}
    });
}

const KEEP_IN_VARIABLE: &str = "keep the expression in a variable, and use that without quotes";

/// zsh reads the expression as an ordinary word, in which a bare `|` ends the command.
fn regex_parsing(look: Look, regex: &Word) {
    let mut depth = 0;
    let has_bare_bar = regex.parts.iter().filter_map(Part::bare).flat_map(str::chars).any(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == '|' && depth == 0 || matches!(c, '<' | '>' | ';' | '&')
    });
    let Some(clash) = look.only_parsed_by(Shells::BASH_SH).filter(|_| has_bare_bar) else { return };
    clash
        .report(Rule::RegexSyntax, regex.span, clash.syntax_error(regex.span), KEEP_IN_VARIABLE)
        .running(frame::word(look.site, regex, Role::Regex));
}

/// bash makes quoted characters literal; zsh only takes the quotes off.
fn regex_quoting(look: Look, subject: &Word, regex: &Word) {
    // An unquoted dot still matches a dot, so that takes a subject with something else in its place.
    let has_dotless_subject = look
        .site
        .values(subject)
        .iter()
        .any(|it| it.constant().is_some_and(|text| !text.is_empty() && !text.contains('.')));
    let is_special = |c| REGEX_SPECIALS.contains(c) && (c != '.' || has_dotless_subject);
    let mut is_in_class = false;
    let quoted_special = regex.flat_parts().find_map(|(part, in_quotes)| match &part.kind {
        PartKind::Bare(text) => {
            is_in_class =
                text.rfind(['[', ']']).map_or(is_in_class, |at| text.as_bytes()[at] == b'[');
            None
        }
        PartKind::Parameter(_) if in_quotes => {
            value_where(look.site, part, |it| it.has_text(is_special))
        }
        _ => part.text().filter(|text| !is_in_class && text.contains(is_special)).map(String::from),
    });
    let Some(text) = quoted_special else { return };
    let Some(clash) = between_bash_and_zsh(look, |shell| shell) else { return };
    let message = clash.contrast(
        regex.span,
        &format!("has {} as part of the expression, in spite of the quoting", shown(&text)),
        &format!("has {} as plain text", shown(&text)),
    );
    let spelt = look.text(regex.span);
    let example = super::examples::example_match(
        &regex
            .flat_parts()
            .map(|(part, _)| part.text().unwrap_or(text.as_str().into()))
            .collect::<String>()
            .replace(['^', '$', '+', '*', '?'], ""),
    );
    let literal: String = regex
        .flat_parts()
        .map(|(part, quoted)| match part.bare().filter(|_| !quoted) {
            Some(bare) => {
                super::examples::example_match(&bare.replace(['^', '$', '+', '*', '?'], ""))
            }
            None => part.text().map_or(text.clone(), String::from),
        })
        .collect();
    let mut probe = clash.report(Rule::RegexQuoting, regex.span, message, KEEP_IN_VARIABLE);
    probe.running(frame::word(look.site, regex, Role::Regex));
    // Where the script's own subject is settled, no other one matters.
    let is_settled = look.site.constant(subject).is_some();
    for subject in [literal.replace('.', "x"), literal, example].into_iter().filter(|_| !is_settled)
    {
        probe.or_running(format!("[[ '{}' =~ {spelt} ]]\noutcome", subject.replace('\'', "")));
    }
}

/// A match overwrites `match` and `MATCH` in zsh.
fn captures(look: Look, regex: &Word) {
    let site = look.site;
    let is_own = |name| {
        site.reaching(name).is_closed && site.later_in_scope().take(100).any(|it| reads(it, name))
    };
    let Some(name) = ["match", "MATCH"]
        .into_iter()
        .find(|name| look.written_for() != Some(Shell::Zsh) && is_own(name))
    else {
        return;
    };
    let Some(clash) = look.peculiar_to_zsh_unless("bashrematch", true) else { return };
    let message = format!("under zsh a successful `=~` overwrites the script's own `{name}`");
    let code = format!("{}\nshow \"${name}\"", frame::word(site, regex, Role::Regex));
    clash
        .report(Rule::ReservedVariable, regex.span, message, format!("rename `{name}`"))
        .running(code);
}
