//! The benchmark behind `make bench`: shdrift beside its peers, and how its cost grows.
//!
//! Usage: `bench SHDRIFT [FOLDER | --server]`. docs/performance.md gives the method.

mod cost;
mod growth;
mod peers;
mod server;

use std::path::PathBuf;

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let shdrift =
        arguments.next().context("usage: bench SHDRIFT [FOLDER | --server]")?.canonicalize()?;
    if let Some(folder) = arguments.next() {
        if folder.as_os_str() == "--server" {
            return server::measure(&shdrift);
        }
        anyhow::ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        return peers::compare(&shdrift, &folder);
    }
    growth::measure(&shdrift)?;
    peers::compare(&shdrift, peers::debian_set()?.path())
}
