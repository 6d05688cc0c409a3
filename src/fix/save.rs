//! Puts edits into a file's own bytes, and those bytes in the file's place.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::{flag, low_level};

use crate::base::files::{DRAFT_PREFIX, plain};
use crate::base::finding::Edit;
use crate::base::source::{Source, Span};
use crate::checks::rewrite::{edited, insert};

/// The file as it is saved, with its byte order mark and each line's own ending, after the edits.
pub fn on_disk<'a>(source: &Source, edits: impl IntoIterator<Item = &'a Edit>) -> Vec<u8> {
    let mark = source.has_byte_order_mark.then(|| insert(0, "\u{feff}"));
    let returns = source.crlf_offsets.iter().map(|&feed| insert(feed, "\r"));
    let restored: Vec<Edit> = mark.into_iter().chain(returns).collect();
    let bytes = edited(&source.text, Span::new(0, source.text.len()), &restored);
    let place = |edit: &Edit| {
        let span =
            Span::new(source.offset_on_disk(edit.span.start), source.offset_on_disk(edit.span.end));
        let line_end = if bytes[span.range()].contains_str("\r\n") { "\r\n" } else { "\n" };
        Edit { span, replacement: edit.replacement.replace("\n", line_end) }
    };
    let edits: Vec<Edit> = edits.into_iter().map(place).collect();
    edited(&bytes, Span::new(0, bytes.len()), &edits)
}

/// Puts off Ctrl-C and its like until `save` has returned, so that it leaves no draft behind.
pub fn uninterrupted<T>(save: impl FnOnce() -> T) -> Result<T> {
    let (is_done, pending) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
    for &signal in TERM_SIGNALS.iter().chain(&[libc::SIGHUP]) {
        flag::register_usize(signal, pending.clone(), signal as usize)?;
        flag::register_conditional_default(signal, is_done.clone())?;
    }
    let saved = save();
    is_done.store(true, Ordering::SeqCst);
    if let signal @ 1.. = pending.load(Ordering::SeqCst) {
        low_level::emulate_default_handler(signal as i32)?;
    }
    Ok(saved)
}

/// Replaces the file in one step, unless it is read-only or no longer holds `old`.
pub fn replace_file(real_path: &Path, old: &[u8], new: &[u8]) -> Result<()> {
    let metadata = real_path.metadata().map_err(plain)?;
    if metadata.permissions().readonly() {
        bail!("the file is read-only");
    }
    if metadata.nlink() > 1 {
        bail!("the file has other hard links, which would keep the old text");
    }
    // A rename needs no right to the file itself.
    File::options().append(true).open(real_path).map_err(plain)?;
    let folder = real_path.parent().context("it lies in no folder")?;
    let mut draft =
        (tempfile::Builder::new().prefix(DRAFT_PREFIX).rand_bytes(6).tempfile_in(folder))
            .map_err(|error| plain(error.kind().into()))
            .context("cannot make a file in its folder")?;
    draft.write_all(new).map_err(plain)?;
    // The owner comes first, since changing it clears the set-user-id bit.
    (fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid())).map_err(plain))
        .context("cannot keep its owner and group")?;
    draft.as_file().set_permissions(metadata.permissions()).map_err(plain)?;
    draft.as_file().sync_all().map_err(plain)?;
    if fs::read(real_path).map_err(plain)? != old {
        bail!("the file changed while it was being checked");
    }
    draft.persist(real_path).map_err(|failure| plain(failure.error))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_meanwhile_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.sh");
        fs::write(&path, "newer").unwrap();
        let error = replace_file(&path, b"older", b"fixed").unwrap_err();
        assert!(error.to_string().contains("changed while"));
        assert_eq!(fs::read(&path).unwrap(), b"newer");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
