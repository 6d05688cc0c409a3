//! Feeds the grammars odd input. They are C, so a fault in one ends the whole process.

use super::program::ExprKind;
use super::{Language, commands, reader};

const SAMPLES: [(Language, &str); 4] = [
    (
        Language::Python,
        "class A:\n  def go(self, *a, b: str = r'\\d'):  # c\n    for x in a:\n\t\
         os.system(f'''é {x!r:>{b}} {{\\N{DASH}\n''' % (1, b'\\xff') if b else \"\\\n\")\n",
    ),
    (
        Language::JavaScript,
        "#!/bin/node\nconst go = async (a, ...b) => { /* c */ a?.b\n  /[/'`]/g.test(<p>é {a}</p>) // d\n\
         execSync(`x ${a ? `${b}` : '\\u{1}'}`, { shell: true }) } <!-- e",
    ),
    (
        Language::JavaScript,
        "class A<T> { private x?: `a${T}` = <T>y!\n  go(a: T, ...b: string[]): void {\n\
         execSync('é' + a as string) } }\nenum E { a = 1 }",
    ),
    (
        Language::Babashka,
        "(defn ^:private go [a & b] ; c\n  #_x #?(:bb #{\\é #\"\\\"\"}) `(~@b #(str % ##Inf))\n\
         (-> a (str \"é\\n\") (sh {:dir 1/2})))",
    ),
];

/// Odd characters, broken UTF-8, and the marks that switch a lexer's mode.
const INSERTS: &[u8] =
    b"\xc3\xa9 \xf4\x8f\xbf\xbd \xf0\x9f\x99\x82 \xe2\x80\xa8 \xef\xbb\xbf \xff \
    \xc3 \xed\xa0\x80 \0 \r \x0c \n \t \\ { } ${ ( ) [ ' \" ` ''' f' / /* # ; < ? : ^";

/// `None` if the text is refused.
fn count_commands(text: &[u8], language: Language) -> Option<usize> {
    let shown = text.escape_ascii();
    let launcher = reader::read(text, language).ok()?;
    let commands = commands::find(&launcher.program, language);
    let fragments = commands.iter().flat_map(|it| &it.words).flat_map(|word| word.texts.concat());
    for span in fragments.map(|it| it.span).chain(launcher.comments).chain(launcher.brackets) {
        assert!(text.get(span.range()).is_some(), "{span:?} is not within {shown}");
    }
    Some(commands.len())
}

#[test]
fn truncated_and_damaged_launchers_give_spans_within_the_text() {
    let mut random = fastrand::Rng::with_seed(1);
    let inserts: Vec<&[u8]> = INSERTS.split(|&byte| byte == b' ').collect();
    for (language, sample) in SAMPLES {
        let sample = sample.as_bytes();
        assert_eq!(count_commands(sample, language), Some(1), "{}", sample.escape_ascii());
        for cut in 0..sample.len() {
            count_commands(&sample[..cut], language);
            count_commands(&sample[cut..], language);
        }
        let mut refused = 0;
        for _ in 0..1000 {
            let mut text = sample.to_vec();
            for _ in 0..random.usize(1..8) {
                let start = random.usize(..text.len());
                let end = text.len().min(start + random.usize(..3));
                text.splice(start..end, inserts[random.usize(..inserts.len())].iter().copied());
            }
            refused += usize::from(count_commands(&text, language).is_none());
        }
        assert!(refused < 10, "{refused} damaged texts were refused");
    }
}

#[test]
fn a_command_is_found_at_any_depth() {
    for (language, open, command, close) in [
        (Language::Python, "f([", "os.system('a')", "])"),
        (Language::JavaScript, "if (a) {} else ", "execSync('a')", ""),
        (Language::JavaScript, "", "execSync('a')", ".b()"),
        (Language::Babashka, "(f [", "(sh \"a\")", "])"),
    ] {
        let text = format!("{}{command}{}", open.repeat(5000), close.repeat(5000));
        assert_eq!(count_commands(text.as_bytes(), language), Some(1), "{open}{command}{close}");
    }
}

#[test]
fn a_long_concatenation_is_flat() {
    let text = format!("x = 'a'{}", " + 'a'".repeat(999));
    let program = reader::read(text.as_bytes(), Language::Python).unwrap().program;
    assert!(
        matches!(&program.variables["x"][0].value.kind, ExprKind::Concat(it) if it.len() == 1000)
    );
}

#[test]
fn text_that_a_grammar_cannot_handle_is_refused() {
    let refusal = |text: String| reader::read(text.as_bytes(), Language::Python).err().unwrap();
    let blocks: String = (0..600).map(|depth| " ".repeat(depth) + "if 'a':\n").collect();
    assert_eq!(refusal(blocks).to_string(), "indented in more than 380 ways");
    // At each comment, the lexer looks ahead through all that follow.
    let comments = format!("if a:\n  b\n{}  c\n", "  # a comment\n".repeat(30_000));
    assert_eq!(refusal(comments).to_string(), "too much work to parse");
}
