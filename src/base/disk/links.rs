//! The symbolic links that the kernel follows to resolve a path.

use std::path::{Component, Path, PathBuf};

/// Linux gives up after as many.
const MOST_LINKS: usize = 40;

pub struct Symlink {
    /// A path with no other link in it.
    pub place: PathBuf,
    pub target: PathBuf,
}

/// In the order in which they are followed. The path has to be absolute.
pub fn links_on_the_way(path: &Path) -> Vec<Symlink> {
    let mut links = Vec::new();
    follow(path, &mut PathBuf::new(), &mut links);
    links
}

fn follow(path: &Path, reached: &mut PathBuf, links: &mut Vec<Symlink>) {
    for component in path.components() {
        if component == Component::ParentDir {
            reached.pop();
            continue;
        }
        reached.push(component);
        if let Ok(target) = reached.read_link()
            && links.len() < MOST_LINKS
        {
            links.push(Symlink { place: reached.clone(), target: target.clone() });
            reached.pop();
            follow(&target, reached, links);
        }
    }
}
