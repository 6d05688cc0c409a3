//! The parser ends on any bytes, with a sound tree, and takes what the shells take.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::soundness::assert_sound;
use crate::targets::Dialect;

/// Random bytes seldom spell a keyword or close a bracket, so most inputs are made of these.
const TOKENS: &str = "if then elif else fi for in do done while case esac function coproc time \
    foreach end repeat always select exit local a b E 1 a= a=( a[ ]= + - ! = =~ =( @( * ? : :- / \
    # % { } ( ) () (( )) [ ] [[ ]] $ $a ${ ${( $( $(( $[ $' $\" ' \" ` \\ \\` ; ;; ;& & && &! | || \
    < > <( <-> <<E <<-E <<'E' <<< 2>&1 é 🙂";

fn token() -> impl Strategy<Value = Vec<u8>> {
    let spelt: Vec<Vec<u8>> = TOKENS.split(' ').map(Vec::from).collect();
    let gaps = [" ", " ", " ", "\n", "\nE\n", "\t", "\r\n"].map(Vec::from).to_vec();
    prop_oneof![
        20 => prop::sample::select(spelt),
        12 => prop::sample::select(gaps),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_give_a_sound_tree(bytes in prop::collection::vec(any::<u8>(), 0..100)) {
        assert_sound(&bytes);
    }

    #[test]
    fn any_tokens_give_a_sound_tree(tokens in prop::collection::vec(token(), 0..40)) {
        assert_sound(&tokens.concat());
    }
}

#[test]
fn rare_forms_that_their_shell_accepts_are_parsed() {
    let scripts = [
        (Dialect::Bash, "a (\t) { b; }"),
        (Dialect::Bash, "coproc a while b; do c; done"),
        (Dialect::Bash, "cat <<A\na\\\nA\n'\nA"),
        (Dialect::Zsh, "if a; then b; else\nif c\nd\nfi"),
        (Dialect::Zsh, "case a { a) b }"),
        (Dialect::Zsh, "[[ a\n= b ]]"),
        (Dialect::Zsh, "{ a && }"),
        (Dialect::Zsh, "function a; b"),
        (Dialect::Zsh, "a $(( ##\" ))"),
        (Dialect::Bash, "i\\\nf a &\\\n& b |\\\n| c; then d; f\\\ni"),
    ];
    for (shell, script) in scripts {
        let verdict = duct::cmd(shell.name(), ["-n", "-c", script]).stderr_to_stdout().read();
        assert_eq!(verdict.unwrap(), "", "{script}");
        let arena = bumpalo::Bump::new();
        assert!(
            super::parse(script.as_bytes(), Some(shell), &arena).unparsed.is_empty(),
            "{script}"
        );
        assert_sound(script.as_bytes());
    }
}

#[test]
fn an_if_spans_the_branches_after_a_short_one() {
    assert_sound(b"if a; else\nb\nfi");
}
