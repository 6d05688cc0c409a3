//! Reads the namespace's `/proc`. A process may end at any moment, so absence is no error.

use std::path::Path;
use std::{fs, io};

use bstr::ByteSlice;
use procfs::process::{FDTarget, Process, Stat};

use super::command_line::CommandLine;

/// Unlike the procfs crate's listings, this leaves out no entry that cannot be opened.
pub fn numbered_entries(folder: &str) -> io::Result<Vec<i32>> {
    let number = |entry: fs::DirEntry| entry.file_name().to_str()?.parse().ok();
    Ok(fs::read_dir(folder)?.flatten().filter_map(number).collect())
}

pub fn stat(pid: i32) -> Option<Stat> {
    Process::new(pid).ok()?.stat().ok()
}

/// The procfs crate would drop empty arguments, and fail on one that is not UTF-8.
/// `None` also in the moments when a process is exiting or between two programs.
pub fn command_line(pid: i32) -> Option<CommandLine> {
    let bytes = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let text = bytes.to_str_lossy();
    let text = text.trim_end_matches('\0');
    (!text.is_empty()).then(|| CommandLine::new(text.split('\0').map(str::to_owned).collect()))
}

/// Linux gives every thread but a process's first the exit signal -1.
pub fn is_further_thread(pid: i32) -> bool {
    stat(pid).is_some_and(|stat| stat.exit_signal == Some(-1))
}

/// Resident memory without mapped files, which many processes share.
pub fn private_memory(pid: i32) -> Option<u64> {
    let pages = Process::new(pid).ok()?.statm().ok()?;
    Some(pages.resident.saturating_sub(pages.shared) * procfs::page_size())
}

pub fn standard_input(pid: i32) -> Option<FDTarget> {
    Some(Process::new(pid).ok()?.fd_from_fd(0).ok()?.target)
}

/// A script starts its background jobs with INT ignored.
pub fn is_background_job(pid: i32) -> bool {
    stat(pid).is_some_and(|stat| stat.sigignore & (1 << (libc::SIGINT - 1)) != 0)
}

/// Whether it is blocked in a read of its standard input, which is a terminal.
pub fn is_reading_terminal(pid: i32) -> bool {
    let call = fs::read_to_string(format!("/proc/{pid}/syscall")).unwrap_or_default();
    call.starts_with(&format!("{} 0x0 ", libc::SYS_read))
        && matches!(standard_input(pid), Some(FDTarget::Path(path)) if path.starts_with("/dev/pts"))
}

/// The text of the script that a shell has open, which is found even after a `cd`.
pub fn open_script(pid: i32, script: &str) -> Option<Vec<u8>> {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).ok()?.flatten().map(|file| file.path());
    let is_script = |link: &Path| {
        fs::read_link(link).is_ok_and(|path| path.file_name() == Path::new(script).file_name())
    };
    let by_name = Path::new(&format!("/proc/{pid}/cwd")).join(script);
    let mut candidates = files.filter(|link| is_script(link)).chain([by_name]);
    fs::read(candidates.find(|path| path.is_file())?).ok()
}

/// bash reads its script from descriptor 255, which it sets to the end of the current top-level
/// command before it starts a program.
pub fn bash_offset(pid: i32) -> Option<u32> {
    let details = fs::read_to_string(format!("/proc/{pid}/fdinfo/255")).ok()?;
    details.lines().next()?.strip_prefix("pos:")?.trim().parse().ok()
}

/// The inodes of the sockets that a process has open.
pub fn open_sockets(pid: i32) -> impl Iterator<Item = u64> {
    let files = Process::new(pid).and_then(|it| it.fd()).into_iter().flatten().flatten();
    files.filter_map(|it| if let FDTarget::Socket(inode) = it.target { Some(inode) } else { None })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_with_an_odd_name_is_read() {
        let thread = std::thread::spawn(|| {
            rustix::thread::set_name(c"a) Z (\xff\n").unwrap();
            let id = rustix::thread::gettid().as_raw_pid();
            assert_eq!(stat(id).unwrap().comm, "a) Z (\u{fffd}\n");
            assert!(is_further_thread(id));
        });
        thread.join().unwrap();
        assert!(!is_further_thread(std::process::id() as i32));
    }
}
