//! A piece of shell in a host file, and what that file says about how it is run.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::HostKind;
use super::docker::ImageFiles;
use super::text::{self, Byte, Text};
use crate::base::finding::Remark;
use crate::base::source::Span;
use crate::discover::{Interpreter, Shebang, interpreter};
use crate::targets::{Dialect, Platform, System, Targets};

#[derive(Clone, Debug)]
pub struct Snippet {
    pub kind: HostKind,
    /// The recipe line, instruction, step, script or block that holds it.
    pub statement: Span,
    pub shell: Shebang,
    /// Why that is its shell, as a clause.
    pub why: String,
    /// The line that chooses the shell, if one does.
    pub choice: Option<Remark>,
    /// Those that its file names.
    pub machines: Vec<Machine>,
    /// The targets that the host's own conditions let get here.
    pub only_on: Targets,
    /// What is not known about how it is run, which makes its findings notes.
    pub doubt: Option<String>,
    pub folder: Folder,
    /// The place, among its file's snippets, of the one that ran on the machine before it.
    pub after: Option<usize>,
    /// The file through which others start it.
    pub entry: Option<Arc<Entry>>,
    /// The goals of that file which it belongs to. With none, it runs for any.
    pub goals: Vec<String>,
    /// For a step that runs an action of the project, that action's file.
    pub uses: Option<PathBuf>,
    /// The variables in its script that stand for what the host fills in.
    pub holes: Vec<Span>,
    pub spelling: Spelling,
    /// Whether the shell gets the line ends as they are saved. Most hosts take CRLF for LF.
    pub keeps_carriage_returns: bool,
}

/// A snippet before its text has become a script.
pub struct Draft {
    pub text: Text,
    pub snippet: Snippet,
}

/// A runner or an image.
#[derive(Clone, Debug)]
pub struct Machine {
    pub name: String,
    pub platform: Platform,
    /// The line that names it.
    pub remark: Remark,
}

/// Where a relative path starts.
#[derive(Clone, Debug)]
pub enum Folder {
    Project(PathBuf),
    Image(Arc<ImageFiles>),
    Unknown,
}

/// A makefile, a package or an action, as its callers see it.
#[derive(Debug, Default)]
pub struct Entry {
    pub path: PathBuf,
    pub default_goal: Option<String>,
    /// By goal, the others that run with it.
    pub prerequisites: FxHashMap<String, Vec<String>>,
}

/// What new text has to observe, to reach the shell as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Plain,
    Make,
    /// A string of JSON, or one of YAML in double quotes.
    DoubleQuoted,
    SingleQuoted,
    /// A YAML scalar with no quotes.
    Bare,
}

impl Snippet {
    pub fn new(kind: HostKind, statement: Span, shell: Shebang, why: impl Into<String>) -> Snippet {
        Snippet {
            kind,
            statement,
            shell,
            why: why.into(),
            choice: None,
            machines: Vec::new(),
            only_on: Targets::ALL,
            doubt: None,
            folder: Folder::Unknown,
            after: None,
            entry: None,
            goals: Vec::new(),
            uses: None,
            holes: Vec::new(),
            spelling: Spelling::Plain,
            keeps_carriage_returns: false,
        }
    }

    pub fn with(self, text: impl Into<Text>) -> Draft {
        Draft { text: text.into(), snippet: self }
    }
}

/// The shell that a command line such as `/usr/bin/env bash -e` starts, if it is one that we read.
pub fn shell_of(command: &str) -> Option<Shebang> {
    match interpreter(format!("#!{command}").as_bytes())? {
        Interpreter::Shell(shebang) => Some(shebang),
        Interpreter::Other(name) if name == "ash" => {
            let options = command.split_whitespace().skip(1).map(str::to_owned).collect();
            Some(Shebang { options, ..Shebang::of(Dialect::Sh) })
        }
        Interpreter::Other(_) => None,
    }
}

/// A shell's named options as a `set` command, which the checks can judge.
pub fn options_as_command<'t>(words: impl Iterator<Item = &'t [Byte]>) -> Option<Text> {
    let words: Vec<&[Byte]> = words.collect();
    let takes_name =
        |flag: &str| flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('o');
    let named = words.windows(2).filter(|it| takes_name(&text::string(it[0])));
    let mut command: Text =
        named.flat_map(|it| [text::made(" -o ", it[0]), it[1].to_vec()].concat()).collect();
    command.splice(..0, text::made("set", command.get(..1)?));
    Some(command)
}

impl Machine {
    /// The shell that a name leads to here.
    pub fn resolve(&self, shell: &Shebang) -> Shebang {
        let is_bash = self.platform.has_bash_as_sh() && !shell.program.ends_with("dash");
        let dialect =
            if is_bash && shell.dialect == Dialect::Sh { Dialect::Bash } else { shell.dialect };
        Shebang { dialect, ..shell.clone() }
    }

    /// Takes note of a command that makes bash the system's `sh`.
    pub fn run(&mut self, script: &[Byte]) {
        static RELINK: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"\b(ln|cp|mv)\b[^;&|\n]*bash\b[^;&|\n]*[ /]sh\b|dpkg-reconfigure[^;&|\n]* dash|alternatives[^;&|\n]*/sh\b";
            Regex::new(pattern).expect("the pattern is valid")
        });
        if RELINK.is_match(&text::string(script)) {
            self.platform.system = System::BashLinux;
        }
    }
}

impl Folder {
    /// The files of the project that a path may lead to, likeliest first.
    pub fn locate(&self, path: &Path) -> Vec<PathBuf> {
        match self {
            Folder::Project(folder) if path.is_relative() || path.starts_with(folder) => {
                vec![folder.join(path)]
            }
            Folder::Image(image) => image.locate(path),
            Folder::Project(_) | Folder::Unknown => Vec::new(),
        }
    }
}

impl Entry {
    /// These goals, or else the default one, and all that they bring with them.
    pub fn goals_run_by<'e>(&'e self, goals: &'e [String]) -> FxHashSet<&'e str> {
        let default = self.default_goal.iter().filter(|_| goals.is_empty());
        let (mut open, mut all) =
            (Vec::from_iter(goals.iter().chain(default)), FxHashSet::default());
        while let Some(goal) = open.pop() {
            if all.insert(goal.as_str()) {
                open.extend(self.prerequisites.get(goal).into_iter().flatten());
            }
        }
        all
    }
}

impl Spelling {
    /// `None` for text that cannot be spelt in its place.
    pub fn of(self, text: &str) -> Option<String> {
        let is_syntax = |text: &str| {
            text.contains([':', '#']) || text.starts_with(|c| "[]{}&*!|>'\"%@`".contains(c))
        };
        match self {
            _ if text.contains('\n') || text.contains("${{") || text.ends_with('\\') => None,
            Spelling::Plain => Some(text.to_owned()),
            Spelling::Make => Some(text.replace('$', "$$")).filter(|it| !it.contains('#')),
            Spelling::DoubleQuoted => Some(text.replace('\\', r"\\").replace('"', "\\\"")),
            Spelling::SingleQuoted => Some(text.replace('\'', "''")),
            Spelling::Bare => Some(text.to_owned()).filter(|it| !is_syntax(it)),
        }
    }
}
