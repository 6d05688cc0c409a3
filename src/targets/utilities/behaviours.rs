//! What scripts expect of a utility beyond its options, and the targets that do otherwise.

use super::{APPLE, BUSYBOX, GNU};
use crate::targets::{Target, Targets};

const BEFORE_15: Targets = Targets::MACOS_BEFORE_15;

#[cfg(all(test, target_os = "linux"))]
pub(super) enum Evidence {
    /// A script that succeeds only with the behaviour. Tests replay it.
    Ran(&'static str),
    /// The same, where a busybox on glibc is no stand-in for Alpine's.
    RanOnMusl(&'static str),
    /// Only a source says so.
    Read,
}

/// A row has the targets that lack the behaviour, and the evidence.
macro_rules! behaviours {
    ($($name:ident: [$($lacking:expr),*], $evidence:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Behaviour { $($name),* }

        const LACKING: &[Targets] = &[$(Targets::NONE$(.and($lacking))*),*];

        #[cfg(all(test, target_os = "linux"))]
        pub(super) const EVIDENCE: &[(Behaviour, Evidence)] = {
            use Evidence::*;
            &[$((Behaviour::$name, $evidence)),*]
        };
    };
}

behaviours! {
    SedInPlaceWithoutSuffix: [APPLE], Ran("echo a >f; sed -i s/a/b/ f; grep b f");
    SedSeparateSuffix: [GNU, BUSYBOX], Ran("echo a >f; sed -i '' s/a/b/ f; grep b f");
    SedTextOnSameLine: [APPLE], Ran("echo a | sed '1i b' | grep b");
    SedTextInNextExpression: [APPLE], Ran(r"echo a | sed -e '1i\' -e b | grep b");
    SedTextAtRange: [APPLE, BUSYBOX], Ran("echo a | sed '1,2a\\\nb\n' | grep b");
    SedBraceAfterCommand: [APPLE], Ran("echo a | sed -n '/a/{p}' | grep a");
    SedSemicolonAfterLabel: [APPLE], Ran("echo a | sed ':x;s/a/b/' | grep b");
    SedBranchIfUnchanged: [APPLE], Ran("echo a | sed T | grep a");
    SedGnuCommands: [APPLE, BUSYBOX], Ran("echo a | sed -e F -e z -e Q");
    SedExitCode: [APPLE, BUSYBOX], Ran("echo a | sed q5; [ $? = 5 ]");
    SedLineZero: [APPLE, BUSYBOX], Ran("echo a | sed '0,/a/s/a/b/' | grep b");
    SedStepAddress: [APPLE, BUSYBOX], Ran("echo a | sed -n '1~2p' | grep a");
    SedAddressIgnoresCase: [BUSYBOX], Ran("echo a | sed -n /A/Ip | grep a");
    SedGnuFlags: [APPLE, BUSYBOX], Ran("echo a | sed s/a/b/M | grep b");
    SedNumberWithGlobal: [APPLE], Ran("echo aaa | sed s/a/b/2g");
    SedCaseConversion: [APPLE, BUSYBOX], Ran(r"echo a | sed 's/a/\U&/' | grep -x A");
    SedGroupZero: [APPLE], Ran(r"echo a | sed 's/a/\0b/' | grep ab");
    SedHexEscape: [BUSYBOX], Ran(r"echo a | sed 's/a/\x62/' | grep b");
    SedCommentAfterCommand: [APPLE], Ran("echo a | sed 's/a/b/ # c'");
    SedNumberEscape: [APPLE, BUSYBOX], Ran(r"echo a | sed 's/\o141/b/' | grep b");
    SedBasicOperators: [APPLE], Ran(r"echo aa | sed 's/a\+/b/' | grep -x b");
    SedClassEscapes: [APPLE], Ran(r"echo a | sed -E 's/\w/b/' | grep b");
    SedEscapeInBrackets: [APPLE], Ran(r"printf '\t\n' | sed 's/[\t]/b/' | grep b");
    SedExtendedBackReference: [APPLE, BUSYBOX],
         RanOnMusl(r"echo aa | sed -E 's/(a)\1/b/' | grep b");
    SedRepeatedRepeat: [APPLE], Ran("echo a | sed -E 's/a*?/b/' | grep b");
    EmptyBranch: [APPLE], Ran("echo a | grep -E '(|b)a'");
    MatchClassEscapes: [APPLE], Ran(r#"! command -v bash || bash -c 'x="\w"; [[ a =~ $x ]]'"#);
    BracketWordEdges: [GNU, BUSYBOX], Ran("echo a | grep '[[:<:]]a'");
    GrepDigitEscape: [GNU], RanOnMusl(r"echo 1 | grep -E '\d'");
    GrepControlEscapes: [GNU], RanOnMusl(r"printf '\t\n' | grep '\t'");
    GrepExtendedBackReference: [BUSYBOX], RanOnMusl(r"echo aa | grep -E '(a)\1'");
    GrepShortestMatch: [GNU, BUSYBOX], Ran("echo ab | grep -oE 'a.*?' | grep -x a");
    GrepLeadingRepeat: [APPLE, BUSYBOX], RanOnMusl("echo a | grep -E '*a'");
    GrepPerlGroups: [GNU, BUSYBOX], Ran("echo ab | grep -E '^(?:a)b'");
    GrepNullAfterNames: [APPLE, BUSYBOX], Ran(r"echo a >f; grep -lZ a f | tr '\0' 0 | grep f0");
    FindWithoutPath: [APPLE], Ran("find -name f");
    FindAnyBitSlash: [APPLE], Ran("find . -perm /111");
    FindAnyBitPlus: [GNU], Ran("find . -perm +111");
    FindRegexRepeats: [APPLE, BUSYBOX], Ran("touch ff; find . -regex './f+' | grep ff");
    FindRegexBranches: [APPLE], Ran(r"touch f; find . -regex './\(f\|g\)' | grep f");
    FindTypeList: [APPLE, BUSYBOX], Ran("touch f; find . -type d,f | grep f");
    FindDepthNumber: [GNU, BUSYBOX], Ran("find . -depth 1");
    FindTimeUnits: [GNU, BUSYBOX], Ran("find . -mtime -1h");
    FindLargeSizes: [BUSYBOX], Ran("find . -size +1M");
    DateInWords: [APPLE, BUSYBOX], Ran("date -d yesterday");
    DateWithT: [APPLE, BUSYBOX], Ran("date -d 2020-01-02T03:04:05Z");
    DateOfSeconds: [GNU, BUSYBOX], Ran("date -u -r 0 +%Y | grep 1970");
    DateNanoseconds: [BEFORE_15, BUSYBOX], RanOnMusl("date +%N | grep '^[0-9]'");
    DateFraction: [APPLE, BUSYBOX], RanOnMusl("date +%3N | grep -x '[0-9][0-9][0-9]'");
    DateZoneWithColon: [APPLE, BUSYBOX], Ran("date -u +%:z | grep 00:00");
    DateLowerCaseHalf: [APPLE, BUSYBOX], RanOnMusl("date +%P | grep '[ap]m'");
    TouchInWords: [APPLE, BUSYBOX], Ran("touch -d '1 hour ago' f");
    TouchWithoutTime: [APPLE], Ran("touch -d 2020-01-02 f && touch -d @1 f");
    StatFormatAfterF: [GNU, BUSYBOX], Ran("printf a >f; [ \"$(stat -f %z f)\" = 1 ]");
    StatNamesFields: [APPLE], Ran("stat . | grep Modify");
    MktempShortTemplate: [BUSYBOX], Ran("mktemp a.XXX");
    MktempPrefix: [GNU, BUSYBOX], Ran("TMPDIR=. mktemp -u -t a");
    MktempSuffix: [APPLE, BUSYBOX], Ran("mktemp a.XXXXXX.b | grep -v XXX");
    MktempPrefersTmpdir: [APPLE], Read;
    HeadAllButLast: [APPLE], Ran("echo a | head -n -1");
    HeadOfNothing: [APPLE], Ran("echo a | head -n 0");
    HeadSizeUnits: [APPLE], Ran("echo a | head -c 1k");
    SleepForEver: [APPLE], Ran("sleep infinity & sleep 1; kill $!; wait $!; [ $? -gt 128 ]");
    SleepUnits: [BEFORE_15], Ran("sleep 0s");
    PasteWithoutOperand: [APPLE], Ran("echo a | paste -s");
    ChecksumsWithoutOperand: [APPLE], Read;
    Base64FileOperand: [APPLE], Ran("echo a >f; base64 f");
    Base64OnOneLine: [GNU, BUSYBOX], Ran("[ $(printf %060d 0 | base64 | wc -l) -eq 1 ]");
    ExprKeywords: [APPLE], Ran("expr length a");
    // Debian's bsdtar, which is the tar of macOS, rejects each option of the list.
    TarGnuOptions: [APPLE], Read;
    InstallMakesFolders: [APPLE], Read;
    UnpaddedCount: [APPLE], Ran("[ \"$(echo a | wc -l)\" = 1 ]");
    UniqCountOfSevenColumns: [APPLE], Ran("echo a | uniq -c | grep '^      1'");
    SeqEmptyRange: [APPLE], Ran("[ -z \"$(seq 1 0)\" ]");
    SeqSeparatorBetween: [APPLE], Ran("[ \"$(seq -s, 2)\" = 1,2 ]");
    SeqLargeIntegers: [APPLE], Ran("seq 1000000 1000000 | grep 1000000");
    CpIgnoresTrailingSlash: [APPLE], Ran("mkdir d e; touch d/f; cp -R d/ e; [ -d e/d ]");
    CpKeepsLinks: [APPLE], Ran("mkdir d; touch d/f; ln -s f d/l; cp -r d e; [ -L e/l ]");
    CpSkipsWithSuccess: [APPLE], Ran("touch f g; cp -n f g");
    ResolvesMissingFile: [APPLE], Ran("readlink -f ./missing");
    ResolvesMissingName: [APPLE, BUSYBOX], RanOnMusl("readlink -f missing");
    XargsSkipsEmptyInput: [GNU, BUSYBOX], Ran("xargs false </dev/null");
    XargsLongReplacement: [APPLE], Ran("printf '%0300d\\n' 1 | xargs -I{} echo a{} | grep 01");
    TrOfAnyBytes: [APPLE], Read;
    // On linux, awk is taken to be Debian's mawk.
    AwkNewlineInAssignment: [APPLE], Ran("awk -v 'a=1\n2' 'BEGIN {}'");
    AwkSlashInBrackets: [APPLE, BUSYBOX], Ran("echo / | awk '/[/]/' | grep /");
    AwkComparisonInPrint: [APPLE], Ran("awk 'BEGIN { print 1 == 1 }'");
    AwkTimeFunctions: [APPLE], Ran("awk 'BEGIN { print systime() }'");
    AwkGensubAndBits: [GNU, APPLE], Ran(r#"awk 'BEGIN { gensub(/a/, "", 1, and(1, 1)) }'"#);
    AwkIgnoreCase: [GNU, APPLE], Ran("echo A | awk 'BEGIN { IGNORECASE = 1 } /a/' | grep A");
    AwkClassEscapes: [GNU, APPLE], Ran(r"echo a | awk '/\w/' | grep a");
    AwkOfGnu: [GNU, APPLE, BUSYBOX], Ran("awk 'BEGIN { a[1]; asort(a) }'");
}

#[rustfmt::skip]
pub const GNU_TAR_OPTIONS: &[&str] = &[
    "--absolute-names", "--anchored", "--checkpoint", "--delete", "--force-local",
    "--hard-dereference", "--ignore-failed-read", "--mode", "--no-anchored", "--no-overwrite-dir",
    "--one-top-level", "--overwrite", "--pax-option", "--remove-files", "--skip-old-files",
    "--sort", "--transform", "--warning", "--wildcards", "--xform",
];

impl Behaviour {
    pub fn lacking(self) -> Targets {
        LACKING[self as usize]
    }

    pub fn is_lacked_by(self, target: Target) -> bool {
        self.lacking().contains(target)
    }
}
