//! The commands of a Dockerfile, each with its stage's image, shell and copied files.

mod image_files;
mod instructions;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};
use itertools::Itertools;
use regex::{Captures, Regex};
use rustc_hash::FxHashMap;

pub use self::image_files::ImageFiles;
use self::instructions::{Instruction, json_words};
use super::snippet::{Draft, Folder, Machine, Snippet, options_as_command, shell_of};
use super::text::{self, Byte, Text};
use super::{HostKind, Reading, glob};
use crate::base::files::Files;
use crate::base::finding::Remark;
use crate::base::source::{Location, Source, Span};
use crate::discover::Shebang;
use crate::targets::{Dialect, Platform, System, words_of};

const MOST_INSTRUCTIONS: usize = 2000;
/// Of variables, copied paths and mounts, which each later command keeps.
const MOST_NAMES: usize = 5000;
/// In bytes. Values that name each other could double with each line.
const LONGEST_VALUE: usize = 1024;
/// Of variables in one word.
const MOST_REFERENCES: usize = 32;

type Variables = FxHashMap<String, String>;

#[derive(Clone)]
struct Stage {
    name: Option<String>,
    machine: Machine,
    /// `None` if it is one that is not read.
    shell: Option<Shebang>,
    shell_choice: Option<Remark>,
    variables: Variables,
    files: Arc<ImageFiles>,
    last_snippet: Option<usize>,
    has_entry_point: bool,
}

struct Reader<'s> {
    source: &'s Arc<Source>,
    /// Those before the first `FROM`.
    arguments: Variables,
    stages: Vec<Stage>,
    drafts: Vec<Draft>,
    copied: Vec<(String, System)>,
    /// Whether the file itself suggests that an image which says nothing is Windows.
    is_for_windows: bool,
}

pub fn read(source: &Arc<Source>) -> Result<Reading> {
    Ok(Reading { drafts: Reader::run(source)?.drafts, ..Reading::default() })
}

/// What a Dockerfile takes from the project.
#[derive(Default)]
pub struct Contents {
    /// Each path as it is spelt, with the system of its stage.
    pub copied: Vec<(String, System)>,
    /// Where the last stage has them.
    pub layout: Arc<ImageFiles>,
}

pub fn contents(dockerfile: &Path, files: &dyn Files) -> Contents {
    let read = |source| {
        let Reader { copied, mut stages, .. } = Reader::run(&source)?;
        Ok(Contents { copied, layout: stages.pop().map(|it| it.files).unwrap_or_default() })
    };
    super::load(dockerfile, dockerfile, files).and_then(read).unwrap_or_default()
}

impl<'s> Reader<'s> {
    fn run(source: &'s Arc<Source>) -> Result<Reader<'s>> {
        let (arguments, stages, drafts, copied) = Default::default();
        let name = source.real_path.file_name().unwrap_or_default().to_string_lossy();
        let is_for_windows = instructions::escape_character(source) == b'`'
            || words_of(&name).any(|it| matches!(&*it, "nanoserver" | "win" | "windows"));
        let mut reader = Reader { source, arguments, stages, drafts, copied, is_for_windows };
        let instructions = instructions::parse(source)?;
        ensure!(
            instructions.len() <= MOST_INSTRUCTIONS,
            "it has over {MOST_INSTRUCTIONS} instructions"
        );
        let names = instructions.iter().map(|it| match &*it.keyword {
            "ADD" | "ARG" | "COPY" | "ENV" => words(it).len(),
            _ => it.flags.len(),
        });
        ensure!(
            names.sum::<usize>() <= MOST_NAMES,
            "it names over {MOST_NAMES} variables and paths"
        );
        for stage in instructions.chunk_by(|_, next| next.keyword != "FROM") {
            if stage[0].keyword != "FROM" {
                ensure!(stage.iter().all(|it| it.keyword == "ARG"), "it does not begin with FROM");
                for word in stage.iter().flat_map(words) {
                    assign(&mut reader.arguments, &word, &Variables::default());
                }
                continue;
            }
            let mut current = reader.begin(&stage[0]);
            stage[1..].iter().for_each(|it| reader.build(it, &mut current));
            // These run in the finished image, and only the last of each counts.
            for keyword in ["ENTRYPOINT", "CMD", "HEALTHCHECK"] {
                stage
                    .iter()
                    .rfind(|it| it.keyword == keyword)
                    .inspect(|it| reader.start(it, &mut current));
            }
            reader.stages.push(current);
        }
        Ok(reader)
    }

    fn remark(&self, span: Span, text: String) -> Remark {
        Remark { location: Location { source: self.source.clone(), span }, text }
    }

    fn begin(&self, from: &Instruction) -> Stage {
        let words = words(from);
        let image = expand(words.first().map_or("", String::as_str), &self.arguments);
        let name = words.get(2).map(|it| it.to_lowercase());
        if let Some(base) = self.stage_named(&image.to_lowercase()) {
            return Stage { name, ..base.clone() };
        }
        let platform = Platform::of_image(&image);
        let is_windows = platform.system == System::Other
            || platform.system == System::Container && self.is_for_windows;
        let image = image.split('@').next().unwrap_or_default().to_owned();
        let remark = self.remark(from.span, format!("the image is {image}"));
        let root = self.source.work_tree.as_deref();
        let folders = self.source.real_path.ancestors().skip(1);
        let contexts =
            folders.take_while(|it| root.is_none_or(|root| it.starts_with(root))).take(4);
        let files = ImageFiles {
            contexts: contexts.map(Path::to_owned).collect(),
            ..ImageFiles::default()
        };
        Stage {
            name,
            machine: Machine { name: image, platform, remark },
            shell: shell_of("/bin/sh").filter(|_| !is_windows),
            shell_choice: None,
            variables: Variables::default(),
            files: Arc::new(files),
            last_snippet: None,
            has_entry_point: false,
        }
    }

    /// `build-${TARGETARCH}` may be any of several stages. One stands for all, if they are alike.
    fn stage_named(&self, name: &str) -> Option<&Stage> {
        let pattern = (name.contains('*') && name != "*").then(|| glob(name)).flatten();
        let fits = |it: &String| pattern.as_ref().map_or(it == name, |glob| glob.is_match(it));
        let mut stages = self.stages.iter().filter(|it| it.name.as_ref().is_some_and(fits));
        let first = stages.next()?;
        let is_alike =
            |it: &Stage| (it.machine.platform, &it.shell) == (first.machine.platform, &first.shell);
        stages.all(is_alike).then_some(first)
    }

    fn build(&mut self, instruction: &Instruction, stage: &mut Stage) {
        let expanded = || words(instruction).into_iter().map(|it| expand(&it, &stage.variables));
        match &*instruction.keyword {
            "ARG" => words(instruction)
                .iter()
                .for_each(|it| assign(&mut stage.variables, it, &self.arguments)),
            "ENV" => {
                let mut words = words(instruction);
                if words.first().is_some_and(|it| !it.contains('=')) {
                    words = vec![format!("{}={}", words[0], words[1..].join(" "))];
                }
                words.iter().for_each(|it| assign(&mut stage.variables, it, &Variables::default()));
            }
            "WORKDIR" => {
                let folder = stage
                    .files
                    .absolute(expand(&words(instruction).join(" "), &stage.variables).as_ref());
                let is_known = folder.as_os_str().len() <= LONGEST_VALUE;
                Arc::make_mut(&mut stage.files).working_folder =
                    if is_known { folder } else { "/*".into() };
            }
            "ADD" | "COPY" if !instruction.flags.iter().any(|it| it.starts_with("--from")) => {
                let mut sources = expanded().filter(|it| !it.starts_with("<<")).collect_vec();
                let destination = stage.files.absolute(sources.pop().unwrap_or_default().as_ref());
                self.copied
                    .extend(sources.iter().map(|it| (it.clone(), stage.machine.platform.system)));
                let copies = sources.into_iter().map(|it| (it, destination.clone()));
                Arc::make_mut(&mut stage.files).copies.extend(copies);
            }
            "SHELL" => {
                let words = json_words(&instruction.arguments).unwrap_or_default();
                let command = words.iter().map(|it| text::string(it)).join(" ");
                stage.shell = shell_of(&command).filter(|_| command.len() <= LONGEST_VALUE);
                stage.shell_choice =
                    Some(self.remark(instruction.span, "`SHELL` names the shell".into()));
                if let Some(command) = options_as_command(words.iter().map(Vec::as_slice)) {
                    self.add(instruction, command, stage.shell.clone(), stage);
                }
            }
            "RUN" => self.run_command(instruction, &instruction.arguments, stage),
            _ => {}
        }
    }

    fn start(&mut self, instruction: &Instruction, stage: &mut Stage) {
        let arguments = &instruction.arguments[..];
        match &*instruction.keyword {
            "HEALTHCHECK" => self.run_command(instruction, text::split_word(arguments).1, stage),
            // These words are only arguments of the entry point.
            "CMD" if stage.has_entry_point && json_words(arguments).is_some() => {}
            _ => self.run_command(instruction, arguments, stage),
        }
        stage.has_entry_point |= instruction.keyword == "ENTRYPOINT";
    }

    fn run_command(&mut self, instruction: &Instruction, command: &[Byte], stage: &mut Stage) {
        let (script, shell) = match (json_words(command), &instruction.heredocs[..]) {
            (Some(_), _) if stage.machine.platform.system == System::Other => return,
            (Some(words), _) => (without_shell(&words, command), Some(Shebang::of(Dialect::Sh))),
            (None, [heredoc]) if is_lone_heredoc(command) => {
                let body = text::string(&heredoc.body);
                let shebang = body.strip_prefix("#!").and_then(|it| it.lines().next());
                (heredoc.body.clone(), shebang.map_or(stage.shell.clone(), shell_of))
            }
            (None, heredocs) => {
                let feed = text::made("\n", &command[command.len().saturating_sub(1)..]);
                let bodies = heredocs.iter().flat_map(|it| it.body.iter().chain(&it.last_line));
                (command.iter().chain(&feed).chain(bodies).copied().collect(), stage.shell.clone())
            }
        };
        self.add(instruction, script, shell, stage);
    }

    fn add(
        &mut self,
        instruction: &Instruction,
        script: Text,
        shell: Option<Shebang>,
        stage: &mut Stage,
    ) {
        let Some(shell) = shell.filter(|_| !text::trim(&script).is_empty()) else { return };
        let (name, is_stages) = (&stage.machine.name, Some(&shell) == stage.shell.as_ref());
        let choice = stage.shell_choice.clone().filter(|_| is_stages);
        let why = match choice {
            None if is_stages => format!("Docker runs it with the /bin/sh of {name}"),
            None | Some(_) => format!("the Dockerfile names that shell, in {name}"),
        };
        let mut files = stage.files.clone();
        for mount in instruction.flags.iter().filter_map(|it| it.strip_prefix("--mount=")) {
            let copy = bound(&expand(mount, &stage.variables), &files);
            Arc::make_mut(&mut files).copies.extend(copy);
        }
        let snippet = Snippet {
            choice,
            machines: vec![stage.machine.clone()],
            folder: Folder::Image(files),
            keeps_carriage_returns: instruction.heredocs.len() == 1
                && is_lone_heredoc(&instruction.arguments),
            after: stage.last_snippet.replace(self.drafts.len()),
            ..Snippet::new(
                HostKind::Dockerfile,
                instruction.span,
                stage.machine.resolve(&shell),
                why,
            )
        };
        stage.machine.run(&script);
        self.drafts.push(snippet.with(script));
    }
}

/// Whether the command is `<<NAME` alone, so that the here-document is the script.
fn is_lone_heredoc(command: &[Byte]) -> bool {
    let mark = command.iter().take_while(|it| b"<-".contains(&it.value)).count();
    text::starts_with(command, "<<") && text::words(&command[mark..]).count() == 1
}

/// What a `--mount` takes from the project, and where it puts that.
fn bound(mount: &str, files: &ImageFiles) -> Option<(String, std::path::PathBuf)> {
    let value = |keys: &[&str]| {
        mount
            .split(',')
            .filter_map(|it| it.split_once('='))
            .find(|it| keys.contains(&it.0))
            .map(|it| it.1)
    };
    let is_of_project =
        value(&["type"]).is_none_or(|it| it == "bind") && value(&["from"]).is_none();
    let target = value(&["target", "dst", "destination"]).filter(|_| is_of_project)?;
    Some((value(&["source", "src"]).unwrap_or(".").to_owned(), files.absolute(target.as_ref())))
}

/// A command that starts just these words, with no builtin and no expansion.
fn without_shell(words: &[Text], origin: &[Byte]) -> Text {
    let mut command = text::made(if words.is_empty() { "" } else { "env" }, &origin[..1]);
    for word in words {
        let glue = |it: &str| text::made(it, word.get(..1).unwrap_or(origin));
        let is_bare = |it: &Byte| it.value.is_ascii_alphanumeric() || b"-_./=:".contains(&it.value);
        let quote = if !word.is_empty() && word.iter().all(is_bare) { "" } else { "'" };
        command.extend(glue(&format!(" {quote}")));
        for byte in word {
            command.extend(if byte.value == b'\'' {
                text::made(r"'\''", &[*byte])
            } else {
                vec![*byte]
            });
        }
        command.extend(text::made(quote, word.last_chunk::<1>().map_or(origin, |it| it)));
    }
    command
}

fn words(instruction: &Instruction) -> Vec<String> {
    let json = json_words(&instruction.arguments)
        .map(|all| all.iter().map(|it| text::string(it)).collect());
    json.or_else(|| shlex::split(&text::string(&instruction.arguments))).unwrap_or_default()
}

/// `NAME=value`, or a name alone, which takes its value from `outer`.
fn assign(variables: &mut Variables, word: &str, outer: &Variables) {
    let (name, value) = match word.split_once('=') {
        Some((name, value)) => (name, Some(expand(value, variables))),
        None => (word, outer.get(word).cloned()),
    };
    variables.extend(value.map(|it| (name.to_owned(), it)));
}

/// With `*` for a value that is not known.
fn expand(word: &str, variables: &Variables) -> String {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*)|([^}]*))\})").expect("the pattern is valid")
    });
    let value = |found: &Captures| {
        let name = found.get(1).or(found.get(2)).map_or("", |it| it.as_str());
        let value = variables.get(name).map(String::as_str);
        let value = found
            .get(3)
            .map(|it| value.filter(|it| !it.is_empty()).unwrap_or(it.as_str()))
            .or(value);
        value.filter(|_| found.get(4).is_none_or(|it| it.is_empty())).unwrap_or("*").to_owned()
    };
    let expanded = VARIABLE.replacen(word, MOST_REFERENCES, value);
    if expanded.len() <= LONGEST_VALUE { expanded.into_owned() } else { "*".to_owned() }
}
