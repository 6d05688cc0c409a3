//! The table of features: what code can depend on, and which shells have it.

use super::{Program, Shell, Shells};

const BASH: Shells = Shells::every(Program::Bash);
const ZSH: Shells = Shells::every(Program::Zsh);
const DASH: Shells = Shells::every(Program::Dash);

const fn bash(major: u8, minor: u8) -> Shells {
    Shells::since(Program::Bash, [major, minor, 0])
}

/// An option that, in this state, gives the feature to these shells or takes it from them.
type Switch = (Shells, &'static str, bool);

/// A row has the shells that have the feature by default, the options that reverse that, and a
/// script that succeeds only with the feature, which a test replays.
macro_rules! features {
    ($($name:ident: [$($shells:expr),*], $switches:expr, $example:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature { $($name),* }

        const ROWS: &[(Shells, &[Switch])] = &[$((Shells::NONE$(.and($shells))*, &$switches)),*];

        #[cfg(test)]
        pub(super) const EXAMPLES: &[(Feature, &str)] = &[$((Feature::$name, $example)),*];
    };
}

features! {
    ArithmeticCommand: [BASH, ZSH], [], "((2 > 1))";
    ArithmeticExtensions: [BASH, ZSH], [], "[ $((2 ** 3, 2#11)) = 3 ]";
    Arrays: [BASH, ZSH], [], "a=(x y); [ ${#a[@]} = 2 ]";
    CaretNegation: [BASH, ZSH], [], "case a in [^b]) ;; *) false ;; esac";
    CaseConversion: [bash(4, 0)], [], "x=A; [ ${x,,} = a ]";
    CPrecedence: [BASH, DASH], [(ZSH, "cprecedences", true)], "[ $((1 << 1 + 1)) = 4 ]";
    DoubleBrackets: [BASH, ZSH], [], "[[ a ]]";
    EmptyOperandIsZero: [ZSH], [], "[ '' -eq 0 ]";
    EqualsExpansion: [ZSH], [(ZSH, "equals", false)], "[ \"$(echo =ls)\" != '=ls' ]";
    LastStageInShell: [ZSH], [(bash(4, 2), "lastpipe", true)], "x=1; : | x=2; [ $x = 2 ]";
    Modifiers: [ZSH], [], "x=A; [ ${x:l} = a ]";
    OctalNumbers: [BASH, DASH], [(ZSH, "octalzeroes", true)], "[ $((010)) = 8 ]";
    OneBasedArrays: [ZSH], [(ZSH, "ksharrays", true)], "a=(x y); [ ${a[1]} = x ]";
    ParameterFlags: [ZSH], [], "x=a; [ ${(U)x}${+x} = A1 ]";
    PatternInVariable: [BASH, DASH], [(ZSH, "globsubst", true)],
        "x='a*'; case ab in $x) ;; *) false ;; esac";
    PatternReplacement: [BASH, ZSH], [], "x=a; [ ${x/a/b} = b ]";
    QuotedRegexIsText: [bash(3, 2)], [], "[[ . =~ '.' ]] && ! [[ a =~ '.' ]]";
    // All others hand such a script to /bin/sh.
    ReadsScriptWithoutShebang: [BASH], [],
        "echo '[ -n \"$BASH_VERSION\" ]' >plain; chmod +x plain; ./plain";
    Substring: [BASH, ZSH], [], "x=abc; [ ${x:1:1} = b ]";
    TestDoubleEquals: [BASH, ZSH], [], "[ a '==' a ]";
    TestIsSet: [bash(4, 2), ZSH], [], "x=; [ -v x ]";
    UnbracedMarks: [ZSH], [], "x=abc; [ $#x = 3 ]";
    Emulation: [ZSH], [], "emulate sh";
    ExitTrapOnReturn: [ZSH], [], "f() { trap 'x=1' EXIT; }; x=0; f; [ $x = 1 ]";
    ExitTrapOnSignal: [BASH], [],
        "[ \"$(trap 'echo ran' EXIT; sh -c 'kill -TERM $PPID'; :)\" = ran ]";
    Fractions: [ZSH], [], "[ $((1.5 > 1)) = 1 ]";
    TypeWord: [BASH], [], "type -t cd >/dev/null";
    WhichBuiltin: [ZSH], [], "which setopt >/dev/null";
    WordSplitting: [BASH, DASH], [(ZSH, "shwordsplit", true)], "x='a b'; set -- $x; [ $# = 2 ]";
}

impl Feature {
    /// The shells that have it while no option is changed.
    pub fn shells(self) -> Shells {
        ROWS[self as usize].0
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
