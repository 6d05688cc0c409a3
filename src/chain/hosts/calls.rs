//! Commands that start the code of a host, such as `make dist` and `npm test`, and the files that
//! a host's own commands lead to.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::base::files::Files;
use crate::base::spelling::is_listed;
use crate::discover::hosts::{Folder, MAKEFILE_NAMES};
use crate::semantic::Site;
use crate::semantic::commands::launch::program_name;
use crate::syntax::Word;

/// Where `COPY` puts a program that is then run by its name alone.
const PROGRAM_FOLDERS: [&str; 4] = ["/usr/local/bin", "/usr/local/sbin", "/usr/bin", "/bin"];

/// The scripts that an installation runs.
const ON_INSTALL: [&str; 2] = ["install", "prepare"];

/// Commands of a package manager that run the script of their own name.
const SHORTHANDS: &str = "publish restart start stop test version";

/// How many changes of folder before a command are followed.
const MOST_CHANGES: usize = 16;

/// The start of a makefile, a package or an action.
#[derive(Clone, PartialEq)]
pub struct Call {
    pub entry: PathBuf,
    pub goals: Vec<String>,
}

pub fn call(site: Site, files: &dyn Files) -> Option<Call> {
    if let Some(action) = site.unit.snippet.as_ref().and_then(|it| it.uses.clone()) {
        return Some(Call { entry: action, goals: Vec::new() });
    }
    let (program, arguments) = site.launched().split_first()?;
    let program =
        program_name(program).filter(|it| is_listed("bun gmake make npm pnpm yarn", it))?;
    let arguments = arguments.iter().map(|it| text_of(site, it)).collect_vec();
    let (paths, goals) = match &*program {
        "make" | "gmake" => of_make(&arguments)?,
        manager => of_package_manager(manager, &arguments)?,
    };
    let candidates = paths.iter().flat_map(|it| locate(site, it, files));
    let entry = files.real_path(&{ candidates }.find(|it| files.is_file(it))?).ok()?;
    Some(Call { entry, goals })
}

/// With `*` for what is not known.
fn text_of(site: Site, word: &Word) -> String {
    let values = site.values(word);
    values.iter().exactly_one().map_or("*".to_owned(), |it| it.with_unknowns_as("*"))
}

/// The operands, and the values of options by the first of their spellings.
fn read<'a>(
    arguments: &'a [String],
    with_value: &[&[&'a str]],
) -> (Vec<&'a str>, Vec<(&'a str, &'a str)>) {
    let (mut operands, mut values, mut rest) = (Vec::new(), Vec::new(), arguments.iter());
    while let Some(argument) = rest.next().filter(|it| *it != "--") {
        let spelt = with_value.iter().find_map(|names| {
            let value = names.iter().find_map(|it| argument.strip_prefix(it))?;
            Some((names[0], value)).filter(|_| {
                !argument.starts_with("--") || value.is_empty() || value.starts_with('=')
            })
        });
        match spelt {
            Some((name, "")) => values.extend(rest.next().map(|it| (name, it.as_str()))),
            Some((name, value)) => values.push((name, value.trim_start_matches('='))),
            None if argument.starts_with('-') => values.push((argument, "")),
            None => operands.push(argument.as_str()),
        }
    }
    (operands, values)
}

fn of_make(arguments: &[String]) -> Option<(Vec<PathBuf>, Vec<String>)> {
    let (operands, values) =
        read(arguments, &[&["-C", "--directory"], &["-f", "--file", "--makefile"], &["-I"]]);
    let given = |name: &'static str| values.iter().filter(move |it| it.0 == name).map(|it| it.1);
    let runs_nothing =
        values.iter().any(|it| is_listed("-n -q -v --dry-run --help --version", it.0));
    if runs_nothing {
        return None;
    }
    let folder: PathBuf = given("-C").collect();
    let names = given("-f").next().map_or(MAKEFILE_NAMES.to_vec(), |it| vec![it]);
    let follows_jobs = values.iter().any(|it| it.0 == "-j");
    let is_count = |it: &str| follows_jobs && (it == "*" || it.parse::<u32>().is_ok());
    let goals = operands.into_iter().filter(|it| !it.contains('=') && !is_count(it));
    Some((names.iter().map(|it| folder.join(it)).collect(), goals.map(str::to_owned).collect()))
}

fn of_package_manager(manager: &str, arguments: &[String]) -> Option<(Vec<PathBuf>, Vec<String>)> {
    let folders: &[&str] = &["-C", "--prefix", "--cwd", "--dir"];
    let (operands, values) = read(arguments, &[folders, &["--filter", "--workspace", "-F"]]);
    let has = |names: &str| values.iter().any(|it| is_listed(names, it.0));
    if has("--filter --workspaces -ws -r --recursive -g --global -v --version")
        || manager == "npm" && has("-w")
    {
        return None;
    }
    let goals = match operands[..] {
        ["run" | "run-script", name, ..] => vec![name],
        ["ci" | "i" | "install"] | [] if !has("--ignore-scripts") => ON_INSTALL.to_vec(),
        ["t", ..] => vec!["test"],
        [name, ..] if is_listed(SHORTHANDS, name) || manager != "npm" && name != "install" => {
            vec![name]
        }
        _ => return None,
    };
    let folder: PathBuf = values.iter().filter(|it| it.0 == "-C").map(|it| it.1).collect();
    Some((vec![folder.join("package.json")], goals.into_iter().map(str::to_owned).collect()))
}

/// The files of the project that a path may lead to, by the working folder at this command.
pub fn locate(site: Site, path: &Path, files: &dyn Files) -> Vec<PathBuf> {
    let path = if path.is_absolute() {
        Some(path.to_owned())
    } else {
        changed_folder(site, MOST_CHANGES).map(|it| it.join(path))
    };
    let Some(path) = path else { return Vec::new() };
    match site.snippet() {
        Some(snippet) => snippet.folder.locate(&path),
        // A script is taken to be started from its project's root.
        None => {
            let root = site.unit.source.work_tree.as_deref().or(files.working_folder());
            root.map(|it| Folder::Project(it.to_owned()).locate(&path)).unwrap_or_default()
        }
    }
}

/// Where the `cd` commands before this one lead, from the folder that it started in.
fn changed_folder(site: Site, changes: usize) -> Option<PathBuf> {
    let all = ["cd", "pushd", "popd"].into_iter().flat_map(|it| site.calls_in_unit(it));
    let lasts = |cd: &Site| {
        cd.node < site.node
            && cd.lineage().all(|it| {
                it.contains(site) || !it.starts_subshell() && it.function_name().is_none()
            })
    };
    let Some(change) = all.filter(lasts).max_by_key(|it| it.node) else {
        return site.embedder().map_or(Some(PathBuf::new()), |it| changed_folder(it, changes));
    };
    let folder = text_of(change, change.flags("").operands.first()?);
    let earlier = || changed_folder(change, changes.checked_sub(1)?);
    match Path::new(&folder) {
        _ if folder.contains('*') || folder.starts_with(['-', '~']) => None,
        folder if folder.is_absolute() => Some(folder.to_owned()),
        folder => Some(earlier()?.join(folder)),
    }
}

/// The script of the project that an image has on its `PATH` under this command's name.
pub fn installed_script(site: Site, files: &dyn Files) -> Option<PathBuf> {
    let Folder::Image(image) = &site.snippet()?.folder else { return None };
    let name = site.launched().first()?.plain().filter(|it| !it.contains('/'))?;
    let mut paths = PROGRAM_FOLDERS.iter().flat_map(|it| image.locate(&Path::new(it).join(name)));
    files.real_path(&paths.find(|it| files.is_file(it))?).ok()
}
