//! What the name of a container image or of a CI runner says about its machine.

use super::{System, Target, words_of};

/// Docker's own images that are built on Debian or Ubuntu unless their tag says otherwise.
const ON_DEBIAN: &str = "buildpack-deps clojure dart debian drupal eclipse-temurin elixir erlang \
    gcc golang gradle haproxy haskell httpd ibm-semeru-runtimes julia mariadb maven memcached mongo \
    mono nginx node perl php postgres pypy python r-base rabbitmq redis ros ruby rust swift tomcat \
    ubuntu wordpress";
const ON_ALPINE: &str = "alpine bash caddy composer docker traefik";
const WITH_BASH_AS_SH: &str =
    "almalinux amazoncorretto amazonlinux archlinux centos fedora oraclelinux rockylinux";

/// Publishers whose images set no `SHELL`, and name their system in the tag or the name.
const PUBLISHERS: &str = "denoland/deno ghcr.io/astral-sh/uv mcr.microsoft.com/devcontainers/ \
    mcr.microsoft.com/dotnet/ mcr.microsoft.com/vscode/devcontainers/ nginxinc/ nvidia/cuda oven/bun \
    opensuse/ quay.io/centos/ quay.io/fedora/ redhat/ubi registry.access.redhat.com/ubi \
    registry.fedoraproject.org/ rockylinux/";
const MIRRORS: [&str; 5] =
    ["docker.io/", "index.docker.io/", "mirror.gcr.io/", "public.ecr.aws/docker/", "library/"];

/// Images whose Alpine variant adds no bash.
const WITHOUT_BASH: &str = "alpine caddy docker golang httpd nginx node php python redis ruby rust";

/// Releases of Debian and Ubuntu whose dash has no `pipefail`, and later ones.
const BEFORE_PIPEFAIL: &str = "bionic bookworm bullseye buster focal jammy noble stretch xenial";
const SINCE_PIPEFAIL: &str = "forky plucky questing resolute sid trixie";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform {
    /// The nearest one. Windows has none.
    pub target: Option<Target>,
    pub system: System,
    /// Whether the name tells what is installed. Anybody's image may bring another shell.
    pub is_known: bool,
    /// Whether its dash may be one that has `pipefail`.
    pub may_have_pipefail: bool,
    pub lacks_bash: bool,
}

impl Platform {
    fn of(system: System, is_known: bool) -> Platform {
        let target = match system {
            System::Debian | System::Linux | System::BashLinux => Some(Target::Linux),
            System::Busybox => Some(Target::Alpine),
            System::Macos => Some(Target::Macos),
            System::Container | System::Bsd | System::Other => None,
        };
        Platform { target, system, is_known, may_have_pipefail: false, lacks_bash: false }
    }

    /// In `image`, a `*` stands for a part that is not known.
    pub fn of_image(image: &str) -> Platform {
        let image = image.split('@').next().unwrap_or(image);
        let image = MIRRORS.iter().fold(image, |rest, it| rest.strip_prefix(it).unwrap_or(rest));
        let (name, tag) =
            image.rsplit_once(':').filter(|it| !it.1.contains('/')).unwrap_or((image, ""));
        let is_in = |list: &str| list.split(' ').any(|it| it == name);
        let has_word = |list: &str| words_of(tag).any(|word| list.split(' ').any(|it| it == word));
        let is_debians = has_word(BEFORE_PIPEFAIL) || has_word(SINCE_PIPEFAIL) || has_word("slim");
        let by_tag = match () {
            () if image.contains("windows") || image.contains("nanoserver") => Some(System::Other),
            () if tag.contains("alpine") => Some(System::Busybox),
            () if has_word("al amazoncorretto oracle oraclelinux ubi") => Some(System::BashLinux),
            () if is_debians => Some(System::Debian),
            () => System::named(tag).filter(|it| *it != System::Linux),
        };
        let by_name = match () {
            () if is_in(ON_DEBIAN) => Some(System::Debian),
            () if is_in(ON_ALPINE) => Some(System::Busybox),
            () if is_in(WITH_BASH_AS_SH) => Some(System::BashLinux),
            () => None,
        };
        let is_published = PUBLISHERS.split(' ').any(|it| name.starts_with(it));
        let by_publisher = || System::named(name).filter(|it| *it != System::Linux);
        let system = by_tag.or(by_name).or_else(by_publisher);
        let has_variants = !is_in("alpine debian ubuntu") && !is_in(WITH_BASH_AS_SH);
        let is_known = system.is_some()
            && (by_name.is_some() || is_published || name == "openjdk")
            && (by_tag.is_some() || !has_variants || !tag.contains('*'));
        let release = tag.split(['.', '-']).next().and_then(|it| it.parse::<u32>().ok());
        let is_before_pipefail = has_word(BEFORE_PIPEFAIL)
            || name == "debian" && release.is_some_and(|it| it <= 12)
            || name == "ubuntu" && release.is_some_and(|it| it <= 24);
        let system = system.unwrap_or(System::Container);
        Platform {
            may_have_pipefail: !is_before_pipefail,
            lacks_bash: system == System::Busybox && is_in(WITHOUT_BASH),
            ..Platform::of(system, is_known)
        }
    }

    /// By all the labels of a job, as in `self-hosted macOS`.
    pub fn of_runner(labels: &str) -> Platform {
        let labels = labels.to_ascii_lowercase();
        let release = |prefix: &str| {
            let (_, rest) = labels.split_once(prefix)?;
            rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok()
        };
        let has = |words: &[&str]| words.iter().any(|it| labels.contains(it));
        match (has(&["ubuntu", "linux", "debian"]), has(&["macos", "darwin"]), has(&["windows"])) {
            (true, false, false) => Platform {
                may_have_pipefail: release("ubuntu-")
                    .is_none_or(|it| matches!(it, 25..100 | 2500..)),
                ..Platform::of(System::Debian, has(&["ubuntu", "debian"]))
            },
            (false, true, false) => Platform {
                target: Some(match release("macos-") {
                    Some(..=13) => Target::Macos13,
                    Some(14) => Target::Macos14,
                    Some(_) | None => Target::Macos,
                }),
                ..Platform::of(System::Macos, labels.starts_with("macos-"))
            },
            (false, false, true) => Platform::of(System::Other, true),
            _ => Platform::of(System::Linux, false).without_target(),
        }
    }

    fn without_target(self) -> Platform {
        Platform { target: None, ..self }
    }

    /// On Windows, `sh` is Git's bash.
    pub fn has_bash_as_sh(self) -> bool {
        matches!(self.system, System::BashLinux | System::Other)
    }
}

/// The packages of Alpine or Homebrew that put a fuller version of a utility on `PATH`.
pub fn packages_with(utility: &str, target: Target) -> &'static [&'static str] {
    match (target, utility) {
        (Target::Alpine, "awk") => &["gawk"],
        (Target::Alpine, "cmp" | "diff") => &["diffutils"],
        (Target::Alpine, "egrep" | "fgrep" | "grep") => &["grep"],
        (Target::Alpine, "find" | "xargs") => &["findutils"],
        (Target::Alpine, "findmnt" | "flock" | "getopt" | "lscpu" | "setsid") => {
            &["findmnt", "flock", "lscpu", "util-linux", "util-linux-misc"]
        }
        (Target::Alpine, "gunzip" | "gzip" | "zcat") => &["gzip"],
        (Target::Alpine, "pgrep" | "pkill" | "ps") => &["procps", "procps-ng"],
        (Target::Alpine, "sed") => &["sed"],
        (Target::Alpine, "shasum") => &["perl", "perl-utils"],
        (Target::Alpine, "tar") => &["abuild", "alpine-sdk", "tar"],
        (Target::Alpine, _) => &["coreutils"],
        // Homebrew puts a `g` before the names that macOS has itself.
        (_, "flock") => &["flock", "util-linux"],
        (_, "awk") => &["gawk"],
        (_, "md5sum" | "sha1sum") if target.lacks_program(utility) => &["coreutils", "md5sha1sum"],
        (_, _) if target.lacks_program(utility) => &["coreutils"],
        (_, _) => &[],
    }
}

/// Whether a package is bash, or one of [`packages_with`].
pub fn is_telling_package(name: &str) -> bool {
    let utilities = [
        "awk", "cmp", "date", "find", "flock", "grep", "gzip", "md5sum", "ps", "sed", "shasum",
        "tar",
    ];
    let mut pairs =
        utilities.iter().flat_map(|utility| Target::ALL.map(|target| (utility, target)));
    name == "bash" || pairs.any(|(utility, target)| packages_with(utility, target).contains(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn images_by_name_and_tag() {
        for (image, system, is_known) in [
            ("python:3.12-slim-bookworm", System::Debian, true),
            ("docker.io/library/node:22@sha256:ab", System::Debian, true),
            ("node:22-alpine3.20", System::Busybox, true),
            ("node:*-alpine", System::Busybox, true),
            ("node:*", System::Debian, false),
            ("almalinux:9", System::BashLinux, true),
            ("registry.access.redhat.com/ubi9/ubi-minimal", System::BashLinux, true),
            ("nvidia/cuda:12.4.0-devel-ubuntu22.04", System::Debian, true),
            ("acme/base:alpine", System::Busybox, false),
            ("localhost:5000/base", System::Container, false),
        ] {
            let platform = Platform::of_image(image);
            assert_eq!((platform.system, platform.is_known), (system, is_known), "{image}");
        }
    }

    #[test]
    fn only_a_named_old_release_surely_lacks_pipefail() {
        let may_have = |image| Platform::of_image(image).may_have_pipefail;
        assert!(
            ["debian:13", "python:3.13-slim", "ubuntu:26.04", "node:trixie"].map(may_have)
                == [true; 4]
        );
        assert!(["debian:12-slim", "ruby:3-bookworm", "ubuntu:22.04"].map(may_have) == [false; 3]);
    }

    #[test]
    fn runners_by_their_labels() {
        for (labels, target, is_known) in [
            ("ubuntu-24.04-arm", Some(Target::Linux), true),
            ("macos-latest", Some(Target::Macos), true),
            ("macos-14-large", Some(Target::Macos14), true),
            ("self-hosted macOS", Some(Target::Macos), false),
            ("windows-2022", None, true),
            ("big-box", None, false),
        ] {
            let platform = Platform::of_runner(labels);
            assert_eq!((platform.target, platform.is_known), (target, is_known), "{labels}");
        }
    }
}
