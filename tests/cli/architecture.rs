//! Holds `src` to the table in `docs/architecture.md`: the order of imports, and who may do I/O.

use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use regex::Regex;

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

/// Matches what [`mentions`] gives. `Unit` has an `is_file` too, so that one goes by its receiver.
const IO: &str = r"(?x)
    ^std::(fs|env|process|net|path::absolute|os::unix::(fs|net|process))\b
    | \b(io::std(in|out|err)|path::absolute|disk::\w+|base::disk|rustix::fs|ThreadPoolBuilder)\b
    | ^(walkdir|tempfile|duct|indicatif|anstream)::
    | ^(e?print(ln)?|dbg)!$
    | (\.|Path::)(canonicalize|(symlink_)?metadata|(try_)?exists|is_dir|is_symlink|read_dir|read_link)(\(\))?$
    | (Path::|(path|folder|root)\.)is_file(\(\))?$";

struct Table {
    /// Each folder, and what its column "own I/O" says.
    rows: Vec<(String, String)>,
    io: Regex,
}

impl Table {
    fn read() -> Table {
        let page = fs::read_to_string(Path::new(CHECKOUT).join("docs/architecture.md")).unwrap();
        let lines =
            page.lines().skip_while(|line| !line.starts_with("| folder in `src` | own I/O"));
        let row = |line: &str| {
            let mut cells = line.split('|').skip(1).map(|cell| cell.trim().replace('`', ""));
            (cells.next().unwrap(), cells.next().unwrap())
        };
        let rows = lines.skip(2).take_while(|line| line.starts_with('|')).map(row).collect();
        Table { rows, io: Regex::new(IO).unwrap() }
    }

    /// What the code of a module such as `chain/paths` does against the table.
    fn violations(&self, module: &str, code: &str) -> Vec<String> {
        let rank = |folder: &str| self.rows.iter().position(|row| row.0 == folder);
        let Some(own) = rank(module.split('/').next().unwrap()) else {
            return vec![format!("{module}: the table lacks its folder")];
        };
        let may_do_io = match self.rows[own].1.strip_prefix("only ") {
            Some(part) => Path::new(module).starts_with(part),
            None => self.rows[own].1 == "yes",
        };
        let judge = |(mention, depth): (String, usize)| {
            let own_path = mention.trim_start_matches("self::");
            let climb = own_path.strip_prefix(&"super::".repeat(depth));
            let from_root = own_path.strip_prefix("crate::").or(climb);
            let folder = from_root.and_then(|path| path.split("::").next());
            if folder.is_some_and(|folder| rank(folder).is_none_or(|other| other > own)) {
                return Some(format!("{module}: `{mention}` is not above it"));
            }
            (!may_do_io && self.io.is_match(&mention))
                .then(|| format!("{module}: `{mention}` is I/O"))
        };
        let found = mentions(code.parse().unwrap(), "", module.split('/').count());
        found.into_iter().filter_map(judge).collect()
    }
}

/// Outside `#[cfg(test)]`: each path in full, each `macro!` and each `receiver.method()` without
/// arguments. Each comes with the depth of its module.
fn mentions(code: TokenStream, prefix: &str, depth: usize) -> Vec<(String, usize)> {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    let text = |at: usize| match tokens.get(at) {
        Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => "{}".to_owned(),
        Some(token) => token.to_string(),
        None => String::new(),
    };
    let texts: Vec<String> = (0..tokens.len()).map(text).collect();
    // A position before the start wraps around, and so is empty.
    let word = |at: usize| texts.get(at).map_or("", String::as_str);
    let (mut found, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        let two_before = word(at.wrapping_sub(2));
        match &tokens[at] {
            TokenTree::Group(_) if word(at).replace(' ', "") == "[cfg(test)]" => {
                at = (at..tokens.len()).find(|&end| matches!(word(end), ";" | "{}")).unwrap_or(at);
            }
            TokenTree::Group(group) => {
                found.extend(mentions(
                    group.stream(),
                    "",
                    depth + usize::from(two_before == "mod"),
                ));
            }
            TokenTree::Ident(name) if word(at.wrapping_sub(1)) == "." && word(at + 1) == "()" => {
                found.push((format!("{two_before}.{name}()"), depth));
            }
            TokenTree::Ident(name) => {
                let mut path = format!("{prefix}{name}");
                while word(at + 1) == ":" && word(at + 2) == ":" {
                    at += 3;
                    path = format!("{path}::{}", word(at));
                }
                match (&tokens[at], path.strip_suffix("{}")) {
                    (TokenTree::Group(group), Some(prefix)) => {
                        found.extend(mentions(group.stream(), prefix, depth));
                    }
                    _ if word(at + 1) == "!" => found.push((path + "!", depth)),
                    _ => found.push((path, depth)),
                }
            }
            TokenTree::Punct(_) | TokenTree::Literal(_) => {}
        }
        at += 1;
    }
    found
}

#[test]
fn the_code_follows_the_table() {
    let (table, src) = (Table::read(), Path::new(CHECKOUT).join("src"));
    let for_tests = Regex::new(r"#\[cfg\(test\)\]\s*(?:pub\S* )?mod (\w+);").unwrap();
    let (mut modules, mut test_modules) = (Vec::new(), Vec::new());
    for entry in walkdir::WalkDir::new(&src) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&src).unwrap().to_str().unwrap().strip_suffix(".rs");
        let Some(module) = name.filter(|it| !["lib", "main"].contains(it)) else { continue };
        let (module, code) = (module.trim_end_matches("/mod"), fs::read_to_string(&path).unwrap());
        test_modules
            .extend(for_tests.captures_iter(&code).map(|it| format!("{module}/{}", &it[1])));
        modules.push((module.to_owned(), code));
    }
    modules.retain(|(module, _)| !test_modules.iter().any(|it| Path::new(module).starts_with(it)));
    for (folder, _) in &table.rows {
        assert!(modules.iter().any(|it| it.0 == *folder), "there is no src/{folder}");
    }
    let violations = modules.iter().flat_map(|(module, code)| table.violations(module, code));
    assert_eq!(violations.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn each_kind_of_violation_is_seen() {
    let table = Table::read();
    for (module, code, expected) in [
        ("plugins", "", "lacks its folder"),
        ("pipeline", "use crate::audit::history;", "not above"),
        ("report/text", "use crate::{base::files, audit::{harm}};", "not above"),
        ("chain", r#"fn f() { format!("{}", crate::checks::name()); }"#, "not above"),
        ("chain", "use crate::*;", "not above"),
        ("chain/paths", "use super::super::report;", "not above"),
        ("chain", "mod inner { use super::{super::report}; }", "not above"),
        ("chain", "#[cfg(test)] use crate::cli; use crate::report;", "not above"),
        ("chain", "use std::{fmt, fs::File};", "I/O"),
        ("base/settings", "use super::disk::Disk;", "I/O"),
        ("discover", "fn f() { io::stdin(); }", "I/O"),
        ("syntax", r#"fn f() { eprintln!("x"); }"#, "I/O"),
        ("checks", "fn f() { a.join(b).canonicalize() }", "I/O"),
        ("semantic", "fn f() { source.real_path.is_file() }", "I/O"),
    ] {
        let violations = table.violations(module, code);
        assert!(
            matches!(&violations[..], [one] if one.contains(expected)),
            "{code}: {violations:?}"
        );
    }
    for (module, code) in [
        ("chain/paths", "use super::links; use crate::{base, semantic::Site}; // crate::cli"),
        ("chain", "fn f() { unit.is_file() && files.metadata(path).is_ok() }"),
        ("base", "#[cfg(test)] mod tests { use crate::cli; use std::fs; }"),
        ("base/disk/git", "use std::process::Command;"),
    ] {
        assert_eq!(table.violations(module, code), [""; 0], "{code}");
    }
}
