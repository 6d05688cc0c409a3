//! The command's terminal, and what was written to it.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::Result;
use regex::Regex;
use rustix::process::Pid;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, Winsize};

const KEPT_BYTES: usize = 16 * 1024;

pub struct Terminal {
    screen: OwnedFd,
    device: OwnedFd,
    output: Arc<Mutex<Transcript>>,
}

#[derive(Default)]
struct Transcript {
    tail: Vec<u8>,
    showed_ready_line: bool,
}

impl Terminal {
    /// The observer leads the session, as the user's shell would. If the command did, its death
    /// would hang up on its children and so hide the very survivors that we look for.
    pub fn open() -> Result<Terminal> {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let screen = pty::openpt(flags)?;
        pty::unlockpt(&screen)?;
        let device = pty::ioctl_tiocgptpeer(&screen, flags)?;
        let size = Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
        termios::tcsetwinsize(&device, size)?;
        rustix::process::ioctl_tiocsctty(&device)?;
        Ok(Terminal { screen, device, output: Arc::default() })
    }

    pub fn device(&self) -> io::Result<OwnedFd> {
        self.device.try_clone()
    }

    pub fn put_in_foreground(&self, group: Pid) -> Result<()> {
        Ok(termios::tcsetpgrp(&self.device, group)?)
    }

    /// Reads from now on, so that the command never blocks on a full terminal.
    pub fn record(&self, ready_line: Option<Regex>) -> io::Result<()> {
        let mut screen = File::from(self.screen.try_clone()?);
        let output = Arc::clone(&self.output);
        thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut chunk) {
                output.lock().unwrap().append(&chunk[..length], ready_line.as_ref());
            }
        });
        Ok(())
    }

    pub fn showed_ready_line(&self) -> bool {
        self.output.lock().unwrap().showed_ready_line
    }

    pub fn output(&self) -> String {
        plain_text(&self.output.lock().unwrap().tail)
    }
}

impl Transcript {
    fn append(&mut self, bytes: &[u8], ready_line: Option<&Regex>) {
        let open_line = memchr::memrchr(b'\n', &self.tail).map_or(0, |end| end + 1);
        self.tail.extend_from_slice(bytes);
        if let Some(pattern) = ready_line.filter(|_| !self.showed_ready_line) {
            let text = plain_text(&self.tail[open_line..]);
            self.showed_ready_line = text.lines().any(|line| pattern.is_match(line));
        }
        self.tail.drain(..self.tail.len().saturating_sub(KEPT_BYTES));
    }
}

fn plain_text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    anstream::adapter::strip_str(&text).to_string().replace("\r\n", "\n").replace('\r', "\n")
}
