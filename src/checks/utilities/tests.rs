//! Each table has hits, with the targets that they break on, and near misses.

use itertools::Itertools;

use super::options::SHORT_FORMS;
use crate::base::finding::Finding;
use crate::base::rule::Rule;
use crate::chain::fixture;
use crate::targets::Target;
use crate::targets::utilities::utility;

const ALL: &str = "linux,macos,alpine";
/// Between a piece of advice and its example. A piece with none is only mentioned.
const ARROW: &str = " ⟶ ";

fn findings(targets: &str, code: &str) -> Vec<Finding> {
    let flags = if targets.is_empty() { String::new() } else { format!("--target {targets}") };
    let settings = fixture::settings_with(&format!("#!/usr/bin/env bash\n{code}\n"), &flags);
    let project = fixture::project_of(&settings);
    assert!(project.units[0].unparsed.is_empty(), "{code}");
    project.reported().flat_map(|it| super::check(&project, it)).map(|it| it.finding).collect()
}

fn advice() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    let lines = include_str!("advice.txt").lines();
    lines.map(|line| line.split_once(ARROW).map_or((line, None), |it| (it.0, Some(it.1))))
}

/// A row is the targets that are blamed, a bar, and the code. `?` marks a note.
#[track_caller]
fn expect_on(targets: &str, rule: Rule, rows: &str) {
    let mut faults = Vec::new();
    for row in rows.lines().filter(|it| !it.trim().is_empty()) {
        let (wanted, code) = row.split_once('|').unwrap();
        let found = findings(targets, &code.trim().replace('⏎', "\n"));
        let blamed = |it: &Finding| {
            let rule = if it.rule == rule { "" } else { it.rule.name };
            format!(
                "{rule}{}{}",
                it.targets.iter().join(","),
                if it.doubt.is_some() { "?" } else { "" }
            )
        };
        if found.iter().map(blamed).join(" ") != wanted.trim() {
            let said = found.iter().map(|it| format!("{} {:?}", blamed(it), it.message));
            faults.push(format!("{}\n    gives [{}]", row.trim(), { said }.join(", ")));
        }
        // A letter in place of a long option has a test of its own.
        let is_letter = |piece: &str| piece.split_once(" -").is_some_and(|it| it.1.len() == 1);
        let pieces = found.iter().flat_map(|it| it.advice.split('`').skip(1).step_by(2));
        let untried = pieces.filter(|piece| !is_letter(piece) && advice().all(|it| it.0 != *piece));
        faults.extend(untried.map(|it| format!("`{it}` has no example in advice.txt")));
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[track_caller]
fn expect(rule: Rule, rows: &str) {
    expect_on(ALL, rule, rows);
}

#[cfg(target_os = "linux")]
#[test]
fn advice_works_on_the_programs_at_hand_and_is_not_flagged() {
    let all = crate::targets::utilities::tests::all_programs();
    for (piece, script) in advice().filter_map(|it| Some((it.0, it.1?))) {
        assert!(piece.split('…').all(|it| script.contains(it)), "{script} lacks {piece}");
        assert!(findings(ALL, script).is_empty(), "{script} is flagged");
        for programs in &all {
            let run = programs.run(script);
            assert!(run.status.success() && run.stderr.is_empty(), "{}: {script}", programs.target);
        }
    }
}

#[test]
fn each_long_option_with_a_letter_is_one_of_gnus() {
    for (name, pairs) in SHORT_FORMS {
        let utility = utility(name).unwrap();
        for (long, letter) in pairs.split(' ').map(|it| it.split_once(':').unwrap()) {
            assert_eq!(utility.long(Target::Linux, long).map(|it| it.0), Some(long), "{name}");
            let is_known = |it| utility.letter(it, letter.parse().unwrap()).is_some();
            assert!(is_known(Target::Linux) && is_known(Target::Macos), "{name} -{letter}");
        }
    }
}

#[test]
fn nothing_is_found_without_a_target() {
    assert!(findings("", "sed -i s/a/b/ f; sed -i '' s/a/b/ f; timeout 1 a").is_empty());
}

#[test]
fn a_message_says_what_happens_on_each_target() {
    assert_eq!(
        findings(ALL, "date -d yesterday").iter().map(|it| &it.message).collect_vec(),
        [
            "on macos, date has no option `-d`, and fails",
            "on alpine, date cannot read `yesterday`, and fails"
        ]
    );
    assert_eq!(
        findings(ALL, "grep -lZ a f")[0].message,
        "on macos, `-Z` makes grep decompress its input, and the names still end in newlines; \
         on alpine, grep has no option `-Z`, and fails"
    );
}

#[test]
fn any_text_can_be_a_program_a_pattern_or_an_option() {
    const PIECES: &str =
        r"s y a i b : ; { } [ ] ( ) [: :] / \ \ | + ? * ^ $ - - 0 1 , ~ % N é X # print";
    let pieces = PIECES.split(' ').chain(["\n", "\"", "'$a'"]).collect_vec();
    let calls = [
        "sed",
        "sed -Ei",
        "grep -oE",
        "awk",
        "awk -v",
        "find . -regex",
        "find",
        "date -d",
        "date",
        "mktemp",
        "xargs -I",
        "seq",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut line = |call| {
        let text = (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).join("");
        format!("{call} '{text}' f")
    };
    let script = calls.iter().cycle().take(3000).map(&mut line).join("\n");
    let found = findings(ALL, &script);
    assert!(!found.is_empty());
    assert!(found.iter().all(|it| !it.message.contains('\u{e000}') && !it.advice.is_empty()));
}

#[test]
fn options() {
    expect(Rule::UtilityOption, "macos | chmod +x -- file\n | chmod -- +x file; grep a -- file");
    expect(
        Rule::UtilityOption,
        r#"
        macos,alpine | grep -oP a f
        macos,alpine | grep a f --perl
                     | grep -e -P f; grep -F -- -P f; grep -A2 -3 a f
        alpine       | grep --quiet a f
        macos        | stat -Lc%s f
        linux,alpine | stat -f%z f
        linux,alpine | stat -f %z f
                     | stat -f -c %T . 2>/dev/null || stat -f %T . >/dev/null
        linux,alpine | date -v-1d
        macos,alpine | cat --squeeze-blank f
        macos        | cp -rT a b
        macos,alpine | ln -sr a b
        macos        | du -sb a
        macos        | install -Dm755 a b/c
        macos        | tar -xf a --wildcards '*/b'
                     | tar -xf a --strip-components=1
        macos,alpine | xargs -d '\n' echo
        macos        | mktemp -d -t
        macos        | getopt -o a -- "$@"
                     | getopt ab: "$@"
                     | readlink -f a; xargs -r echo; sed -r s/a/b/; sort -V; head -5 f; seq -1 1
                     | cp --no-such-option a b; sed --version
        macos        | mkdir "$folder" -p
        macos        | rm $files -rf
        macos        | chmod +x a -R
                     | chmod u+r -w a; grep a f -q; sort f -u; rm -- a -b; cut $options -f1
                     | sed "$mode" -e p f; ls "$flags" -l
        macos,alpine | find . -printf '%f\n'
        linux,alpine | find -E . -name a
                     | find . -name -printf -exec printf -printf {} +
    "#,
    );
    expect_on(
        "macos-13,macos-14,macos",
        Rule::UtilityOption,
        "
        macos-13          | mktemp -p a
        macos-14,macos-13 | base64 -w0
                          | readlink -f a
    ",
    );
}

#[test]
fn calls_are_found_behind_wrappers_and_variables() {
    expect(
        Rule::UtilityOption,
        r#"
        macos | sudo -u a env B=1 /usr/bin/stat -c %s f
        macos | find . -exec stat -c %s {} +
        macos | ls | xargs -n 1 stat -c %s
        macos | flags='-L -c %s'; stat $flags f
        macos | flags=(-L); flags+=(-c %s); stat "${flags[@]}" f
        macos | tool=stat; $tool -c %s f
        macos | size() { stat "$@"; }; size -L f; size -c %s f
        macos | run() { echo "+ $*"; "$@"; }; run stat -c %s f
        macos | stat() { command stat -L "$@"; }; stat -c %s f
        macos | sh -c 'stat -c %s f'
              | stat() { echo 1; }; stat -c %s f
              | alias stat=gstat; stat -c %s f
              | /opt/gnu/bin/stat -c %s f; ssh host stat -c %s f; command -v stat -c
              | say() { echo "$@"; }; say stat -c %s f
              | flags=-c; [ "$1" ] && flags=-L; stat $flags f
    "#,
    );
}

#[test]
fn tests_and_fallbacks_excuse_a_call() {
    expect(
        Rule::UtilityOption,
        r#"
        | if ! cp --reflink=auto a b 2>/dev/null; then rm -f b; cp a b; fi
        | x=run; if [ "$(uname)" = Linux ]; then x='stat -c %s a'; fi; bash -c "$x"
        "#,
    );
    expect(
        Rule::UtilityOption,
        r#"
                     | if [ "$(uname)" = Darwin ]; then stat -f %z f; else stat -c %s f; fi
        linux,alpine macos | if [ "$(uname)" = Linux ]; then stat -f %z f; else stat -c %s f; fi
                     | if mine; then stat -f %z f; else stat -c %s f; fi
                     | f() { if mine; then stat -f %z f; return; fi; stat -c %s f; }
        linux,alpine macos | stat -f %z f; stat -c %s f
        macos        | if mine; then stat -c %Y f; fi
                     | stat -c %s f 2>/dev/null || stat -f %z f
                     | stat -f%z f 2>/dev/null || stat -c%s f
        linux,alpine | a=$(stat -f %z f 2>/dev/null || stat -c %s f)
                     | a=$(stat -f %z f 2>/dev/null) || a=$(stat -c %s f)
                     | a=$(stat -c %s f 2>/dev/null || wc -c <f)
        macos        | a=$(stat -c %s f 2>/dev/null || echo 0)
        macos        | stat -c %s f || die
                     | if a=$(date -d "$1" 2>/dev/null); then :; elif a=$(date -j "$1"); then :; fi
                     | if a=$(date -d "$1" 2>/dev/null); then :; else a=$(perl b); fi
        macos        | if a=$(date -d "$1" 2>/dev/null); then :; else echo bad; fi
        macos?       | mine 2>/dev/null || stat -c %s f
        macos?       | date -d "$1" 2>/dev/null || echo "$1"
                     | a=$(date -d @1 2>/dev/null); [ -n "$a" ] || a=$(perl b)
                     | if date -d @0 >/dev/null 2>&1; then date -d "$1"; fi
        macos        | if date -j >/dev/null 2>&1; then date -d "$1"; fi
                     | echo a | grep -qP a 2>/dev/null && perl=1; if [ "$perl" ]; then grep -P b f; fi
        macos,alpine | if grep -qP a f 2>/dev/null; then :; fi
                     | takes() { grep "$@" '' &>/dev/null <<<''; }; takes -P && perl=1
                     | if date --version >/dev/null 2>&1; then date --iso-8601; fi
        macos        | if grep --version | grep -q GNU; then grep -P a f; fi
                     | if grep --version | grep -q 'GNU grep'; then grep -P a f; fi
                     | is_gnu() { [[ $(stat --version 2>&1) == *GNU* ]]; }; is_gnu && stat -c %s f
                     | command -v gstat >/dev/null || [ "$(uname)" = Linux ] || exit; stat -c %s f
        macos        | if command -v gstat; then gstat -c %s f; else stat -c %s f; fi
                     | [[ $OSTYPE == darwin* ]] && flag=-f%z || flag=-c%s; stat $flag f
                     | PATH=$(brew_prefix)/opt/coreutils/libexec/gnubin:$PATH; stat -c %s f
        macos        | PATH=$HOME/bin:$PATH; stat -c %s f
        macos?       | [ "$(uname | cut -c1)" = L ] && stat -c %s f
                     | stat -c %s /proc/1
        macos?       | stat -c %s /etc/fstab
    "#,
    );
}

#[test]
fn sed_in_place() {
    expect(
        Rule::SedInPlace,
        r#"
        macos        | sed -i s/a/b/ f
        macos        | sed -Ei'' "s/$a/b/" "$f" g
        macos        | sed -i "$script" "$f"
        macos        | sed -i "$f" -e s/a/b/
        macos        | edit() { sed -i "$@"; }; edit s/a/b/ f
        macos        | ls | xargs sed -i s/a/b/
        macos        | sed -i -e s/a/b/ f
                     | sed -i -e s/a/b/ f; rm -f f-e
        macos        | sed -i -E s/a/b/ f; rm -f f-E
        linux,alpine | sed -i '' s/a/b/ f
        linux,alpine | sed -i .bak -e s/a/b/ f
                     | sed -i.bak s/a/b/ f; sed -i"$suffix" s/a/b/ f; sed -i $suffix s/a/b/ f
                     | sed -i '' s/a/b/ f 2>/dev/null || sed -i s/a/b/ f
                     | a=(-i); [ "$(uname)" = Darwin ] && a+=(''); sed "${a[@]}" s/a/b/ f
                     | if sed --version >/dev/null 2>&1; then sed -i s/a/b/ f; else sed -i '' s/a/b/ f; fi
    "#,
    );
}

#[test]
fn sed_programs() {
    expect(
        Rule::SedScript,
        r#"
        macos        | sed '1i text'
        macos        | sed '$a\text'
        macos        | sed -e '1i\' -e text
                     | sed '1i\⏎text {p}⏎'; sed '$a\'; sed 's/a/1i b/'
        macos        | sed -n '/a/{s/a/b/p}'
                     | sed -n '/a/{p;}'; sed '/a/{⏎p⏎}'; sed 's/[/]}/{p}/'
        macos        | sed ':a;N;$!ba'
                     | sed -e :a -e 'N;$!ba'
        macos,alpine | sed '0,/a/d'
                     | sed '10,/a/d;/a/,+2d'; sed "${n},\$d"; sed "s${a}b"
        macos,alpine | sed -n 1~2p
        macos,alpine | sed /a/Q
        alpine       | sed /a/Id
        macos        | sed s/a/b/2g
        macos,alpine | sed 's/a/\u&/'
        macos        | sed 's/a/\0/'
                     | sed 's/a/\\u\n\t/gI'
        macos        | cat >p.sed <<E⏎/a/{p}⏎E⏎sed -f p.sed
    "#,
    );
}

#[test]
fn patterns() {
    expect(
        Rule::UtilityRegex,
        r#"
        macos        | re='^\s*a'; [[ $1 =~ $re ]]
        macos        | [[ $1 =~ ^(a|)b ]]
        macos,alpine | egrep '*/$'
                     | grep '*/$'; grep -E '\*/$'
                     | re='^[[:space:]]a\.'; [[ $1 =~ $re || $1 =~ \s ]]; re='\s'; [[ $1 =~ "$re" ]]
        macos        | sed 's/a\+//'
        macos        | pattern='a\|b'; sed "/$pattern/d"
                     | sed -E 's/a\+//'; sed 's/[\+]//'; sed 's|a\|b||'; sed 's/a\\+//'; sed 's/a/\s/'
        macos        | sed -E 's/\s+//'
        macos        | sed 's/\<a//'
        macos        | sed 's/[ \t]//'
                     | sed 's/\t//'; sed $'s/[ \t]//'; sed 's/[\\t]//'
        macos,alpine | sed -E 's/(a)\1//'
        macos        | sed -E 's/a.*?b//'
        macos        | sed -E 's/(a|)//'
        macos        | grep -E '(|a)b'
                     | grep '(|a)b'; grep -E "(a|$b)"; grep -E '^|a'; grep -F '\d'; grep '\s\|\b'
        linux        | grep -E '\d+'
        linux        | egrep -e a -e '\t'
                     | grep $options '\d'; grep '\\d'
        linux,alpine | grep '[[:<:]]a'
        linux,alpine | grep -E '(?:a)'
        linux,alpine | grep -oE 'a.*?b'
                     | grep -E 'a.*?b'
        alpine       | grep -E '(a)\1'
        macos,alpine | find . -regex '.*/a+'
        macos        | find . -regex '.*\(a\|b\)'
                     | find . -regex '.*/[+]a*'
    "#,
    );
}

#[test]
fn awk_programs() {
    expect(
        Rule::AwkExtension,
        r#"
        linux,macos        | awk '{ print gensub(/a/, "b", 1) }'
        linux,macos,alpine | awk -F: -v a=1 'match($0, /(a,b)/, m) { print m[1] }'
                           | awk 'match($0, /a,b/) { print substr($0, 1, 2) "gensub(" } # asort(a)'
        macos              | awk '{ print strftime("%F") }'
        linux,macos        | awk '/a\s/'
                           | awk '{ print $1 / 2, "\s" / 3 }'; gawk '{ asort(a) }'
                           | awk 'function and(a, b) { return a && b } and(1, 1)'
        macos,alpine       | awk '/[^/]$/'
        macos              | awk '{ print $1 == 2 }'
                           | awk '{ print ($1 == 2); a = $1 == 2 }'
        macos              | a=$'1\n2'; awk -v a="$a" 1
                           | awk -v a='1\n2' 1
    "#,
    );
    expect_on("linux", Rule::AwkExtension, "linux? | awk '{ asort(a) }'");
}

#[test]
fn missing_programs() {
    expect(
        Rule::MissingUtility,
        r#"
        macos        | timeout 5 work
        macos        | timeout 5 work 2>/dev/null || true
                     | timeout 5 work 2>/dev/null || work
                     | command -v timeout >/dev/null && timeout 5 work
                     | has() { type "$1"; }; if has flock; then flock 9; fi
                     | type tac || tac() { tail -r; }; tac
                     | wrap=; command -v timeout && wrap='timeout 5'; $wrap work
        macos        | make -j"$(nproc)"
                     | a=$(nproc 2>/dev/null || sysctl -n hw.ncpu); b=$(nproc || echo 1)
        macos?       | for it in git flock; do need "$it"; done; flock 9
        macos?       | free -m
        linux,alpine | md5 f
                     | md5sum f || md5 f
                     | sha256sum f
    "#,
    );
    expect_on("macos-14", Rule::MissingUtility, "macos-14 | sha256sum f");
}

#[test]
fn operands() {
    expect(
        Rule::UtilityOperand,
        r#"
        macos        | find -name a
                     | find -L . -name a; find $where -name a
        macos        | find . -perm /111
        linux        | find . -perm +111
        linux,alpine | find . -mtime -1h
        linux,alpine | find . -depth 1
                     | find . -depth -mtime -1 -perm -111
        macos,alpine | touch -d '2 days ago' f
                     | touch -d '2020-01-02 03:04:05' f; touch -d "$when" f
        linux,alpine | date -r $((now - 1))
                     | date -r "$file"
        alpine       | mktemp a.XXX
        macos,alpine | mktemp a.XXXXXX.txt
        linux,alpine | mktemp -t name
                     | mktemp -dt a.XXXXXX; mktemp "$template"; mktemp; mktemp "a.XXXXXX$b"
                     | mktemp -d 2>/dev/null || mktemp -d -t name
        macos        | head -n -1
        macos        | head -c-"$n"
                     | head -n 1; tail -n -1
        macos        | base64 f
                     | base64 -i f; base64 <f >g
        macos        | paste -sd,
                     | paste -sd, -; ls | xargs paste
        macos        | sha256sum -c
        macos        | expr length "$a"
                     | expr "$a" + 1
    "#,
    );
    expect_on("macos-14,macos", Rule::UtilityOperand, "macos-14 | sleep 1m\n | sleep 0.5");
}

#[test]
fn output() {
    expect(
        Rule::UtilityOutput,
        r#"
        macos | assertEquals 1 "$(ls | wc -l)"
              | assertEquals 1 $(ls | wc -l); log 1 "$(ls | wc -l)"
        macos | stat "$1" | grep Modify
              | stat "$1" | cksum
        "#,
    );
    expect(
        Rule::UtilityOutput,
        r#"
        macos        | [ "$(wc -l <f)" = 0 ]
        macos        | n=$(ls | wc -l); [[ $n == 0 ]]
        macos        | n=$(wc -l <f); touch "log-$n"
        macos        | case $(wc -l <f) in 0) ;; esac
        macos        | wc -c f | cut -d' ' -f1
                     | [ $(wc -l <f) = 0 ]; n=$(wc -l <f); [ "$n" -eq 0 ]; echo "lines: $n" $((1-$n))
                     | n=$(wc -l <f); n=${n// /}; [ "$n" = 0 ]
        macos        | uniq -c | sort | cut -c9-
                     | uniq -c | awk '{ print $2 }'
        macos        | n=0; seq 1 "$n"
        macos?       | seq "${#a[@]}"
        macos        | f() { local n=$1; seq "$n"; }; f 2; f 0
        macos?       | n=0; for it; do n=$((n + 1)); done; seq "$n"
                     | seq 1 "$n"; n=0; [ "$n" -gt 0 ] && seq $n
        macos        | seq -s, 3
                     | seq -s ' ' 3; a=$(seq -s, 3); echo "${a%,}"
        macos        | seq 1000000 1000005
        linux,alpine | a=$(head -c 64 f | base64)
                     | a=$(head -c 32 f | base64); b=$(head -c 64 f | base64 | tr -d '\n')
        macos,alpine | date +%s%3N
        alpine       | date +%N
                     | if date +%N | grep -q '^[0-9]'; then date +%N; fi
                     | date +%%N; a=$(date +%3N); case $a in *N) a=0 ;; esac
    "#,
    );
    expect_on("linux", Rule::UtilityOutput, "| a=$(head -c 64 f | base64)");
}

#[test]
fn behaviour() {
    expect(
        Rule::UtilityBehaviour,
        r#"
        macos        | mkdir -p b; cp -R a/ b
        macos?       | cp -R a/ b/
        macos        | from=a/; cp -a "$from" .
                     | cp -R a/ b; cp -R a/. .; cp -R a/* .; cp -R a/ b/a/
        macos        | ln -s b a/c; cp -r a d
                     | ln -s b a/c; cp -R a d; cp -r e f
        macos        | set -e; cp -n a b
                     | cp -n a b; set -e; cp -n a b || true
        macos        | out=$(realpath "$1"); mkdir -p "$out"
                     | out=$(realpath "$1"); cd "$out"
        macos,alpine | out=$(readlink -f log); echo >"$out"
                     | mkdir -p "$1"; out=$(realpath "$1"); touch "$out"
        linux,alpine | set -e; pgrep a | xargs kill
        linux,alpine | grep -l a f | xargs rm || exit
                     | grep -l a f | xargs rm || true
                     | set -e; pgrep a | xargs -r kill; grep a f | xargs rm -f
        macos        | a=$(printf %300d 1); echo "$a" | xargs -I{} echo {}
                     | ls | xargs -I{} echo {}
        macos        | TMPDIR=a mktemp
                     | TMPDIR=a mktemp a/b.XXXXXX
        macos        | tr -dc a-z </dev/urandom
                     | LC_ALL=C tr -dc a-z </dev/urandom
    "#,
    );
}
