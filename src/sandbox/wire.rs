//! The messages between shdrift and a warden: a JSON head, then a fixed number of byte strings.
//!
//! shdrift sends the `Programs` and is told whether the sandbox is set up. After that it sends a
//! shell and a script, and gets back an `Exit`, stdout and stderr. A warden speaks to its inner
//! warden in the same way, and opens with the `Surroundings`.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::limits::RunLimit;

#[derive(Serialize, Deserialize)]
pub struct Exit {
    pub status: i32,
    pub limit: Option<RunLimit>,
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
