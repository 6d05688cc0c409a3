//! A file gives the findings of the clean one, at the right place, however it was saved.

use std::os::unix::fs::symlink;

use bstr::ByteSlice;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{Outcome, Project, text};

const CLEAN: &str = "\
#!/bin/bash
# the comment
name=ITerm
if true; then
 echo 'ab' ${name:l}
fi
cat <<END
${name:u}
END
echo one \\
 ${(U)name}
";

/// Each finding as `line:column-column rule`.
fn places(outcome: &Outcome) -> Vec<String> {
    let place = |it: &serde_json::Value| {
        format!("{}:{}-{} {}", it["line"], it["column"], it["end_column"], text(&it["rule"]))
    };
    outcome.json()["findings"].as_array().unwrap().iter().map(place).collect()
}

const EXPECTED: [&str; 3] =
    ["5:12-21 zsh-modifier", "8:1-10 zsh-modifier", "11:2-12 zsh-parameter-flag"];

fn saved_as(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    let project = Project::empty();
    project.write(name, bytes);
    let outcome = project.check(&[]).expect_status(1);
    for finding in outcome.json()["findings"].as_array().unwrap() {
        assert_eq!(finding["path"], name);
        if text(&finding["rule"]).starts_with("zsh-") {
            assert_eq!(finding["proof"]["verdict"], "differs", "{finding}");
        }
    }
    project.shdrift(&["check", "--no-run"]).expect_status(1);
    places(&outcome)
}

#[test]
fn spelling_that_shells_ignore_changes_nothing() {
    let changed = |from: &str, to: &[u8]| CLEAN.as_bytes().replace(from, to);
    let forms = [
        ("clean", CLEAN.into()),
        ("a Latin-1 comment", changed("the comment", b"caf\xE9 \xFF")),
        ("Latin-1 before the finding", changed("ab", b"\xE9\xE8")),
        ("emoji before the finding", changed("ab", "🙂é".as_bytes())),
        ("tabs", changed("\n ", b"\n\t")),
        ("no final newline", CLEAN.trim_end().into()),
        ("a spaced shebang", changed("#!", b"#! ")),
        ("a binary tail", [CLEAN.as_bytes(), b"exit\n\x1F\x8B\x08\0\xFF${a:l}'(\r\n\0"].concat()),
    ];
    for (form, bytes) in forms {
        assert_eq!(saved_as("tool", bytes), EXPECTED, "{form}");
    }
}

#[test]
fn a_stray_nul_is_named() {
    let project = Project::with(&[("a.sh", "#!/bin/bash\n# a\0b\necho \"${1:l}\"\n")]);
    let outcome = project.check(&[]).expect_status(0);
    assert_eq!(outcome.findings(), ["a.sh:2 unparsed-region"]);
    assert!(text(&outcome.json()["findings"][0]["message"]).contains("NUL"));
}

#[test]
fn crlf_and_a_byte_order_mark_add_one_finding_each() {
    let crlf = CLEAN.replace('\n', "\r\n");
    let (mark, returns) = ("1:1-12 byte-order-mark", "1:1-12 carriage-return");
    assert_eq!(saved_as("tool", &crlf), [&[returns], &EXPECTED[..]].concat());
    assert_eq!(saved_as("tool", format!("\u{feff}{CLEAN}")), [&[mark], &EXPECTED[..]].concat());
    let both = saved_as("tool", format!("\u{feff}{crlf}"));
    assert_eq!(both, [&[mark, returns], &EXPECTED[..]].concat());
}

#[test]
fn the_name_changes_nothing() {
    for name in ["two words.sh", "café.sh", "-dash.sh", "LOUD.SH"] {
        assert_eq!(saved_as(name, CLEAN), EXPECTED, "{name}");
    }
    let without_shebang = CLEAN.replace("#!/bin/bash", "#");
    assert_eq!(saved_as("LOUD.BASH", without_shebang), EXPECTED);
}

#[test]
fn a_symlink_gives_the_findings_once() {
    let project = Project::with(&[("real.sh", CLEAN)]);
    symlink("real.sh", project.path("link.sh")).unwrap();
    symlink("loop.sh", project.path("loop.sh")).unwrap();
    symlink(".", project.path("again")).unwrap();
    assert_eq!(places(&project.check(&["--no-run"]).expect_status(1)), EXPECTED);
    assert_eq!(places(&project.check(&["--no-run", "link.sh"]).expect_status(1)), EXPECTED);
}

/// Every line ends where a comment may follow.
const COMMENTABLE: &str = r#"list=(one two
  three)
words="a b"
show() {
  local item
  for item in $words
  do
    echo "${list[1]}" "${item:l}" |
      read -r first
  done
  echo "$first"
}
case $1 in
  a)
    echo "${1,,}" &&
      echo 'a\tb'
    ;;
esac
if [ -n "$ZSH_VERSION" ]
then
  echo "${(U)words}"
fi
now=$(
  echo "${!words}"
)
trap 'rm -f "$now"' INT
while true; do
  show
done"#;

/// The findings of a script, each with the number that `original` gives its line.
fn findings_of(lines: &[String], original: impl Fn(usize) -> usize) -> Vec<String> {
    let project = Project::with(&[("a.sh", &format!("#!/bin/bash\n{}\n", lines.join("\n")))]);
    let report = project.check(&["--no-run", "--shell", "bash,zsh,sh"]).json();
    let brief = |it: &serde_json::Value| {
        let line = original(it["line"].as_u64().unwrap() as usize - 2);
        format!("{line}:{} {} {}", it["column"], it["rule"], it["shells"])
    };
    report["findings"].as_array().unwrap().iter().map(brief).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn comments_and_blank_lines_change_no_finding(
        additions in prop::collection::vec(
            (0..COMMENTABLE.lines().count(), any::<bool>(), "( ?#[ -~é🙂]{0,20})?"),
            1..20,
        ),
    ) {
        let mut lines: Vec<String> = COMMENTABLE.lines().map(str::to_owned).collect();
        let expected = findings_of(&lines, |line| line);
        prop_assert!(expected.len() >= 8, "{expected:#?}");
        for (line, is_alone, comment) in additions {
            lines[line] += &format!("{}{comment}", if is_alone { '\n' } else { ' ' });
        }
        let origins: Vec<usize> = (lines.iter().enumerate())
            .flat_map(|(number, line)| line.split('\n').map(move |_| number))
            .collect();
        prop_assert_eq!(findings_of(&lines, |line| origins[line]), expected);
    }
}
