//! The table of features: what code can depend on, and which shells have it.

use std::sync::LazyLock;

use regex::Regex;

use super::shell::{APPLE_SH, ASH, BASH, DASH, PLAIN_BASH, ZSH, bash, bash_before};
use super::{Shell, Shells};

/// An option that, in this state, gives the feature to these shells or takes it from them.
type Switch = (Shells, &'static str, bool);

/// A row has the shells that have the feature by default, the options that reverse that, and a
/// script that succeeds only with the feature, which a test replays, and so does `prove` in the
/// installed shells.
macro_rules! features {
    ($($name:ident: [$($shells:expr),*], $switches:expr, $example:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature { $($name),* }

        static ROWS: &[(Shells, &[Switch])] = &[$((Shells::NONE$(.and($shells))*, &$switches)),*];

        pub(super) const EXAMPLES: &[(Feature, &str)] = &[$((Feature::$name, $example)),*];
    };
}

features! {
    ArithmeticCommand: [BASH, ZSH], [], "((2 > 1))";
    ArithmeticExtensions: [BASH, ZSH, ASH], [], "[ $((2 ** 3, 2#11)) = 3 ]";
    Arrays: [BASH, ZSH], [], "a=(x y); [ ${#a[@]} = 2 ]";
    CaretNegation: [BASH, ZSH, ASH], [], "case a in [^b]) ;; *) false ;; esac";
    CaseConversion: [bash(4, 0)], [], "x=A; [ ${x,,} = a ]";
    CPrecedence: [BASH, DASH, ASH], [(ZSH, "cprecedences", true)], "[ $((1 << 1 + 1)) = 4 ]";
    CommentsAtPrompt: [BASH, DASH, ASH], [(ZSH, "interactivecomments", true)],
        "[ -z \"$ZSH_VERSION\" ] || [[ -o interactivecomments ]]";
    DoubleBrackets: [BASH, ZSH, ASH], [], "[[ a ]]";
    EmptyOperandIsZero: [ZSH], [], "[ '' -eq 0 ]";
    EqualsExpansion: [ZSH], [(ZSH, "equals", false)], "[ \"$(echo =ls)\" != '=ls' ]";
    LastStageInShell: [ZSH], [(bash(4, 2), "lastpipe", true)], "x=1; : | x=2; [ $x = 2 ]";
    Modifiers: [ZSH], [], "x=A; [ ${x:l} = a ]";
    OctalNumbers: [BASH, DASH, ASH], [(ZSH, "octalzeroes", true)], "[ $((010)) = 8 ]";
    OneBasedArrays: [ZSH], [(ZSH, "ksharrays", true)], "a=(x y); [ ${a[1]} = x ]";
    ParameterFlags: [ZSH], [], "x=a; [ ${(U)x}${+x} = A1 ]";
    PatternInVariable: [BASH, DASH, ASH], [(ZSH, "globsubst", true)],
        "x='a*'; case ab in $x) ;; *) false ;; esac";
    PatternReplacement: [BASH, ZSH, ASH], [], "x=a; [ ${x/a/b} = b ]";
    QuotedRegexIsText: [bash(3, 2)], [], "[[ . =~ '.' ]] && ! [[ a =~ '.' ]]";
    // All others hand such a script to /bin/sh.
    ReadsScriptWithoutShebang: [BASH], [],
        "echo '[ -n \"$BASH_VERSION\" ]' >plain; chmod +x plain; ./plain";
    Substring: [BASH, ZSH, ASH], [], "x=abc; [ ${x:1:1} = b ]";
    TestDoubleEquals: [BASH, ZSH, ASH], [], "[ a '==' a ]";
    TestIsSet: [bash(4, 2), ZSH], [], "x=; [ -v x ]";
    UnbracedMarks: [ZSH], [], "x=abc; [ $#x = 3 ]";
    Emulation: [ZSH], [], "emulate sh";
    ExitTrapOnReturn: [ZSH], [(ZSH, "posixtraps", true)],
        "f() { trap 'x=1' EXIT; }; x=0; f; [ $x = 1 ]";
    ExitTrapOnSignal: [BASH], [],
        "[ \"$(trap 'echo ran' EXIT; sh -c 'kill -TERM $PPID'; :)\" = ran ]";
    Fractions: [ZSH], [], "[ $((1.5 > 1)) = 1 ]";
    TypeWord: [BASH], [], r#"[ "$(type -t cd)" = builtin ]"#;
    WhichBuiltin: [ZSH], [], "which setopt >/dev/null";
    WordSplitting: [BASH, DASH, ASH], [(ZSH, "shwordsplit", true)], "x='a b'; set -- $x; [ $# = 2 ]";

    // Arithmetic
    BinaryLiterals: [ZSH], [], "[ $((0b11)) = 3 ]";
    CharacterCodes: [ZSH], [], "[ $((##a)) = 97 ]";
    DigitSeparators: [ZSH], [], "[ $((1_0)) = 10 ]";
    LogicalAssignment: [ZSH], [], "x=0; [ $((x ||= 1)) = 1 ]";
    MathFunctions: [ZSH], [], "zmodload zsh/mathfunc; [ $((abs(-1))) = 1 ]";
    OutputBase: [ZSH], [], "[ $(([##16] 10)) = A ]";

    // Arrays and variables
    AppendAssignment: [BASH, ZSH], [], "x=a; x+=b; [ $x = ab ]";
    CountsCharacters: [BASH, ZSH, ASH], [], "LC_ALL=C.UTF-8; x=é; [ ${#x} = 1 ]";
    DeclarationSetsEmpty: [bash_before(4, 0), ZSH], [], r#"f() { local x; [ "${x+set}" ]; }; f"#;
    DeclaredTypes: [BASH, ZSH], [], "typeset -i x";
    ExportedDeclarationIsGlobal: [ZSH], [(ZSH, "globalexport", false)],
        r#"f() { typeset -x x=1; }; f; [ "$x" ]"#;
    FunctionArgZero: [ZSH], [(ZSH, "functionargzero", false), (ZSH, "posixargzero", true)],
        "f() { [ $0 = f ]; }; f";
    IndexZero: [BASH], [(ZSH, "ksharrays", true), (ZSH, "kshzerosubscript", true)],
        r#"a=(x y); [ "${a[0]}" = x ]"#;
    LastArgument: [BASH, ZSH], [], r#": a; [ "$_" = a ]"#;
    LastArgumentIsSourcedFile: [ZSH], [], r#"echo 'x=$_' >a; . ./a; [ "$x" = ./a ]"#;
    LineNumbers: [BASH, ZSH, ASH], [], r#"[ "$LINENO" ]"#;
    LocalAtTopLevel: [ZSH], [], "local x";
    LocalInherits: [DASH], [], r#"x=1; f() { local x; [ "$x" ]; }; f"#;
    LowerCaseSpecials: [ZSH], [], "path=(/a); [ $PATH = /a ]";
    NameReferences: [bash(4, 3)], [], "x=1; declare -n y=x; [[ -R y ]]";
    NamesSourcedFile: [BASH, ZSH], [], "echo '[ ${BASH_SOURCE:-$0} = ./a ]' >a; . ./a";
    PairsFromExpansion: [ZSH], [], r#"a=(k v); typeset -A m; m=("${a[@]}"); [ "${m[k]}" = v ]"#;
    PositionalAssignment: [ZSH], [], "1=a";
    QuotesInKeys: [ZSH], [], r#"typeset -A m; m['k']=v; [ -z "${m[k]}" ]"#;
    ReadonlyIsLocal: [ZSH], [(ZSH, "posixbuiltins", true)],
        r#"f() { readonly x=1; }; f; [ -z "$x" ]"#;
    RedeclarationPrints: [ZSH], [(ZSH, "typesetsilent", true)],
        r#"f() { local x=1; local x; }; [ "$(f)" ]"#;
    ScalarReplacesArray: [ZSH], [], "a=(x y); a=z; [ ${a[0]-z}${a[1]} = zz ]";
    StringSubscripts: [ZSH], [], r#"x=abc; [ "${x[2]}" = b ]"#;
    SubscriptRanges: [ZSH], [], r#"a=(x y); a[1]=(v w); [ "${a[1,2]}" = 'v w' ]"#;
    UnsetKeepsElement: [ZSH], [], "a=(x y); unset 'a[1]'; [ ${#a[@]} = 2 ]";

    // Parameter expansion
    AmpersandIsMatch: [bash(5, 2)], [], r#"x=a; [ "${x/a/&}" = a ]"#;
    AnchorsBothEnds: [ZSH], [], "x=a; [ ${x/#%a/b} = b ]";
    CountsArguments: [BASH, ZSH], [], "set -- ab; [ ${#@} = 1 ]";
    EditsBeforeJoining: [BASH], [], r#"set -- ab ab; [ "${*#a}" = 'b b' ]"#;
    EditsEachElement: [BASH, ZSH], [], r#"set -- ab ab; [ "$(echo ${@#a})" = 'b b' ]"#;
    EmptyArrayIsSet: [bash(4, 4), ZSH], [], r#"set -u; a=(); : "${a[@]}""#;
    Indirection: [BASH], [], "x=1; y=x; [ ${!y} = 1 ]";
    ListOperators: [ZSH], [], r#"x=a; [ -z "${x:#a}" ]"#;
    LongPositionals: [ZSH], [], "set -- 1 2 3 4 5 6 7 8 9 x; [ $10 = x ]";
    NamesInOffsets: [BASH, ASH], [], "x=ab; from=1; [ ${x:from} = b ]";
    NestedExpansion: [ZSH], [], "x=a; [ ${${x}} = a ]";
    ReplacementIsAWord: [bash(4, 3), ASH], [], r#"x=a; HOME=/h; [ "${x/a/'b'}${x/a/~}" = b/h ]"#;
    Transformation: [bash(4, 4)], [], r#"x=a; [ "${x@Q}" = "'a'" ]"#;
    UnbracedSuffixes: [ZSH], [(ZSH, "ksharrays", true)], r#"x=AB; [ "$x[1]$x:l" = Aab ]"#;

    // Quotes, braces, tildes and substitutions
    BraceExpansion: [BASH, ZSH], [], "set -- {a,b}; [ $# = 2 ]";
    CurrentShellSubstitution: [bash(5, 3)], [], r#"[ "${ echo a; }${| REPLY=b; }" = ab ]"#;
    DollarQuotes: [BASH, ZSH, ASH], [], "[ $'a' = a ]";
    EmptyAlternatives: [ZSH], [], "set -- {,a}; [ $# = 2 ]";
    ErrexitInSubstitution: [ZSH, DASH, APPLE_SH], [(bash(4, 4), "inheriterrexit", true)],
        "set -e; trap 'echo yes' EXIT; x=$(false; :); trap - EXIT; exit";
    FileSubstitution: [BASH, ZSH], [], r#"echo a >f; [ "$(<f)" = a ]"#;
    LetterRangeSteps: [bash(4, 0)], [], "set -- {a..c..2}; [ $# = 2 ]";
    NamedFolders: [ZSH], [], "hash -d here=/usr; [ ~here = /usr ]";
    NegativeStepReverses: [ZSH], [], "set -- {1..3..-1}; [ $1 = 3 ]";
    ProcessFile: [ZSH], [], "[ -f =(:) ]";
    ProcessSubstitution: [PLAIN_BASH, ZSH, ASH], [], "[ -e <(:) ]";
    TildeInArgument: [PLAIN_BASH], [(ZSH, "magicequalsubst", true)], "HOME=/h; [ a=~ = a=/h ]";
    TildeWorkingFolder: [BASH, ZSH], [], r#"[ ~+ = "$PWD" ]"#;
    TrailingEmptyField: [ZSH], [], "IFS=:; set -- $(echo a:); [ $# = 2 ]";
    TranslatedStrings: [BASH], [], r#"[ $"a" = a ]"#;
    UnknownUserIsError: [ZSH], [(ZSH, "nomatch", false)], "! (: ~1x)";
    VariablesBeforeBraces: [ZSH], [], "x=2; set -- {1..$x}; [ $# = 2 ]";

    // Patterns
    ExtendedGlobs: [], [(BASH, "extglob", true), (ZSH, "kshglob", true)],
        "case a in @(a)) ;; *) false ;; esac";
    GlobGroups: [ZSH], [], "case a in a(|b)) ;; *) false ;; esac";
    GlobQualifiers: [ZSH], [], "set -- none*(N); [ $# = 0 ]";
    Globbing: [BASH, ZSH, DASH, ASH], [(Shells::ALL, "glob", false), (Shells::ALL.but(ZSH), "f", true)],
        "[ scrip? = script ]";
    GroupsInOperands: [ZSH], [(ZSH, "shglob", true)], r#"x=a; [ -z "${x#(a|b)}" ]"#;
    NoMatchIsError: [ZSH], [(ZSH, "nomatch", false), (ZSH, "nullglob", true), (ZSH, "glob", false)],
        "! (: none*)";
    NullGlob: [], [(BASH.and(ZSH), "nullglob", true)], "set -- none*; [ $# = 0 ]";
    NumberGlobs: [ZSH], [], "case 7 in <->) ;; *) false ;; esac";
    ParenthesesInPatterns: [BASH, ZSH], [], "shopt -s extglob; eval 'case a in @(a)) ;; esac'";
    PatternOperators: [], [(ZSH, "extendedglob", true)], "case aa in a#) ;; *) false ;; esac";
    RecursiveGlobs: [ZSH], [(bash(4, 0), "globstar", true)], "mkdir -p a/b/c; [ -d **/c ]";
    SkipsDotEntries: [bash(5, 2), ZSH], [], ": >.a; set -- .*; [ $# = 1 ]";
    TripleStarGlobs: [ZSH], [], "mkdir -p a/b/c; [ -d ***/c ]";

    // Conditions
    BareBarInRegex: [BASH], [], "[[ a =~ a|b ]]";
    MatchVariables: [ZSH], [(ZSH, "bashrematch", true)], r#"[[ a =~ a ]]; [ "$MATCH" ]"#;
    ModuleConditions: [ZSH], [], "zmodload zsh/regex; [[ a -regex-match a ]]";
    NewerThanMissing: [BASH], [], "[ . -nt none ]";
    TestBangAsOperand: [BASH, ZSH], [], "[ ! -a . ]";
    TestModified: [BASH, ZSH], [], "[ -N . ]; [ $? != 2 ]";
    TestRegex: [ZSH], [], "[ a '=~' a ]";
    TestTextOrder: [BASH, DASH, ASH], [], "[ a '<' b ]";
    TestUnaryConnectors: [BASH], [], "set -e; [ -a . ] && [ -o errexit ]";

    // Commands and functions
    AlwaysBlock: [ZSH], [], "{ :; } always { :; }";
    AnonymousFunctions: [ZSH], [], "() { :; }";
    ArithmeticFor: [BASH, ZSH], [], "for ((; 0;)); do :; done";
    BracedLoopBody: [BASH, ZSH], [], "for x in a; { :; }";
    CaseFallThrough: [bash(4, 0), ZSH], [], "case a in a) ;& b) ;; esac";
    CaseRetestAmpersand: [bash(4, 0)], [], "case a in a) ;;& b) ;; esac";
    CaseRetestBar: [ZSH], [], "case a in a) ;| b) ;; esac";
    Coprocesses: [bash(4, 0), ZSH], [], "coproc true";
    DisownOperator: [ZSH], [], ": &| :";
    EmptyCommands: [ZSH], [], "if :; then fi; ; :";
    FreeFunctionNames: [PLAIN_BASH, ZSH], [], "a-b() { :; }";
    FunctionKeyword: [BASH, ZSH, ASH], [], "function f { :; }";
    HookFunctions: [ZSH], [],
        "chpwd() { x=1; }; TRAPUSR1() { y=2; }; cd /; kill -USR1 $$; [ $x$y = 12 ]";
    LeadingRedirect: [ZSH], [], "<script while false; do :; done";
    LoneBang: [bash(4, 2), ZSH], [], "eval '!' 2>f; [ ! -s f ]";
    LoopWordsAreNames: [BASH, DASH, ASH], [], "end() { :; }";
    NamedCoprocesses: [bash(4, 0)], [], r#"coproc a { cat; }; [ "$a_PID" ]"#;
    NotFoundHandle: [bash(4, 0)], [], "command_not_found_handle() { :; }; no-such-program";
    NotFoundHandler: [ZSH], [], "command_not_found_handler() { :; }; no-such-program";
    PipeBoth: [bash(4, 0), ZSH], [], ": |& :";
    Select: [BASH, ZSH], [], "f() { select x in a; do :; done; }";
    SeveralFunctionNames: [ZSH], [], "f g () { :; }";
    ShortForms: [ZSH], [], "for x y (a b) :; repeat 1 { : }";
    SimpleFunctionBody: [ZSH, DASH, ASH], [], "f() :";
    TextBrace: [BASH, DASH, ASH], [(ZSH, "ignorebraces", true)], ": a }\n:";
    TightBraces: [ZSH], [], "{true}";
    TimeKeyword: [BASH, ZSH], [], "time { :; }";

    // Redirections
    AppendBoth: [bash(4, 0), ZSH], [], "(echo a >&2) &>>f; wait; [ -s f ]";
    ClobberVariants: [ZSH], [], ": >! f; : >>| f; [ ! -e '!' ]";
    CoprocessRedirect: [ZSH], [], "coproc cat; echo a >&p; [ ! -e p ]";
    FailedRedirectGoesOn: [BASH, ZSH], [], "(: <none; :)";
    GlobsTargets: [PLAIN_BASH, ZSH], [(ZSH, "multios", false)], "true <scrip?";
    HereStrings: [BASH, ZSH], [], ": <<<a";
    HighDescriptors: [BASH, ASH], [], "(exec 10>f)";
    MovesDescriptors: [BASH], [], "exec 3>f; exec 4>&3-; ! true >&3";
    Multios: [ZSH], [(ZSH, "multios", false)], "echo a >f >g; [ -s f ]";
    NamedDescriptors: [bash(4, 1), ZSH], [], "(exec {x}>f)";
    NullCommand: [ZSH], [(ZSH, "shnullcmd", true)], "echo a | { >f; }; [ -s f ]";
    RedirectBoth: [BASH, ZSH, ASH], [], "(echo a >&2) &>f; wait; [ -s f ]";
    SilencesLaterRedirects: [BASH, DASH, ASH], [], "{ true 2>/dev/null <none; } 2>f; [ ! -s f ]";
    SplitsTargets: [PLAIN_BASH], [(ZSH, "shwordsplit", true)], "x='a b'; true >$x; [ ! -e 'a b' ]";

    // Builtins
    AliasesInScripts: [ZSH, DASH, ASH, APPLE_SH], [(PLAIN_BASH, "expandaliases", true), (PLAIN_BASH, "posix", true)],
        "alias a=:; eval a";
    ArithmeticStatus: [ZSH], [], "f() { return 1+2; }; f; [ $? = 3 ]";
    CdEditsPath: [ZSH], [], "cd /usr; cd usr etc; [ $PWD = /etc ]";
    CommandRunsBuiltins: [BASH, DASH, ASH], [(ZSH, "posixbuiltins", true)], "command :";
    DashFStopsGlobbing: [BASH, DASH, ASH], [], "set -f; [ scrip? != script ]";
    DeclarationWidth: [ZSH], [], "typeset -i 16 x";
    DotDiffersFromSource: [ZSH], [], "echo : >here; source here && ! . here";
    EchoDashEndsOptions: [ZSH], [], r#"[ -z "$(echo -)" ]"#;
    EchoEscapes: [ZSH, DASH, APPLE_SH], [(ZSH, "bsdecho", true), (PLAIN_BASH, "xpgecho", true)],
        r#"[ -z "$(echo '\n')" ]"#;
    EchoOptions: [PLAIN_BASH, ZSH, ASH], [], r#"[ -z "$(echo -e)" ]"#;
    JobsInSubstitution: [BASH, ASH], [], r#"sleep 9 & x=$(jobs); kill $!; [ "$x" ]"#;
    LocalDash: [bash(4, 4), DASH, ASH], [], "f() { local -; set -u; }; f; : $x";
    MissingSourceIsFatal: [DASH, ASH, APPLE_SH], [], "! (. ./none; :)";
    Modules: [ZSH], [], "zmodload zsh/datetime";
    NegativeStatus: [BASH, ZSH], [], "(exit -1); [ $? = 255 ]";
    OptindPersists: [BASH], [], "f() { getopts a x; }; f -a; ! f -a";
    Pipefail: [BASH, ZSH, ASH], [], "(set -o pipefail)";
    PrintfArithmetic: [ZSH], [], "[ $(printf %d 1+1) = 2 ]";
    PrintfGrouping: [BASH, ZSH], [], "printf \"%'d\" 1 >f";
    PrintfHexEscapes: [BASH, ZSH, ASH], [], r"[ $(printf '\x41') = A ]";
    PrintfNumbered: [ZSH], [], "[ $(printf '%2$s' a b) = b ]";
    PrintfQuote: [BASH, ZSH], [], "printf %q a >f";
    PrintfTime: [bash(4, 2)], [], "printf '%(%Y)T' 0 >f";
    PrintsNewFolder: [BASH, DASH, ASH], [], r#"cd /; [ "$(cd -)" ]"#;
    ReadPromptOperand: [ZSH], [], "read 'x?prompt' <script";
    ReadWithoutName: [BASH, ZSH, ASH], [], "read <script";
    ReturnNeedsCaller: [BASH], [], "! (return 0)";
    Setopt: [ZSH], [], "setopt nullglob; [[ -o nullglob ]]";
    ShiftArrays: [ZSH], [], "a=(x y); shift a; [ ${#a[@]} = 1 ]";
    ShiftPastEndGoesOn: [BASH, ZSH, ASH], [], "(shift; :)";
    ShiftPastEndIsQuiet: [BASH, ASH], [], "(shift) 2>f; [ ! -s f ]";
    SourceArguments: [BASH, ZSH, ASH], [], "echo '[ $# = 1 ]' >f; . ./f a";
    SourceSearchesWorkingFolder: [BASH], [], "echo : >here; . here";
    TypeFailsToStdout: [ZSH, DASH, ASH], [], r#"[ "$(type no-such-program)" ]"#;
    TypeNamesOrigin: [ZSH], [], "f() { :; }; type f | grep -q 'function from'";
    UnsetOfMissingFunction: [BASH, DASH, ASH], [], "unset -f none";
    UnsetRemovesFunction: [BASH], [], "f() { :; }; unset f; ! f";

    // Added to bash, or mended in it, since 3.2
    AbortKeepsStatus: [bash(4, 1), ZSH, DASH, ASH], [], "! (set -eu; trap : EXIT; : $x)";
    BracedListIsSet: [bash(4, 0), ZSH, DASH, ASH], [], r#"set -u; : "${@}" "${*}""#;
    BracesSkipSubstitutions: [bash(4, 3), ZSH, DASH, ASH], [],
        r#"set -- "$(echo "{a,b}")"; [ $# = 1 ]"#;
    DeclaredArrayIsSet: [bash_before(4, 3), ZSH], [], "set -u; typeset -a a; : ${#a[@]}";
    EchoEscapeLetter: [bash(4, 0), ZSH, ASH], [], r#"[ "$(echo -e '\e')" = "$(printf '\033')" ]"#;
    EchoNoNewline: [PLAIN_BASH, ZSH, DASH, ASH], [], r#"[ -z "$(echo -n)" ]"#;
    ErrexitOnTests: [bash(4, 1), ZSH], [], "((1)) || exit; (set -e; ((0)); :); [ $? = 1 ]";
    FractionalTimeout: [bash(4, 0), ZSH, ASH], [], "read -t 0.5 x <script";
    GroupsInTests: [bash(4, 1)], [(bash_before(4, 1), "extglob", true)], "[[ a == @(a) ]]";
    HereStringIsOneWord: [bash(4, 4), ZSH], [], r#"x='a  b'; [ "$(cat <<<$x)" = "$x" ]"#;
    IsSetTakesElement: [bash(4, 3), ZSH], [], "a=(x y); [[ -v a[1] ]]";
    LateTransformations: [bash(5, 1)], [], "x=a; [ ${x@U} = A ]";
    NegativeIndex: [bash(4, 2), ZSH], [], r#"a=(x y); [ "${a[-1]}" = y ]"#;
    NegativeIndexWrites: [bash(4, 3), ZSH], [], r#"a=(x); a[-1]=y; [ "${a[*]}" = y ]"#;
    NegativeLength: [bash(4, 2), ZSH, ASH], [], r#"x=abc; [ "${x:0:-1}" = ab ]"#;
    OffsetZeroIsName: [bash(4, 0), ZSH], [], r#"set -- a; set -- "${@:0}"; [ $# = 2 ]"#;
    PaddedRanges: [bash(4, 0), ZSH], [], "set -- {01..02}; [ $1 = 01 ]";
    ParsesProcessSubstitutions: [bash(4, 3), ZSH, ASH], [], "cat <(case a in a) ;; esac)";
    ParsesSubstitutions: [bash(4, 0), ZSH, DASH, ASH], [], "x=$(case a in a) ;; esac)";
    PrintfToElement: [bash(4, 1), ZSH], [], r#"a=(x y); printf -v 'a[1]' z; [ "${a[1]}" = z ]"#;
    QuotesInReplacement: [bash(4, 3), ZSH, ASH], [], r#"x=a; [ "${x/a/"b"}" = b ]"#;
    RangeSteps: [bash(4, 0), ZSH], [], "set -- {1..3..2}; [ $# = 2 ]";
    ReadonlyArrayIsGlobal: [bash(4, 4)], [], r#"f() { readonly a=(x); }; f; [ "${a[0]}" ]"#;
    SliceIgnoresSeparators: [bash(4, 0), ZSH], [],
        r#"IFS=,; a=(x y z); set -- "${a[@]:1}"; [ $# = 2 ]"#;
    SourcesPipes: [bash(4, 0), ZSH, DASH, ASH], [], r#"echo 'echo a' | . /dev/stdin >f; [ -s f ]"#;
    UnicodeEscapes: [bash(4, 2), ZSH], [], r"[ $'\u0041' = A ]";

    // Traps
    LowerCaseSignals: [BASH, DASH, ASH], [], "trap : int";
    ReadOutlastsTrap: [BASH, ZSH], [],
        "mkfifo p; trap : TERM; { sleep 1; kill $$; sleep 1; echo a; } >p & read x <p";
    SignalPrefix: [BASH, ZSH, ASH], [], "trap : SIGINT";
    TrapErr: [BASH, ZSH, ASH], [], "trap : ERR";
    TrapDebug: [BASH, ZSH], [], "trap : DEBUG";
    TrapReturn: [BASH], [], "trap : RETURN";
    TrapZerr: [ZSH], [], "trap : ZERR";
}

impl Feature {
    pub(super) fn all() -> impl Iterator<Item = Feature> {
        EXAMPLES.iter().map(|row| row.0)
    }

    /// A script that succeeds only with the feature.
    pub fn example(self) -> &'static str {
        EXAMPLES[self as usize].1
    }

    /// The example, with another name for the file `f`.
    pub fn example_with_file(self, name: &str) -> String {
        static FILE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"([<>]|>[!|] |-s |\./)f\b").expect("the pattern is valid")
        });
        FILE.replace_all(self.example(), format!("${{1}}{name}")).into_owned()
    }

    /// Whether its example gives the same in a subshell, at once, and with no outside program.
    pub(super) fn replays_in_subshell(self) -> bool {
        let needs = ["$$", "coproc", "sleep", "exit\n", "sh -c", "chmod", "mkdir", "grep", "=ls"];
        let example = format!("{}\n", self.example());
        !needs.iter().any(|it| example.contains(it))
    }

    /// The shells that have it while no option is changed.
    pub fn shells(self) -> Shells {
        ROWS[self as usize].0
    }

    /// The usual shells that have it, and those that do not.
    pub fn sides(self) -> (Shells, Shells) {
        (self.shells().usual(), (Shells::ALL - self.shells()).usual())
    }

    /// The options that reverse the default in a shell, each with the state in which it does.
    pub fn switches(self, shell: Shell) -> impl Iterator<Item = (&'static str, bool)> {
        let own = ROWS[self as usize].1.iter().filter(move |(shells, ..)| shells.contains(shell));
        own.map(|&(_, option, state)| (option, state))
    }
}

impl Shell {
    /// While no option is changed.
    pub fn has(self, feature: Feature) -> bool {
        feature.shells().contains(self)
    }
}
