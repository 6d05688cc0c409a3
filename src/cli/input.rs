//! What the commands that analyse scripts hand to the analysis: files, threads and a terminal.

use std::sync::Arc;

use anyhow::Result;

use super::{threads, toolchains};
use crate::base::disk::Disk;
use crate::base::disk::git::Git;
use crate::base::files::{self, Overlay};
use crate::base::rule::Tier;
use crate::base::settings::{CheckFlags, Settings};
use crate::pipeline::Observer;
use crate::{discover, report};

pub const TERMINAL: Observer = Observer {
    progress: |activity, steps| {
        let bar = report::progress_bar(activity, steps);
        Box::new(move || bar.inc(1))
    },
    complain: |cause| report::complain(cause),
};

/// The settings for a run on the disk, and standard input if `-` is among the paths.
pub fn prepare(flags: CheckFlags, tier: Tier) -> Result<(Settings, Vec<u8>)> {
    threads::start_pool();
    let disk = Arc::new(Disk::new(std::env::current_dir().ok(), Git::outside(&flags.paths)));
    let toolchains = toolchains::named(&flags.toolchains)?;
    let (mut settings, mut stdin) = (Settings::new(flags, tier, disk)?, Vec::new());
    settings.toolchains = toolchains;
    if let Some(real_path) = discover::real_path_of_stdin(&settings) {
        let read = files::read_rest(std::io::stdin().lock(), 0, &mut stdin);
        let text = read.map(|()| stdin.clone()).map_err(|error| error.to_string());
        let texts = [(real_path, text)].into_iter().collect();
        settings.files = Arc::new(Overlay { below: settings.files, texts });
    }
    Ok((settings, stdin))
}
