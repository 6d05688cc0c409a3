//! The folders in which projects keep copies of other projects.

use std::path::Path;

use crate::base::files::Files;
use crate::base::spelling::is_listed;

/// In lower case, and without `-`, `_` or a leading dot.
const VENDORED: &str = "3rdparty bowercomponents distpackages godeps jspmpackages nodemodules \
    sitepackages thirdparty vendor vendored";

/// Spelt otherwise, these are common words.
const VENDORED_AS_SPELT: &str = "Carthage Pods .terraform .yarn _deps";

/// These hold other projects as often as the project's own scripts for installing them.
const MAY_HOLD_PACKAGES: &str = "bundle bundled dep dependencies deps ext extern external \
    externals libs plugged submodules subprojects vendors";

/// What a project has at its top, and a folder of scripts has not. In lower case.
const PACKAGE_FILES: &str = ".git .gitrepo configure.ac hex_metadata.config";
const PACKAGE_FILE_STARTS: &str = "copying copyright licence license mit-license unlicense";

/// Whether this is one of the single files that projects copy in, away from its home: git's
/// completion folder, or the top of its own project.
pub fn is_copy(file: &Path, is_at_top: bool) -> bool {
    let name = name(file);
    let of_git = "git-completion.bash git-completion.sh git-completion.zsh git-prompt.sh";
    is_listed(of_git, name.trim_start_matches('.'))
        && !file.parent().is_some_and(|it| it.ends_with("contrib/completion"))
        || !is_at_top
            && (is_listed("bash-preexec.sh sharness sharness.sh shunit2", &name)
                || name.starts_with("shunit2_"))
}

pub fn may_hold_packages(folder: &Path) -> bool {
    is_listed(MAY_HOLD_PACKAGES, &plain_name(folder))
}

/// `may_be_package` says that it is at or below a folder that [`may_hold_packages`].
pub fn is_vendored(folder: &Path, may_be_package: bool, files: &dyn Files) -> bool {
    is_listed(VENDORED, &plain_name(folder))
        || is_listed(VENDORED_AS_SPELT, &name(folder))
        || files.is_file(&folder.join("pyvenv.cfg"))
        || may_be_package && files.list(folder).flatten().any(|it| marks_package(&it.path))
}

fn marks_package(file: &Path) -> bool {
    let name = name(file).to_ascii_lowercase();
    let bare = [".md", ".txt", ".rst"].iter().find_map(|it| name.strip_suffix(it)).unwrap_or(&name);
    let mut rests = PACKAGE_FILE_STARTS.split(' ').filter_map(|start| bare.strip_prefix(start));
    is_listed(PACKAGE_FILES, &name)
        || rests.any(|rest| rest.is_empty() || rest.starts_with('-') && !rest.contains('.'))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn plain_name(folder: &Path) -> String {
    name(folder).trim_start_matches('.').replace(['-', '_'], "").to_ascii_lowercase()
}
