//! Patterns, and the options that steer them.

use crate::base::source::Span;
use crate::fix::plan::{CODE, Fault, Plan, insert, quote, replace};
use crate::semantic::{Site, Slot};
use crate::syntax::{CommandKind, Word};
use crate::targets::Shell;

const IN_ZSH: &str = "[ -n \"${ZSH_VERSION-}\" ]";

/// Options that bash and zsh both have: bash's name, zsh's, and code that shows the effect.
const OPTIONS: &[(&str, &str, &str)] = &[
    ("nullglob", "nullglob", "( show *.none ) 2>/dev/null || show '*.none'"),
    ("dotglob", "globdots", ": >.hidden.txt; show *.txt"),
    ("nocaseglob", "nocaseglob", ": >c3.TXT; show *.TXT"),
];

/// `setopt nullglob` and `shopt -s nullglob`
pub fn option(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.command().redirects.is_empty())?;
    let words = site.arguments().iter().map(Word::plain).collect::<Option<Vec<_>>>()?;
    let (is_on, names) = match (site.name(), &words[..]) {
        ("shopt", [switch @ ("-s" | "-u"), names @ ..]) => (*switch == "-s", names),
        (command @ ("setopt" | "unsetopt"), names) => (command == "setopt", names),
        _ => return None,
    };
    let find = |name: &&str| {
        let name = name.to_lowercase().replace('_', "");
        OPTIONS.iter().find(|(in_bash, in_zsh, _)| name == *in_bash || name == *in_zsh)
    };
    let options = names.iter().map(find).collect::<Option<Vec<_>>>()?;
    // zsh would undo it when the function returns, and bash would not.
    if site.function().is_some() && site.has_option(Shell::Zsh, "localoptions") {
        return None;
    }
    let switched = |is_on: bool| {
        let (in_bash, in_zsh): (Vec<_>, Vec<_>) = options.iter().map(|it| (it.0, it.1)).unzip();
        let (zsh, bash) = if is_on { ("setopt", "-s") } else { ("unsetopt", "-u") };
        format!(
            "if {IN_ZSH}; then {zsh} {}; else shopt {bash} {}; fi",
            in_zsh.join(" "),
            in_bash.join(" ")
        )
    };
    let effects: Vec<&str> = options.iter().map(|it| it.2).collect();
    let plan = Plan::new(site.span(), format!("{CODE}\noutcome\n{}", effects.join("\n")));
    Some(plan.when(switched(!is_on)).offer(switched(is_on)))
}

/// The loop's only item, and its head up to there.
fn pattern_loop(fault: Fault<'_>) -> Option<(&Word<'_>, Span)> {
    let site =
        Some(fault.site).filter(|it| it.command().forms.is_empty() && fault.is_statement())?;
    let CommandKind::For(each) = site.kind() else { return None };
    let [item] = each.items? else { return None };
    site.children_in(Slot::Body(0)).next()?;
    Some((item, Span { end: item.span.end, ..site.span() }))
}

fn loop_frame(site: Site) -> Option<String> {
    let CommandKind::For(each) = site.kind() else { return None };
    Some(format!("{CODE}; do show \"${{{}}}\"; done", each.names.first()?.plain()?))
}

/// `for name in pattern`, where bash goes on with the pattern itself and zsh stops.
pub fn unmatched_loop(fault: Fault) -> Option<Plan> {
    let site = fault.site;
    let (item, head) = pattern_loop(fault)?;
    let sets_options = |it: Site| {
        it.subtree().any(|it| matches!(it.name(), "set" | "setopt" | "unsetopt" | "emulate"))
    };
    // The option must not reach a shell that only sources the file, nor undo the function's own.
    let options = match site.function() {
        Some(function) if !sets_options(function) => "local_options no_nomatch",
        None if !fault.is_sourced() && site.unit.shebang.is_some() => "no_nomatch",
        Some(_) | None => return None,
    };
    let plan = Plan::new(head, loop_frame(site)?)
        .standing_in(item.span, "*.txt")
        .when("")
        .when("mkdir -p empty; cd empty");
    Some(
        plan.offer_edits([insert(head.start, format!("if {IN_ZSH}; then setopt {options}; fi; "))]),
    )
}

/// `for name in pattern(N)`. Only `eval` hides the qualifier from bash's parser.
pub fn null_loop(fault: Fault) -> Option<Plan> {
    let (item, head) = pattern_loop(fault)?;
    let spelt = fault.text(item.span);
    let pattern = spelt
        .strip_suffix("(N)")
        .filter(|it| !it.contains(['(', '{', '<', '^', '#']) && !it.contains("**"))?;
    let list = fault.fresh_name("matches");
    let first = format!("\"${{{list}[0]-}}\"");
    let in_zsh = format!("eval {}", quote(&format!("{list}=({spelt})")));
    let in_bash = format!("{list}=({pattern}); [ -e {first} ] || [ -L {first} ] || {list}=()");
    let edits = [
        insert(head.start, format!("if {IN_ZSH}; then {in_zsh}; else {in_bash}; fi; ")),
        replace(item.span, format!("${{{list}[@]+\"${{{list}[@]}}\"}}")),
    ];
    let example = pattern.replace('*', "'one two'").replace('?', "x");
    let made =
        format!("{{ mkdir -p \"./$(dirname -- {example})\" && touch ./{example}; }} 2>/dev/null");
    Some(
        Plan::new(head, loop_frame(fault.site)?)
            .when("mkdir -p empty; cd empty")
            .when(made)
            .offer_edits(edits),
    )
}

/// `[^…]` under sh.
pub fn negated_class(fault: Fault) -> Option<Plan> {
    let at = fault.span.start as usize + fault.text(fault.span).find("[^")?;
    let frame = format!(
        "for letter in a b '^' '!'; do case $letter in {CODE}a]) show \"$letter\" ;; esac; done"
    );
    let is_bare = super::spot::Spot::of(Fault { span: Span::new(at, at + 2), ..fault })?
        .part
        .bare()
        .is_some();
    is_bare.then(|| Plan::new(Span::new(at, at + 2), frame).offer("[!"))
}
