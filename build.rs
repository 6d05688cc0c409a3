//! Generates the type `Rule` from the pages in `rules/`, so that a misspelt rule fails to compile.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

pub fn main() {
    println!("cargo::rerun-if-changed=rules");
    let files = fs::read_dir("rules").expect("rules/ can be read");
    let files = files.map(|entry| entry.expect("rules/ can be read").file_name());
    let mut names: Vec<String> =
        files.filter_map(|file| Some(file.to_str()?.strip_suffix(".md")?.to_owned())).collect();
    names.sort();

    let (mut variants, mut pages) = (String::new(), String::new());
    for name in &names {
        let variant = camel_case(name);
        write!(variants, "{variant}, ").unwrap();
        writeln!(pages, "(Rule::{variant}, {}),", page(name)).unwrap();
    }
    let code = format!(
        "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]\n\
         pub enum Rule {{ {variants}}}\n\
         static PAGES: [(Rule, Page); {}] = [\n{pages}];\n",
        names.len()
    );
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("rules.rs"), code).expect("OUT_DIR can be written");
}

/// A `Page` as Rust code. The compiler rejects a key or a value that the type does not have.
fn page(name: &str) -> String {
    let path = format!("rules/{name}.md");
    let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let (front_matter, body) = (text.strip_prefix("+++\n").and_then(|it| it.split_once("+++\n")))
        .unwrap_or_else(|| panic!("{path} must open with front matter between +++ lines"));
    let table: toml::Table = front_matter.parse().unwrap_or_else(|error| panic!("{path}: {error}"));
    for key in ["group", "severity", "summary"] {
        assert!(table.contains_key(key), "{path} has no `{key}`");
    }
    let field = |(key, value): (&String, &toml::Value)| match value {
        toml::Value::String(text) if key == "summary" => format!("{key}: {text:?}, "),
        toml::Value::String(text) => format!("{key}: {}::{}, ", camel_case(key), camel_case(text)),
        toml::Value::Boolean(flag) => format!("{key}: {flag}, "),
        toml::Value::Integer(number) => format!("{key}: {number}, "),
        _ => panic!("{path}: `{key}` must be text, a whole number or a boolean"),
    };
    let fields: String = table.iter().map(field).collect();
    format!("Page {{ name: {name:?}, page: {:?}, {fields}..DEFAULTS }}", body.trim_start())
}

fn camel_case(name: &str) -> String {
    name.split('-').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
