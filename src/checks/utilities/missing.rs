//! Programs that a target lacks altogether.

use super::call::{Call, Fault, first_of, wrapped};
use super::frame::command_with;
use crate::base::rule::Rule;
use crate::targets::Targets;
use crate::targets::utilities::uneven_program;

pub fn check<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let name = call.name;
    let program = uneven_program(name).filter(|it| it.lacking.contains(call.target))?;
    let working = first_of(Targets::ALL - program.lacking);
    let example =
        if program.lacking.contains(crate::targets::Target::Linux) { "macos" } else { "gnu" };
    let fault = Fault::new(Rule::MissingUtility, example, 0, working)
        .saying(
            format!("there is no `{name}`, so the command fails with status 127"),
            program.advice,
        )
        .doubted_if(program.is_of_system, &format!("code that calls {name} may be for one system"));
    // Its operands are files and commands that the probe does not have.
    let call_on_sample = match (name, wrapped(name, &call.words)) {
        ("flock", _) => "flock lock true".to_owned(),
        (_, Some(start)) => {
            let rest: Vec<_> = (start..call.words.len()).map(|at| (at, "")).collect();
            format!("{} true", command_with(call, &rest))
        }
        _ => format!("echo 1 | {name} >/dev/null"),
    };
    Some(fault.running(format!("{call_on_sample}\n[ $? != 127 ]\noutcome")))
}
