//! The messages between shdrift and a warden: a JSON head, then a fixed number of byte strings.
//!
//! shdrift sends the `Programs` and is told whether the sandbox is set up. After that it sends a
//! `Request` and a script, and gets back an `Exit`, stdout and stderr. A warden speaks to its inner
//! warden in the same way, and opens with the `Surroundings`.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::left_files::LeftFiles;
use super::limits::RunLimit;
use crate::targets::{Program, Target};

/// How a script is started.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Launch {
    pub program: Program,
    /// The target whose programs are all that `PATH` holds.
    pub toolchain: Option<Target>,
    /// Whether the shell is among those, and not this machine's.
    pub has_own_shell: bool,
    pub lists_files: bool,
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.program.dialect().name();
        match self.toolchain {
            Some(target) => write!(f, "the {name} for {target}"),
            None => f.write_str(name),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub launch: Launch,
    /// The toolchain's programs by name, the first time that a warden needs them.
    pub programs: Option<BTreeMap<String, PathBuf>>,
}

#[derive(Serialize, Deserialize)]
pub struct Exit {
    pub status: i32,
    pub limit: Option<RunLimit>,
    pub files: Option<LeftFiles>,
}

pub struct Finished {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// One write, so that the other side wakes once.
pub fn send<const N: usize>(
    mut connection: impl Write,
    head: &impl Serialize,
    bodies: [&[u8]; N],
) -> io::Result<()> {
    let head = serde_json::to_vec(head)?;
    let mut message = Vec::new();
    for part in [head.as_slice()].into_iter().chain(bodies) {
        message.extend(part.len().to_ne_bytes());
        message.extend(part);
    }
    connection.write_all(&message)
}

pub fn receive<T: DeserializeOwned, const N: usize>(
    connection: &mut impl Read,
) -> io::Result<(T, [Vec<u8>; N])> {
    let head = serde_json::from_slice(&receive_part(connection)?)?;
    let mut bodies = [const { Vec::new() }; N];
    for body in &mut bodies {
        *body = receive_part(connection)?;
    }
    Ok((head, bodies))
}

fn receive_part(connection: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; size_of::<usize>()];
    connection.read_exact(&mut length).map_err(|_| io::Error::other("its warden process ended"))?;
    let mut part = vec![0; usize::from_ne_bytes(length)];
    connection.read_exact(&mut part)?;
    Ok(part)
}
