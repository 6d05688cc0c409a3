//! Functions of a library that nothing but tests calls.

use bstr::ByteSlice;

use super::wording::is_in_test;
use crate::semantic::{Site, Unit};

/// Whether the command lies in such a function. Any mention of its name elsewhere counts as a call.
pub fn is_unused(site: Site) -> bool {
    let (project, library) = (site.project, site.unit);
    let Some(function) = site.function() else { return false };
    let name = function.function_name().unwrap_or_default();
    let is_own = |unit: &&Unit| {
        unit.is_file() && project.sites(unit).next().is_some_and(|it| !is_in_test(it))
    };
    let count = |text: &[u8]| {
        let code = text.lines().filter(|it| !it.trim_ascii_start().starts_with(b"#"));
        code.filter(|it| it.contains_str(name)).count()
    };
    // As in `"cmd_$1"` or `"${provider}_run"`.
    let may_compute = |call: Site| {
        let word = call.name_word().filter(|_| call.name().is_empty());
        let values = word.map(|it| call.values(it)).unwrap_or_default();
        values.iter().flat_map(|it| &it.pieces).any(|it| {
            it.is_text()
                && it.text.len() > 1
                && (name.starts_with(&*it.text) || name.ends_with(&*it.text))
        })
    };
    function.callers().all(is_in_test)
        && !project.is_for_prompt(library)
        && project.sourcing_sites(library).any(|it| !is_in_test(it))
        && project.units.iter().filter(is_own).map(|it| count(&it.source.text)).sum::<usize>()
            <= count(&library.source.text[function.span().range()])
        && !project.family(library).flat_map(|it| project.sites(it)).any(may_compute)
}
