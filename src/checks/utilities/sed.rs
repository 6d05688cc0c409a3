//! sed: editing in place, its commands and its patterns.

use itertools::Itertools;

use super::call::{Call, Fault, quote, statement_of};
use super::frame::spell;
use super::regex::{self, Kind, Token};
use super::sed_script::{self, Script};
use crate::base::rule::Rule;
use crate::targets::utilities::{Behaviour, CommandLine, UNKNOWN, UNKNOWN_WORDS, is_known};
use crate::targets::{Target, Userland};

pub const IN_PLACE: &str = "write `sed -i.bak … file && rm file.bak`";
const EXPRESSION: [&str; 2] = ["e", "expression"];
const FILE: [&str; 2] = ["f", "file"];

pub fn check<'p>(call: &Call<'_, 'p>) -> Vec<Fault<'p>> {
    let [gnu, apple] = [Target::Linux, Target::Macos].map(|it| call.read_on(it));
    let suffix = separate_suffix(call, &gnu, &apple);
    let is_apples = suffix.is_some_and(|it| is_meant_as_suffix(call, it, &apple));
    let meant = if is_apples || gnu.refusal.is_some() { &apple } else { &gnu };
    let program = Program::of(call, meant);
    let script = sed_script::read(&program.text).unwrap_or_default();
    let is_extended = meant.has(&["E", "r", "regexp-extended"]);
    let patterns = script.patterns.iter().map(|it| (it.0, regex::tokens(&it.1, is_extended)));
    let patterns = patterns.collect_vec();
    let in_patterns = patterns.iter().find_map(|(offset, tokens)| {
        // Unknown words may hold `-E`, and Apple's `-H` turns the extensions on.
        let is_sure =
            !meant.has(&["H"]) && !call.words[..program.at(*offset)].contains(&UNKNOWN_WORDS);
        pattern_fault(call, program.at(*offset), tokens, is_extended, is_sure)
    });
    let in_place = suffix.and_then(|at| match is_apples {
        true => suffix_as_script(call, at),
        false => script_as_suffix(call, at, &apple),
    });
    let mut faults = [in_place, script_fault(call, &program, &script), in_patterns];
    for fault in faults.iter_mut().flatten() {
        let examples = patterns.iter().map(|it| regex::example(&it.1)).unique().collect_vec();
        // An address and a substitution have to meet on one line.
        fault.input = std::iter::once(examples.concat()).chain(examples).unique().collect();
        if let Some((_, path)) = meant.value(&FILE) {
            fault.setup = format!("printf %s {} >{}\n", spell(&program.text), spell(path));
        }
    }
    faults.into_iter().flatten().collect()
}

/// The expressions of a call, each on a line of its own.
struct Program {
    text: String,
    /// The offset of each, with its argument.
    starts: Vec<(usize, usize)>,
}

impl Program {
    fn of(call: &Call, line: &CommandLine) -> Program {
        let mut pieces =
            line.values(&EXPRESSION).iter().map(|it| (it.0, it.1.to_owned())).collect_vec();
        match line.value(&FILE) {
            Some((at, path)) => pieces.extend(call.written_file(path).map(|it| (at, it))),
            None if pieces.is_empty() => {
                pieces.extend(line.operands.first().map(|&at| (at, call.words[at].to_owned())));
            }
            None => {}
        }
        let mut program = Program { text: String::new(), starts: Vec::new() };
        for (at, text) in pieces {
            if !program.starts.is_empty() {
                program.text.push('\n');
            }
            program.starts.push((program.text.len(), at));
            program.text += &text.replace(UNKNOWN_WORDS, "\u{e000}");
        }
        program
    }

    fn at(&self, offset: usize) -> usize {
        self.starts.iter().rfind(|it| it.0 <= offset).map_or(0, |it| it.1)
    }
}

/// The argument after a bare `-i`, which only Apple's sed takes for the suffix.
fn separate_suffix(call: &Call, gnu: &CommandLine, apple: &CommandLine) -> Option<usize> {
    let option =
        apple.get(&["i"]).filter(|_| gnu.get(&["i"]).is_none_or(|it| it.value.is_none()))?;
    let (at, text) = option.value?;
    // An unknown word, quoted or not, is how scripts pass a suffix on macOS alone.
    (at != option.at && text != UNKNOWN_WORDS && call.words[option.at].ends_with('i')).then_some(at)
}

fn is_meant_as_suffix(call: &Call, at: usize, apple: &CommandLine) -> bool {
    let text = call.words[at];
    let is_script = |text: &str| sed_script::read(text).is_some_and(|it| it.commands > 0);
    let has_script_left = apple.has(&EXPRESSION)
        || apple.operands.len() > 1 && is_script(call.words[apple.operands[0]]);
    match text.chars().next() {
        None | Some('.' | '~' | '_') => true,
        Some('-') => false,
        Some(_) => !is_script(text) && !text.contains('/') && has_script_left && !is_file(call, at),
    }
}

/// `sed -i "$file" -e …`
fn is_file(call: &Call, at: usize) -> bool {
    call.read_on(Target::Linux).operands == [at] && !call.gets_operands && !call.line.is_open
}

/// `sed -i '' …`
fn suffix_as_script<'p>(call: &Call<'_, 'p>, at: usize) -> Option<Fault<'p>> {
    let text = call.words[at];
    if matches!(text, "''" | "\"\"") && call.target.userland() == Userland::Apple {
        return None;
    }
    let fault =
        call.lacking(Behaviour::SedSeparateSuffix, Rule::SedInPlace, "separate-suffix", at - 1)?;
    let code = if text.is_empty() { "`''`".to_owned() } else { quote(text) };
    let role = if call.line.has(&EXPRESSION) { "a file that it cannot read" } else { "its script" };
    let message = format!("sed takes the {code} after `-i` for {role}, and fails");
    Some(fault.saying(message, IN_PLACE).doubted_if(!is_known(text), "the suffix is not known"))
}

/// `sed -i 's/a/b/' file`, or `sed -i -e …`
fn script_as_suffix<'p>(call: &Call<'_, 'p>, at: usize, apple: &CommandLine) -> Option<Fault<'p>> {
    let text = call.words[at];
    let lacking = |example| {
        call.lacking(Behaviour::SedInPlaceWithoutSuffix, Rule::SedInPlace, example, at - 1)
    };
    if !text.starts_with('-') {
        // With more unknown words after it, an unknown word may be the suffix.
        let may_be_suffix = text.chars().all(|c| c == UNKNOWN)
            && (apple.is_open || apple.operands.len() > 1 - usize::from(call.gets_operands));
        let message =
            "sed takes the word after `-i` for a backup suffix, and a file's name for its script";
        return Some(lacking("no-suffix").filter(|_| !may_be_suffix)?.saying(message, IN_PLACE));
    }
    let is_removed = || {
        let later = statement_of(call.site).subtree().chain(call.site.later_in_scope());
        let removals = later.filter(|it| matches!(it.name(), "rm" | "find"));
        let mut names = removals
            .flat_map(|it| it.arguments())
            .filter_map(|it| it.flat_parts().last()?.0.text());
        names.any(|it| it.ends_with(text) && it != text || it.ends_with('*'))
    };
    let does_its_work = text == "-e" && !apple.operands.iter().any(|&it| call.words[it] == "-e");
    if does_its_work && is_removed() {
        return None;
    }
    let effect = if text == "-e" { "" } else { ", does not apply that option" };
    let message = format!(
        "sed takes {} for a backup suffix{effect}, and leaves a copy such as {}",
        quote(text),
        quote(&format!("file{text}"))
    );
    Some(lacking("option-as-suffix")?.silent().saying(message, IN_PLACE))
}

const ON_NEXT_LINE: &str =
    "end the line with a backslash, and put the text on the next, in the same word";
const WITH_AWK: &str = "do this step with awk";

/// For each extension: the page's example, what sed does with the code at `{}`, and the advice.
#[rustfmt::skip]
const EXTENSIONS: &[(Behaviour, &str, &str, &str)] = &[
    (Behaviour::SedTextOnSameLine, "text", "rejects text on the same line as {}", ON_NEXT_LINE),
    (Behaviour::SedTextInNextExpression, "text", "rejects text for {} in the next `-e`",
        ON_NEXT_LINE),
    (Behaviour::SedTextAtRange, "text", "rejects two addresses before {}",
        "put the command in braces"),
    (Behaviour::SedBraceAfterCommand, "brace", "rejects a {} straight after a command",
        "put a semicolon before it, as in `{p;}`"),
    (Behaviour::SedCommentAfterCommand, "brace", "rejects a {} straight after a command",
        "put the comment on a line of its own"),
    (Behaviour::SedSemicolonAfterLabel, "label",
        "takes all that follows {} on its line for a part of the label",
        "end the expression after each label, as in `-e :a -e 'N;$!ba'`"),
    (Behaviour::SedBranchIfUnchanged, "command", "rejects the command {}", WITH_AWK),
    (Behaviour::SedGnuCommands, "command", "rejects the command {}", WITH_AWK),
    (Behaviour::SedExitCode, "command", "rejects the number in {}", WITH_AWK),
    (Behaviour::SedLineZero, "line-zero", "has no line 0, so a range from {} selects nothing",
        "mark the first match in awk, as in `!seen && /a/ { seen = 1; … }`"),
    (Behaviour::SedStepAddress, "command", "rejects the step in {}",
        "pick the lines with `awk 'NR % 2 == 1'`"),
    (Behaviour::SedAddressIgnoresCase, "command", "rejects {} after an address",
        "spell both cases, as in `[Aa]`"),
    (Behaviour::SedGnuFlags, "command", "rejects the flags {}", WITH_AWK),
    (Behaviour::SedNumberWithGlobal, "command", "rejects the flags {}", WITH_AWK),
    (Behaviour::SedCaseConversion, "case", "takes {} for a plain letter, and changes no case",
        "write `tr '[:lower:]' '[:upper:]'`, or the reverse"),
    (Behaviour::SedGroupZero, "case", "inserts the digit for {}, and not the match", "write `&`"),
    (Behaviour::SedHexEscape, "case", "takes {} for a plain letter", regex::LITERAL_CONTROL),
    (Behaviour::SedNumberEscape, "case", "takes {} for a plain letter", regex::LITERAL_CONTROL),
];

fn script_fault<'p>(call: &Call<'_, 'p>, program: &Program, script: &Script) -> Option<Fault<'p>> {
    script.extensions.iter().find_map(|&(offset, behaviour, text)| {
        let ends_expression = program.starts.iter().any(|it| it.0 == offset + text.len() + 1);
        if behaviour == Behaviour::SedTextInNextExpression && !ends_expression {
            return None;
        }
        let &(_, example, does, advice) = EXTENSIONS.iter().find(|it| it.0 == behaviour)?;
        let fault = call.lacking(behaviour, Rule::SedScript, example, program.at(offset))?;
        let is_findable = program.text.find(text) == Some(offset);
        let excerpt = if is_findable { text.to_owned() } else { String::new() };
        let is_loud = !matches!(example, "label" | "line-zero" | "case");
        let message = format!("sed {}", does.replace("{}", &quote(text.trim_end())));
        Some(Fault { is_loud, excerpt, ..fault }.saying(message, advice))
    })
}

fn pattern_fault<'p>(
    call: &Call<'_, 'p>,
    at: usize,
    tokens: &[Token],
    is_extended: bool,
    is_sure: bool,
) -> Option<Fault<'p>> {
    let lacking = |behaviour, example, excerpt: &str| {
        let fault = call.lacking(behaviour, Rule::UtilityRegex, example, at)?;
        Some(Fault { excerpt: excerpt.to_owned(), ..fault }.silent())
    };
    let of_token = |(position, token): (usize, &Token)| {
        let code = quote(token.text);
        let before = position.checked_sub(1).map(|it| tokens[it].kind);
        let is_repeatable = !matches!(before, None | Some(Kind::Open | Kind::Anchor));
        let is_before_digit = tokens
            .get(position + 1)
            .is_some_and(|it| it.text.starts_with(|c: char| c.is_ascii_digit()));
        let as_letter = |letter| format!("sed takes {code} for a plain `{letter}`");
        Some(match token.kind {
            Kind::Or | Kind::Repeat(_)
                if is_sure && is_repeatable && matches!(token.text, r"\+" | r"\?" | r"\|") =>
            {
                lacking(Behaviour::SedBasicOperators, "operator", token.text)?.saying(
                    format!("sed takes {code} for a plain `{}`", &token.text[1..]),
                    "write the pattern for `sed -E`, where the operator needs no backslash",
                )
            }
            Kind::Escape(letter @ ('s' | 'S' | 'w' | 'W' | 'b' | 'B' | '<' | '>'))
                if !call.line.has(&["H"]) =>
            {
                lacking(Behaviour::SedClassEscapes, "class", token.text)?
                    .saying(as_letter(letter), regex::class_advice(letter))
            }
            Kind::Escape('1'..='9') if is_extended => {
                lacking(Behaviour::SedExtendedBackReference, "class", token.text)?.saying(
                    format!("`sed -E` takes {code} in a pattern for a plain digit"),
                    regex::BASIC_REFERENCE,
                )
            }
            Kind::Escape(letter @ ('o' | 'd')) if is_before_digit => {
                lacking(Behaviour::SedNumberEscape, "bracket", token.text)?
                    .saying(as_letter(letter), regex::LITERAL_CONTROL)
            }
            Kind::Repeat(_)
                if is_extended && token.text == "?" && matches!(before, Some(Kind::Repeat(_))) =>
            {
                let fault = lacking(Behaviour::SedRepeatedRepeat, "empty-branch", "")?;
                Fault { is_loud: true, ..fault }
                    .saying("sed rejects a `?` after another repeat", regex::NAME_THE_END)
            }
            Kind::Bracket if regex::is_word_edge(token) => {
                let fault = lacking(Behaviour::BracketWordEdges, "word-edge", token.text)?;
                Fault { is_loud: true, ..fault }
                    .saying(format!("sed rejects {code}"), regex::class_advice('b'))
            }
            Kind::Bracket => {
                let escape = regex::escape_in_bracket(token, "tnr")?;
                let advice =
                    if escape == r"\t" { "write `[[:blank:]]`" } else { regex::LITERAL_CONTROL };
                lacking(Behaviour::SedEscapeInBrackets, "bracket", escape)?.saying(
                    format!(
                        "sed takes `{escape}` in brackets for a backslash and the letter `{}`",
                        &escape[1..]
                    ),
                    advice,
                )
            }
            _ => return None,
        })
    };
    tokens.iter().enumerate().find_map(of_token).or_else(|| {
        regex::empty_branch(tokens).filter(|_| is_extended)?;
        let fault = Fault { is_loud: true, ..lacking(Behaviour::EmptyBranch, "empty-branch", "")? };
        Some(fault.saying("sed rejects a `|` with nothing on one side", regex::OPTIONAL_GROUP))
    })
}
