//! The tool behind `make ecosystem`: what two builds of shdrift say about public repositories,
//! and where they disagree. corpus/README.md is its manual.

mod binary;
mod catalog;
mod checkout;
mod diff;
mod listing;
mod outcome;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;

use binary::{Binary, Job, Mode};
use listing::Listing;

/// Print the findings that differ between two builds of shdrift on public repositories
#[derive(Parser)]
struct Args {
    /// A binary, or else a git revision to build
    #[arg(long, default_value = "HEAD")]
    old: String,

    /// A binary, or else a git revision to build
    #[arg(long, default_value = "target/release/shdrift")]
    new: String,

    /// A folder of existing clones, to use in place of the network
    #[arg(long, value_name = "FOLDER")]
    clones: Option<String>,

    /// Where work trees, builds and results are kept [default: ~/.cache/shdrift-ecosystem]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<String>,

    /// Only these repositories, each by `owner/name`, name or kind
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    only: Vec<String>,

    /// Only these modes
    #[arg(long, value_delimiter = ',', value_enum, default_values_t = Mode::ALL)]
    modes: Vec<Mode>,

    /// Run no proofs
    #[arg(long)]
    no_run: bool,

    /// List only the findings of these rules
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    rules: Vec<String>,

    /// List at most this many findings under each heading, evenly spread
    #[arg(long, value_name = "COUNT")]
    sample: Option<usize>,

    /// How long one run may take
    #[arg(long, value_name = "SECONDS", default_value_t = 900)]
    timeout: u64,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let repositories = catalog::repositories(&args.only)?;
    let cache = match &args.cache {
        Some(folder) => std::path::absolute(expand_home(folder))?,
        None => default_cache()?,
    };
    let clones = args.clones.as_deref().map(expand_home);
    let (old, new) = (Binary::find(&args.old, &cache)?, Binary::find(&args.new, &cache)?);

    let mut listing = Listing::new(catalog::labels()?, args.rules, args.sample);
    for (repository, number) in repositories.iter().zip(1..) {
        eprintln!("[{number}/{}] {}", repositories.len(), repository.name);
        let tree = checkout::work_tree(repository, &cache, clones.as_deref())
            .with_context(|| format!("cannot check out {}", repository.name))?;
        for &mode in &args.modes {
            let timeout = Duration::from_secs(args.timeout);
            let job = Job { repository, tree: &tree, mode, no_run: args.no_run, timeout };
            listing.add(&job, &old.outcome(&job)?, &new.outcome(&job)?);
        }
    }
    match io::stdout().write_all(listing.to_string().as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// zsh leaves the `~` of `make ecosystem CLONES=~/x` unexpanded.
fn expand_home(path: &str) -> PathBuf {
    let path = PathBuf::from(path);
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}

fn default_cache() -> Result<PathBuf> {
    let stated = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let folder = stated.filter(|it| it.is_absolute());
    let folder = folder.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Ok(folder.context("there is no home folder; name a cache")?.join("shdrift-ecosystem"))
}
