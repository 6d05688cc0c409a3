//! `set -e` lets a failing `[[ ]]` or `(( ))` pass before bash 4.1, and stops at it from then on.

use crate::base::rule::Rule;
use crate::checks::portability::context::CheckContext;
use crate::checks::portability::frame;
use crate::semantic::{Site, Slot, Value, Written};
use crate::syntax::CommandKind;
use crate::syntax::arithmetic::{Expression, OperandKind};
use crate::targets::Feature;

pub fn check(cx: CheckContext) {
    let site = cx.site;
    let expression = match site.kind() {
        CommandKind::Test(_) => None,
        CommandKind::Arithmetic(word) => Some(word.arithmetic()),
        _ => return,
    };
    if is_plainly_a_condition(site) || !site.may_set_option("errexit") {
        return;
    }
    let code = || format!("(\nset -e\n{}\necho 'went on'\n)\noutcome", frame::spelt(site));
    let mut assigns = false;
    expression
        .iter()
        .for_each(|it| it.each_operand(&mut |it, next| assigns |= it.is_assigned(next)));
    let (span, quoted) = (site.span(), cx.quote(site.span()));
    match expression.filter(|_| assigns) {
        Some(expression) => {
            let Some(name) = counter_at_zero(site, &expression).filter(|_| stops_on_failure(site))
            else {
                return;
            };
            let Some(diff) = cx.having(Feature::ErrexitOnTests) else { return };
            let message = format!(
                "{quoted} fails when it gives 0, as it does here, so from bash 4.1 on `set -e` stops the script"
            );
            let advice = "use an assignment, which cannot fail: `name=$((name + 1))`";
            diff.report(Rule::ErrexitOnTest, span, message, advice)
                .running(format!("{name}=0\n{}", code()))
                .like("counter");
        }
        None => {
            // As the last command, it gives its status to the function or the script.
            let is_followed = |it: &Option<Site>| it.is_some_and(|it| !it.reads_status());
            let takers = site.status_takers();
            if takers.is_empty() || !takers.iter().all(is_followed) || !stops_on_failure(site) {
                return;
            }
            let Some(diff) = cx.lacking(Feature::ErrexitOnTests) else { return };
            let is_for_captures = takers.iter().flatten().any(|it| it.mentions("BASH_REMATCH"));
            let diff =
                diff.unsure_if(is_for_captures, "it runs for its captures, and may always match");
            let message = format!(
                "under {} `set -e` does not stop at a failing {quoted}, so the script goes on",
                diff.wrong
            );
            let mut probe = diff.report(Rule::ErrexitOnTest, span, message, "add `|| exit 1`");
            let negated = "(\nset -e\n[[ -z text ]]\necho 'went on'\n)\noutcome";
            probe.running(code()).or_running(negated).like("assertion");
            probe.subject = Some(String::new());
        }
    }
}

/// Spares most tests the graph.
fn is_plainly_a_condition(site: Site) -> bool {
    match site.slot() {
        Slot::Top | Slot::Body(_) => false,
        Slot::Operand(_) => {
            site.command().condition().is_some()
                || site.parent().and_then(Site::last_child) != Some(site)
        }
        Slot::Condition(_) | Slot::Stage(_) | Slot::Substitution(_) => true,
    }
}

fn stops_on_failure(site: Site) -> bool {
    let is_heeded = |it: Site| {
        // Without `inherit_errexit`, a substitution turns `set -e` off.
        let is_substituted =
            it.lineage_in_scope().any(|it| matches!(it.slot(), Slot::Substitution(_)));
        !it.ignores_errexit() && !is_substituted
    };
    let entries: Vec<Site> = match site.function() {
        Some(function) => function.callers().collect(),
        None => site.project.sourcing_sites(site.unit).collect(),
    };
    !site.is_status_tested()
        && is_heeded(site)
        && (entries.is_empty() || entries.into_iter().any(is_heeded))
        && site.has_errexit()
}

/// The variable of `name++` where that can be 0, or of `name = 0`.
fn counter_at_zero<'a>(site: Site, expression: &Expression<'a>) -> Option<&'a str> {
    let name = expression.operands[0].variable()?;
    match (&expression.operands[..], &expression.operators[..]) {
        ([counter], []) if counter.postfix.is_some_and(|it| it.text == "++") => {
            let is_zero = |value: &Value| value.constant().is_some_and(|it| it == "0");
            let writes = site.reaching(name).assignments;
            let starts_at_zero = writes.iter().any(|it| match it.write.what {
                Written::Scalar(word) => it.site.values(word).iter().any(is_zero),
                _ => false,
            });
            // Another write on every path from there, or a test, may have moved it on.
            let is_tested =
                site.conditions().any(|it| it.site.reads(name) && !it.site.is_in_loop());
            let is_moved = writes.iter().any(|it| {
                matches!(it.write.what, Written::Number) && it.site.surely_runs_before(site)
            });
            (starts_at_zero && !is_tested && !is_moved).then_some(name)
        }
        ([_, value], [operator]) if operator.text == "=" => {
            matches!(value.kind, OperandKind::Number("0")).then_some(name)
        }
        _ => None,
    }
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    let hits = ["set -e; [[ -f a ]]; run", "set -e; f() { (($# > 1)); run; }; f"];
    let misses = [
        "[[ -f a ]]; run",
        "set -e; [ -f a ]; [[ -f b ]] || exit 1; [[ -f c ]] && run; run",
        "set -e; f() { [[ -f a ]]; }; f; run",
        "set -e; f() { [[ -f a ]]; run; }; if f; then run; fi",
        "set -e; run; [[ -f a ]]",
        "set -e; if . ./lib.sh; then run; fi\n--- lib.sh\n[[ -f a ]]; run",
    ];
    super::expect(Rule::ErrexitOnTest, "macos", &hits, &misses);
    let hits = ["set -e; n=0; for f; do ((n++)); done", "set -e; n=0; f() { ((n++)); run; }; f"];
    let misses =
        ["set -e; n=0; ((++n)); ((n++))", "set -e; n=1; ((n++))", "set -e; n=0; ((n++)) || :"];
    super::expect(Rule::ErrexitOnTest, "linux and alpine", &hits, &misses);
}
