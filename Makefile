# make run [DIR=path]  build, and check the bundled examples or your own folder
# make test            run all tests
# make lint            formatting, clippy, ShellCheck and actionlint
# make lint-darwin     clippy on the macOS build, from any machine
# Each installs what it is missing, and says so.

# Taken as typed: make would otherwise expand a `$` in the name.
override DIR := $(value DIR)
export DIR
export PATH := $(CURDIR)/target/tools/bin:$(PATH)

TEST_TOOLS := cc git perl ps bash5 zsh dash tmux chromium pre-commit maturin make npm nvim
ifeq ($(shell uname),Linux)
TEST_TOOLS += bwrap strace busybox
endif

.PHONY: run test lint lint-darwin

# Status 1 only means that there are findings. zsh leaves the `~` of `DIR=~/x` unexpanded.
run:
	@scripts/provide cargo cc bash zsh dash
	cargo build --release --locked
	@folder=$${DIR:-corpus/swarm-shaped}; \
	case $$folder in "~" | "~/"*) folder=$$HOME$${folder#?} ;; esac; \
	printf 'shdrift check %s\n' "$$folder"; \
	cargo run --release --locked --quiet -- check -- "$$folder" || [ $$? -eq 1 ]
	@[ -n "$$DIR" ] || { \
		set -- check --target linux,macos,alpine corpus/release-script; \
		printf '\nshdrift %s\n' "$$*"; \
		cargo run --release --locked --quiet -- "$$@" || [ $$? -eq 1 ]; \
	}

test:
	@scripts/provide cargo $(TEST_TOOLS)
	cargo test --locked

lint:
	@scripts/provide cargo rustfmt cargo-clippy cc c++ shellcheck actionlint
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo check --locked
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo clippy --locked --manifest-path fuzz/Cargo.toml -- -D warnings
	shellcheck .ci/run src/sandbox/macos/mktemp.sh $$(grep -l '^#!/bin/sh' scripts/*)
	env actionlint

# Types and clippy for macOS, tests too, on a machine that cannot build for it. Nothing is linked,
# so `true` stands in for Apple's compiler and archiver, for which the C grammars would ask.
lint-darwin:
	@scripts/provide cc rust-darwin
	PATH="$$PWD/target/tools/darwin/bin:$$PATH" SDKROOT=/ \
		CC_aarch64_apple_darwin=true AR_aarch64_apple_darwin=true \
		cargo clippy --locked --all-targets --target aarch64-apple-darwin \
		--target-dir target/darwin -- -D warnings

.PHONY: old-bash

OLD_BASHES := bash-4.4 bash-5.0 bash-5.1

# Replays the tables of features, builtins, options and variables in conda-forge's older bash.
old-bash:
	@scripts/provide cargo cc busybox $(OLD_BASHES)
	SHDRIFT_TEST_BASHES=$$(printf '$(CURDIR)/target/tools/%s/bin/bash:' $(OLD_BASHES)) \
		cargo test --locked --quiet --lib targets::tests

.PHONY: replay

# Replays the rule pages' recordings, and the tables, on the targets' programs that are at hand.
replay:
	@scripts/provide cargo cc bash5 zsh dash
	cargo test --locked --quiet --test cli rule_pages::targets
	cargo test --locked --quiet --lib targets::tests

.PHONY: pin record score differential neutral-edits evaluator fix-safety

# Records what shdrift now says about each case of the corpus. Read the diff before committing it.
pin:
	SHDRIFT_PIN=1 cargo test --locked --quiet --test cli -- corpus:: drift:: differential:: lifecycle::

# Writes into the rule pages what their examples do on the targets' programs. Takes RULE=, and needs
# SHDRIFT_TOOLCHAIN_MACOS and SHDRIFT_TOOLCHAIN_ALPINE; see docs/evidence.md.
record:
	cargo test --locked --quiet --test cli record_the_pages -- --ignored

# Rates on corpus/drift, after a list of every miss and false alarm.
score:
	cargo test --quiet --test cli print_score -- --ignored --nocapture --test-threads=1

# The same for generated programs. Takes SEED=, COUNT= and DIRECTION=; see corpus/README.md.
# DIRECTION=bash-on-macos needs Apple's bash; see docs/evidence.md.
differential:
	cargo test --quiet --test cli print_disagreements -- --ignored --nocapture --test-threads=1

# Edits that change no meaning must change no finding. Takes SEED= and COUNT=; see corpus/README.md.
neutral-edits:
	cargo test --quiet --test cli many_copies_keep -- --ignored --nocapture

# The evaluator beside bash, zsh and dash, on generated conditions and words. Takes SEED= and COUNT=.
evaluator:
	COUNT=$${COUNT:-20000} cargo test --quiet --lib evaluator -- --nocapture

# A fix must change nothing under a script's own shell. Takes SEED= and COUNT=; see docs/fixes.md.
fix-safety:
	cargo test --quiet --test cli many_programs_keep -- --ignored --nocapture

.PHONY: ecosystem

# What changes between two builds on public repositories. Takes OLD=, NEW=, CLONES=, CACHE= and
# ARGS=; see corpus/README.md.
ecosystem:
	@scripts/provide cargo cc git bash zsh dash
	@[ -n "$$NEW" ] || cargo build --release --locked
	@cargo run --locked --quiet --example ecosystem -- $${OLD:+"--old=$$OLD"} $${NEW:+"--new=$$NEW"} \
		$${CLONES:+"--clones=$$CLONES"} $${CACHE:+"--cache=$$CACHE"} $(ARGS)

.PHONY: bench bench-server fuzz

# Beside shuck and ShellCheck, on DIR or else on Debian's shell files; see docs/performance.md.
bench:
	@scripts/provide cargo cc git bash zsh dash shellcheck shuck
	@[ -n "$$DIR" ] || scripts/provide bash-completion
	cargo build --release --locked
	@folder=$$DIR; \
	case $$folder in "~" | "~/"*) folder=$$HOME$${folder#?} ;; esac; \
	cargo run --locked --quiet --example bench -- target/release/shdrift $${folder:+"$$folder"}

# The language server's time for an edit, and its memory over many; see docs/performance.md.
bench-server:
	@scripts/provide cargo cc git ps bash zsh dash
	cargo build --release --locked
	cargo run --locked --quiet --example bench -- target/release/shdrift --server

# Takes TARGETS= and DURATION=; see docs/performance.md. Needs cargo-fuzz and a C++ compiler.
# The Rust code is safe, so it needs no sanitizer. Only clang lets the fuzzer see into the C grammars.
fuzz:
	if command -v clang >/dev/null; then export CC=clang CFLAGS=-fsanitize=fuzzer-no-link; fi; \
	for target in $(or $(TARGETS),parse hosts launchers); do \
		seeds=fuzz/seeds/$$target length=2048; \
		[ -d $$seeds ] || seeds=corpus length=1024; \
		mkdir -p fuzz/corpus/$$target; \
		cargo fuzz run --sanitizer none --debug-assertions $$target fuzz/corpus/$$target $$seeds -- \
			-max_len=$$length -max_total_time=$(or $(DURATION),1200) || exit; \
	done
