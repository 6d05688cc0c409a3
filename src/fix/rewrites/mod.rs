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

type Rewriter = fn(Fault) -> Option<Plan>;

/// The plan of the first of the rule's rewriters that knows the construct.
pub fn plan(rule: &str, fault: Fault) -> Option<Plan> {
    let rewriters: &[Rewriter] = match rule {
        "anonymous-function" => &[forms::anonymous_function],
        "array-index" | "zsh-subscript" => &[arrays::subscript],
        "bare-array" => &[arrays::bare_name],
        "bash-arithmetic" => &[arithmetic::increment],
        "bash-builtin" => {
            &[builtins::source, builtins::mapfile, globs::option, arithmetic::let_command]
        }
        "bash-command-form" => &[
            forms::function_keyword,
            redirects::pipe_both,
            arithmetic::command,
            conditions::double_brackets,
        ],
        "bash-expansion" => &[
            parameters::append,
            redirects::file_substitution,
            parameters::replacement,
            parameters::substring,
        ],
        "bash-variable" | "zsh-variable" => {
            &[variables::lookup, variables::script_path, variables::special]
        }
        "brace-expansion" => &[words::braces],
        "builtin-behaviour" => &[builtins::which, builtins::unset_function],
        "builtin-option" => &[builtins::read_prompt, builtins::function_test],
        "case-conversion" | "parameter-transform" => &[parameters::case_conversion],
        "dollar-quoting" => &[words::dollar_quoted],
        "echo-escapes" | "echo-option" => &[output::echo],
        "equals-expansion" => &[conditions::test_operator, words::equals],
        "extended-glob" => &[globs::negated_class],
        "glob-no-match" => &[globs::unmatched_loop],
        "glob-qualifier" => &[globs::null_loop],
        "null-command" => &[redirects::without_command],
        "number-glob" => &[conditions::number_glob],
        "octal-literal" => &[arithmetic::octal],
        "redirect-syntax" => &[redirects::operator, redirects::here_string],
        "regex-syntax" => &[conditions::regex_bar],
        "source-lookup" => &[builtins::source_lookup],
        "substring-offset" => &[parameters::offsets],
        "test-operator" => &[conditions::test_operator],
        "trap-condition" => &[builtins::trap_condition],
        "unbraced-expansion" | "zsh-modifier" => &[variables::lookup, unbraced_or_modified],
        "word-splitting" => &[words::splitting],
        "zsh-brace" => &[forms::brace],
        "zsh-builtin" => &[output::print, globs::option],
        "zsh-command-form" => &[forms::long_form],
        "zsh-disown" => &[forms::disown],
        "zsh-parameter-flag" => &[variables::lookup, parameters::flag],
        _ => &[],
    };
    rewriters.iter().find_map(|rewriter| rewriter(fault))
}

/// zsh reads what follows `$name` as a part of it; the other shells read it as text.
fn unbraced_or_modified(fault: Fault) -> Option<Plan> {
    if fault.reference != crate::shell::Shell::Zsh {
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
