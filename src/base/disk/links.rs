//! The symbolic links that the kernel follows to resolve a path.

use std::path::{Component, Path, PathBuf};

/// Linux gives up after as many.
const MOST_LINKS: usize = 40;

/// The place and the target of each, in the order in which they are followed. No place has a further
/// link in it. The path has to be absolute.
pub fn links_on_the_way(path: &Path) -> Vec<(PathBuf, PathBuf)> {
    let mut links = Vec::new();
    follow(path, &mut PathBuf::new(), &mut links);
    links
}

fn follow(path: &Path, reached: &mut PathBuf, links: &mut Vec<(PathBuf, PathBuf)>) {
    for component in path.components() {
        if component == Component::ParentDir {
            reached.pop();
            continue;
        }
        reached.push(component);
        if let Ok(target) = reached.read_link()
            && links.len() < MOST_LINKS
        {
            links.push((reached.clone(), target.clone()));
            reached.pop();
            follow(&target, reached, links);
        }
    }
}
