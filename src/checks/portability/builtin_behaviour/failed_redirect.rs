//! What a builtin does when its file cannot be opened, where the script is ready for that.

use crate::base::rule::Rule;
use crate::checks::portability::context::CheckContext;
use crate::checks::portability::facts;
use crate::semantic::{Branches, Site, Slot};
use crate::syntax::{CommandKind, Descriptor, PartKind, Primary, Redirect, RedirectKind, Unary};
use crate::targets::{self, Feature};

pub fn check(cx: CheckContext) {
    if !ends_script(cx) && cx.is_crossed() {
        complains(cx);
    }
}

fn may_fail(redirect: &Redirect) -> bool {
    use RedirectKind::{Append, Read, ReadWrite, Write};
    matches!(redirect.kind, Read | Write | Append | ReadWrite)
        && matches!(redirect.descriptor, Descriptor::Default | Descriptor::Number(0..=9))
        && redirect.target.constant().is_none_or(|it| it != "/dev/null")
        && redirect.target.sole_part().is_none_or(|it| !matches!(it.kind, PartKind::Process { .. }))
}

fn is_null(redirect: &Redirect) -> bool {
    redirect.target.plain() == Some("/dev/null")
}

/// Whether a test of the same file leads here.
fn is_tested_first(site: Site, redirect: &Redirect) -> bool {
    let bare = |text: &str| text.replace(['"', '{', '}'], "");
    let file = bare(&site.text(redirect.target.span));
    site.guards().into_iter().any(|test| {
        test.command().primaries().iter().any(|it| {
            matches!(it, Primary::Unary { kind: Unary::File(_), operand, .. }
                if bare(&test.text(operand.span)) == file)
        })
    })
}

/// `: >file || fallback`. Says whether it reported.
fn ends_script(cx: CheckContext) -> bool {
    let site = cx.site;
    let is_special = matches!(site.words(), [name] if matches!(name.plain(), Some(":" | "exec")));
    let Some(redirect) = site.command().redirects.iter().find(|it| is_special && may_fail(it))
    else {
        return false;
    };
    let Some(diff) = cx.lacking(Feature::FailedRedirectGoesOn) else { return false };
    // In `{ : >file; } 2>/dev/null || …`, the braces are what is tested.
    let is_wrapper =
        |it: &Site| matches!(it.kind(), CommandKind::Group(_)) && it.subtree().len() == 2;
    let tested = site.parent().filter(is_wrapper).unwrap_or(site);
    let goes_on = |it: Branches| {
        let is_if = matches!(it.statement.kind(), CommandKind::If { .. });
        (is_if || !it.on_failure.is_empty())
            && !it.on_failure.iter().any(|it| it.subtree().any(Site::exits))
    };
    // The silence can only be for the redirection, since `:` has no errors of its own.
    let is_silenced = site.name() == ":"
        && tested.command().redirects.iter().any(|it| it.diverts(2) && is_null(it));
    let is_ignored = is_silenced && !tested.is_status_tested() && !site.has_errexit();
    if site.is_in_subshell()
        || !is_ignored && !Branches::of(tested).is_some_and(goes_on)
        || is_tested_first(site, redirect)
    {
        return false;
    }
    let name = site.name();
    let message = format!(
        "when {} fails, `{name}` ends the script under {}, though the script means to go on",
        cx.quote(redirect.span),
        diff.wrong
    );
    let advice =
        if name == ":" { "use `true`" } else { "try it first: `true <file && exec <file`" };
    let spelt = cx.text(redirect.span);
    let elsewhere = spelt.replace(&*cx.text(redirect.target.span), "missing/file");
    let frame = |redirect: &str| format!("( {name} {redirect} || echo 'the fallback runs' )");
    diff.report(Rule::BuiltinBehaviour, redirect.span, message, advice)
        .running(frame(&spelt))
        .or_running(frame(&elsewhere));
    true
}

/// `read name 2>/dev/null <file`. Only a command that runs in the shell's own process is affected.
fn complains(cx: CheckContext) {
    let site = cx.site;
    let redirects = &site.command().redirects;
    let silences = |at: usize| {
        let joins_output = redirects[at].target.plain() == Some("1")
            && redirects[..at].iter().any(|it| it.diverts(1) && is_null(it));
        redirects[at].diverts(2) && (is_null(&redirects[at]) || joins_output)
    };
    let Some(silencer) = (0..redirects.len()).find(|&at| silences(at)) else { return };
    // A command with errors of its own may be silenced for those, wherever its output goes.
    let has_no_errors = matches!(site.name(), ":" | "true" | "echo" | "printf");
    let is_meant =
        |it: &&Redirect| may_fail(it) && (it.kind == RedirectKind::Read || has_no_errors);
    let Some(redirect) = redirects[silencer..].iter().find(is_meant) else { return };
    let is_in_process = match site.kind() {
        CommandKind::Simple(_) => {
            targets::is_common_builtin(site.name()) && site.words()[0].plain() != Some("command")
        }
        _ => site.is_loop() || matches!(site.kind(), CommandKind::Group(_)),
    };
    let is_forked = matches!(site.slot(), Slot::Stage(_)) && !facts::is_last_stage(site);
    let is_hidden = site
        .lineage_in_scope()
        .skip(1)
        .flat_map(|it| &it.command().redirects)
        .any(|it| it.diverts(2));
    if !is_in_process || is_forked || is_hidden {
        return;
    }
    let diff = cx.differing_on(Feature::SilencesLaterRedirects).filter(|it| it.reference_has_it);
    let Some(diff) = diff.filter(|_| !is_tested_first(site, redirect)) else { return };
    let message = format!(
        "when {} fails, {} prints the error in spite of {}",
        cx.quote(redirect.span),
        diff.wrong,
        cx.quote(redirects[silencer].span)
    );
    let advice = "silence it from outside: `{ program <file; } 2>/dev/null`";
    let frame = |code: &str| {
        format!("{{ true {code}; }} 2>errors\n[ ! -s errors ] || echo 'an error is printed'")
    };
    let spelt = cx.text(redirects[0].span.to(redirect.span));
    let mut probe = diff.report(Rule::BuiltinBehaviour, redirect.span, message, advice);
    probe.running(frame(&spelt));
    probe.or_running(frame(&spelt.replace(&*cx.text(redirect.target.span), "missing/file")));
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use crate::checks::portability::tests::expect;
    let hits = &[
        r#"read a 2>/dev/null <"$1""#,
        "while read a; do b; done >/dev/null 2>&1 <file",
        "echo a 2>/dev/null >>log",
    ];
    let misses = &[
        "cat 2>/dev/null <file",
        "read a <file 2>/dev/null",
        "{ read a <file; } 2>/dev/null",
        r#"[ -r "$1" ] && read a 2>/dev/null <"$1""#,
        "cd a 2>/dev/null >log",
    ];
    expect(Rule::BuiltinBehaviour, "bash under zsh", hits, misses);
    let hits = &[
        ": >log || log=/dev/null",
        ": 2>/dev/null >log",
        "if { : </dev/tty; } 2>/dev/null; then a; fi",
        "exec 3<file || return",
    ];
    let misses = &[
        "true >log || a",
        ": >log",
        ": >log || exit",
        "(: >log) || a",
        "command exec 3<file || a",
    ];
    expect(Rule::BuiltinBehaviour, "sh under sh", hits, misses);
}
