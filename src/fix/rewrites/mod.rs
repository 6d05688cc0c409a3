//! The portable spellings of each rule's code. They are only offers: the sandbox decides.

mod arithmetic;
mod arrays;
mod builtins;
mod conditions;
mod forms;
mod globs;
mod modifiers;
mod output;
mod parameters;
mod redirects;
mod spot;
mod variables;
mod words;

use super::plan::{Fault, Plan};
use crate::base::rule::Rule;

type Rewriter = fn(Fault) -> Option<Plan>;

/// The plan of the first of the rule's rewriters that knows the construct.
pub fn plan(rule: Rule, fault: Fault) -> Option<Plan> {
    let rewriters: &[Rewriter] = match rule {
        Rule::AnonymousFunction => &[forms::anonymous_function],
        Rule::ArrayIndex | Rule::ZshSubscript => &[arrays::subscript],
        Rule::BareArray => &[arrays::bare_name],
        Rule::BashArithmetic => &[arithmetic::increment],
        Rule::BashBuiltin => {
            &[builtins::source, builtins::mapfile, globs::option, arithmetic::let_command]
        }
        Rule::BashCommandForm => &[
            forms::function_keyword,
            redirects::pipe_both,
            arithmetic::command,
            conditions::double_brackets,
        ],
        Rule::BashExpansion => &[
            parameters::append,
            redirects::file_substitution,
            parameters::replacement,
            parameters::substring,
        ],
        Rule::BashVariable | Rule::ZshVariable => {
            &[variables::lookup, variables::script_path, variables::special]
        }
        Rule::BraceExpansion => &[words::braces],
        Rule::BuiltinBehaviour => &[builtins::which, builtins::unset_function],
        Rule::BuiltinOption => &[builtins::read_prompt, builtins::function_test],
        Rule::CaseConversion | Rule::ParameterTransform => &[parameters::case_conversion],
        Rule::DollarQuoting => &[words::dollar_quoted],
        Rule::EchoEscapes | Rule::EchoOption => &[output::echo],
        Rule::EqualsExpansion => &[conditions::test_operator, words::equals],
        Rule::ExtendedGlob => &[globs::negated_class],
        Rule::GlobNoMatch => &[globs::unmatched_loop],
        Rule::GlobQualifier => &[globs::null_loop],
        Rule::NullCommand => &[redirects::without_command],
        Rule::NumberGlob => &[conditions::number_glob],
        Rule::OctalLiteral => &[arithmetic::octal],
        Rule::RedirectSyntax => &[redirects::operator, redirects::here_string],
        Rule::RegexSyntax => &[conditions::regex_bar],
        Rule::SourceLookup => &[builtins::source_lookup],
        Rule::SubstringOffset => &[parameters::offsets],
        Rule::TestOperator => &[conditions::test_operator],
        Rule::TrapCondition => &[builtins::trap_condition],
        Rule::UnbracedExpansion | Rule::ZshModifier => &[variables::lookup, unbraced_or_modified],
        Rule::WordSplitting => &[words::splitting],
        Rule::ZshBrace => &[forms::brace],
        Rule::ZshBuiltin => &[output::print, globs::option],
        Rule::ZshCommandForm => &[forms::long_form],
        Rule::ZshDisown => &[forms::disown],
        Rule::ZshParameterFlag => &[variables::lookup, parameters::flag],
        _ => &[],
    };
    rewriters.iter().find_map(|rewriter| rewriter(fault))
}

/// zsh reads what follows `$name` as a part of it; the other shells read it as text.
fn unbraced_or_modified(fault: Fault) -> Option<Plan> {
    if fault.reference != crate::targets::Shell::Zsh {
        return parameters::close_name(fault);
    }
    let rewriters = [
        modifiers::rewrite,
        arrays::subscript,
        arrays::bare_name,
        parameters::flag,
        parameters::long_position,
    ];
    rewriters.iter().find_map(|rewriter| rewriter(fault))
}
