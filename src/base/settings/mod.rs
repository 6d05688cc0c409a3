//! What the user asked for: the flags of one run, and the `shdrift.toml` nearest to each file.

mod config;
mod patterns;
mod selection;
mod toolchains;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use rustc_hash::{FxHashMap, FxHashSet};

use self::config::Config;
pub use self::config::FILE_NAME as CONFIG_NAME;
pub use self::selection::Selector;
use self::selection::is_selected;
pub use self::toolchains::ToolchainFlags;
use crate::base::files::Files;
use crate::base::finding::Severity;
use crate::base::origin::{Foreign, Origins};
use crate::base::rule::{Rule, Tier};
use crate::targets::{Dialect, Shell, Shells, System, Target, Targets};

/// The flags that say what to check and how, shared by the commands that analyse scripts.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct CheckFlags {
    /// Files and folders to check; `-` reads standard input [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// What if these shells ran every file that nothing sources, whatever its shebang
    #[arg(long, value_delimiter = ',', value_name = "SHELLS")]
    pub shell: Vec<Dialect>,

    /// The kinds of machine that the scripts must work on, comma-separated
    #[arg(long, value_delimiter = ',', value_name = "TARGETS", ignore_case = true)]
    pub target: Vec<Target>,

    #[command(flatten)]
    pub toolchains: ToolchainFlags,

    /// Only read the scripts; run no proofs
    #[arg(long)]
    pub no_run: bool,

    /// Report only these rules or groups, comma-separated
    #[arg(long, value_delimiter = ',', value_name = "RULES")]
    pub select: Vec<Selector>,

    /// Do not report these rules or groups, comma-separated
    #[arg(long, value_delimiter = ',', value_name = "RULES")]
    pub ignore: Vec<Selector>,

    /// Report only the findings that this file does not record
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,

    /// Use this configuration instead of the nearest shdrift.toml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// Pass over named files that are not shell, or are excluded, vendored or generated, as a hook needs
    #[arg(long)]
    pub only_shell_files: bool,

    /// Treat standard input as the file at this path
    #[arg(long, value_name = "PATH")]
    pub stdin_filename: Option<PathBuf>,
}

/// The configurations above a folder, outermost first.
type Configs = Arc<[Arc<Config>]>;

/// What a check of the whole project has shown, which spares a check of a few files the search.
pub struct Surroundings {
    /// The real paths of all the files that may lead to the checked ones.
    pub callers: Vec<PathBuf>,
    /// The kind of machine that each project is for, by its root.
    pub systems: FxHashMap<PathBuf, System>,
}

/// Every path that a method takes is a real one: absolute, with symlinks resolved.
pub struct Settings {
    /// All that the analysis may read.
    pub files: Arc<dyn Files>,
    /// Never empty.
    pub paths: Vec<PathBuf>,
    pub what_if: Shells,
    /// The shell that `--shell` names first, which fixes assume for a file that claims none.
    pub first_what_if: Option<Shell>,
    pub run_probes: bool,
    /// The folders with targets' programs, which the command line looks up.
    pub toolchains: Vec<(Target, PathBuf)>,
    pub tier: Tier,
    pub baseline: Option<PathBuf>,
    pub only_shell_files: bool,
    pub stdin_filename: Option<PathBuf>,
    pub surroundings: Option<Surroundings>,
    targets: Targets,
    select: Vec<Selector>,
    ignore: Vec<Selector>,
    /// What the user names is checked even when it is excluded.
    named: FxHashSet<PathBuf>,
    origins: Origins,
    given_config: Option<Configs>,
    configs_by_folder: Mutex<FxHashMap<OsString, Configs>>,
    problems: Mutex<Vec<String>>,
}

impl Settings {
    /// Fails when the configuration of one of the paths is broken.
    pub fn new(flags: CheckFlags, tier: Tier, files: Arc<dyn Files>) -> Result<Settings> {
        let settings = Settings::lenient(flags, tier, files)?;
        if let Some(problem) = settings.problems().pop() {
            bail!(problem);
        }
        Ok(settings)
    }

    /// Does without a broken `shdrift.toml`, which [`Settings::problems`] then names.
    pub fn lenient(flags: CheckFlags, tier: Tier, files: Arc<dyn Files>) -> Result<Settings> {
        let given_config =
            flags.config.as_deref().map(|it| Config::read(it, &*files)).transpose()?;
        let mut settings = Settings {
            files: files.clone(),
            paths: if flags.paths.is_empty() { vec![".".into()] } else { flags.paths },
            first_what_if: flags.shell.first().map(|it| it.usual_shell()),
            what_if: flags.shell.into_iter().collect(),
            run_probes: !flags.no_run,
            toolchains: Vec::new(),
            tier,
            baseline: flags.baseline,
            only_shell_files: flags.only_shell_files,
            stdin_filename: flags.stdin_filename,
            surroundings: None,
            targets: flags.target.into_iter().collect(),
            select: flags.select,
            ignore: flags.ignore,
            given_config: given_config.map(|config| [Arc::new(config)].into()),
            named: FxHashSet::default(),
            origins: Origins::default(),
            configs_by_folder: Mutex::default(),
            problems: Mutex::default(),
        };
        for path in settings.paths.clone() {
            let is_stdin = path.as_os_str() == "-";
            // Discovery reports a path that is missing.
            let Ok(real) = files.real_path(if is_stdin { Path::new(".") } else { &path }) else {
                continue;
            };
            if settings.only_shell_files && settings.is_excluded(&real) {
                continue;
            }
            let folder =
                if files.is_folder(&real) { &real } else { real.parent().unwrap_or(&real) };
            let configs = settings.configs_in(folder);
            settings.baseline = settings.baseline.or_else(|| configs.last()?.baseline(&*files));
            settings.named.insert(real);
        }
        settings.origins = Origins::new(&settings.named, settings.only_shell_files, &*files);
        Ok(settings)
    }

    pub fn reads_stdin(&self) -> bool {
        self.paths.iter().any(|path| path.as_os_str() == "-")
    }

    /// Faults in configuration files that were met since [`Settings::new`].
    pub fn problems(&self) -> Vec<String> {
        self.problems.lock().expect("no holder panics").clone()
    }

    pub fn written_for(&self, file: &Path) -> Option<Dialect> {
        self.config_of(file)?.sections_for(file).find_map(|section| section.written_for)
    }

    /// The shells that the file must run under. `--shell` wins, and leaves this empty.
    pub fn runs_under(&self, file: &Path) -> Shells {
        let config = self.config_of(file).filter(|_| self.what_if.is_empty());
        config
            .and_then(|config| config.sections_for(file).find_map(|section| section.runs_under()))
            .unwrap_or_default()
    }

    /// Those of the whole project. `--target` wins over the top of the configuration.
    pub fn targets(&self, file: &Path) -> Targets {
        let configured = || Some(self.config_of(file)?.file.targets.iter().copied().collect());
        Some(self.targets).filter(|it| !it.is_empty()).or_else(configured).unwrap_or_default()
    }

    /// Those that a `[[files]]` table gives this file. `--target` keeps the ones that it names.
    pub fn own_targets(&self, file: &Path) -> Option<Targets> {
        let config = self.config_of(file)?;
        let own = config.sections_for(file).find_map(|section| section.targets.as_ref())?;
        let own: Targets = own.iter().copied().collect();
        let is_named = |it: Target| own.iter().any(|own| own.userland() == it.userland());
        Some(if self.targets.is_empty() { own } else { self.targets.filter(is_named) })
    }

    pub fn is_configured(&self, file: &Path) -> bool {
        self.config_of(file).is_some()
    }

    pub fn oldest_bash(&self, file: &Path) -> Option<Shell> {
        Some(self.config_of(file)?.file.oldest_bash?.0)
    }

    /// Where a `source` target such as `~/.zsh/a.zsh` or `$ZSH/lib/x.sh` lies in the project.
    pub fn redirect_source(&self, from: &Path, target: &str) -> Option<PathBuf> {
        self.config_of(from)?.redirect_source(target)
    }

    /// `None` when the rule is not to be reported in this file.
    pub fn severity(&self, file: &Path, rule: Rule) -> Option<Severity> {
        let tier = if rule.partly_in_check { Tier::Audit } else { self.tier };
        let configured = || self.config_of(file).and_then(|config| config.severity(rule));
        self.selects(file, rule, tier).then(|| configured().unwrap_or(rule.severity))
    }

    /// False also for a rule that reports only its narrower case in this run.
    pub fn is_selected_in_full(&self, file: &Path, rule: Rule) -> bool {
        self.selects(file, rule, self.tier)
    }

    fn selects(&self, file: &Path, rule: Rule, tier: Tier) -> bool {
        match self.config_of(file) {
            Some(config) if self.select.is_empty() => {
                let ignored_here = config.sections_for(file).flat_map(|section| &section.ignore);
                !ignored_here.chain(&self.ignore).any(|selector| selector.covers(rule))
                    && is_selected(rule, &config.file.select, &config.file.ignore, tier)
            }
            _ => is_selected(rule, &self.select, &self.ignore, tier),
        }
    }

    /// Whether any configuration above the file excludes it, or a folder on the way to it.
    pub fn is_excluded(&self, file: &Path) -> bool {
        let unnamed = file.ancestors().take_while(|path| !self.named.contains(*path));
        let unnamed: Vec<&Path> = unnamed.collect();
        // From the top, so that no configuration inside an excluded folder is read.
        unnamed.into_iter().rev().any(|path| {
            let configs = path.parent().map(|folder| self.configs_in(folder)).unwrap_or_default();
            configs.iter().any(|config| config.excludes(path))
        })
    }

    /// The vendored or generated code that a file is part of, unless the user named it.
    /// Without its `text`, only the path is judged.
    pub fn foreign(&self, file: &Path, text: &[u8]) -> Option<Foreign> {
        self.origins.foreign(file, text, &*self.files)
    }

    /// Whether the path is one of the command line, or lies in a folder that is.
    pub fn is_within_paths(&self, path: &Path) -> bool {
        path.ancestors().any(|it| self.named.contains(it))
    }

    fn config_of(&self, file: &Path) -> Option<Arc<Config>> {
        self.configs_in(file.parent()?).last().cloned()
    }

    fn configs_in(&self, folder: &Path) -> Configs {
        if let Some(given) = &self.given_config {
            return given.clone();
        }
        let mut known = self.configs_by_folder.lock().expect("no holder panics");
        self.look_up(folder, &mut known)
    }

    fn look_up(&self, folder: &Path, known: &mut FxHashMap<OsString, Configs>) -> Configs {
        if let Some(configs) = known.get(folder.as_os_str()) {
            return configs.clone();
        }
        let mut configs = folder.parent().map(|up| self.look_up(up, known)).unwrap_or_default();
        let path = folder.join(config::FILE_NAME);
        // A broken symlink is read too, and so is reported.
        if self.files.is_symlink(&path).is_ok() {
            match Config::read(&path, &*self.files) {
                Ok(config) => configs = configs.iter().cloned().chain([config.into()]).collect(),
                Err(error) => self.problems.lock().unwrap().push(format!("{error:#}")),
            }
        }
        known.insert(folder.into(), configs.clone());
        configs
    }
}
