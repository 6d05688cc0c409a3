//! A change as a patch in git's format, byte for byte.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag};

const CONTEXT_LINES: usize = 3;

pub fn of_file(path: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    let (from, to) = (label("a", path), label("b", path));
    let mut patch = format!("diff --git {from} {to}\n--- {from}\n+++ {to}\n").into_bytes();
    // Only a line feed ends a line for git, while `similar`'s own splitting ends one at CR too.
    let [old, new] =
        [old, new].map(|it| it.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    for hunk in similar::group_diff_ops(steps, CONTEXT_LINES) {
        patch.extend(format!("{}\n", UnifiedHunkHeader::new(&hunk)).bytes());
        for change in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            patch.push(match change.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            patch.extend(change.value());
            if !change.value().ends_with(b"\n") {
                patch.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    patch
}

/// An odd name is quoted as in C, with octal escapes.
fn label(side: &str, path: &Path) -> String {
    let spell = |&byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let name: String = path.as_os_str().as_bytes().iter().map(spell).collect();
    if name.contains(['\\', ' ']) { format!("\"{side}/{name}\"") } else { format!("{side}/{name}") }
}
