# make run [DIR=path]  build, and check the bundled example or your own folder
# make test            run all tests
# make lint            formatting, clippy, ShellCheck and actionlint
# Each installs what it is missing, and says so.

# Taken as typed: make would otherwise expand a `$` in the name.
override DIR := $(value DIR)
export DIR
export PATH := $(CURDIR)/target/tools/bin:$(PATH)

TEST_TOOLS := cc git perl ps bash zsh dash tmux chromium pre-commit maturin
ifeq ($(shell uname),Linux)
TEST_TOOLS += bwrap strace
endif

.PHONY: run test lint

# Status 1 only means that there are findings. zsh leaves the `~` of `DIR=~/x` unexpanded.
run:
	@scripts/provide cargo cc bash zsh dash
	cargo build --release --locked
	@folder=$${DIR:-corpus/swarm-shaped}; \
	case $$folder in "~" | "~/"*) folder=$$HOME$${folder#?} ;; esac; \
	printf 'shdrift check %s\n' "$$folder"; \
	cargo run --release --locked --quiet -- check -- "$$folder" || [ $$? -eq 1 ]

test:
	@scripts/provide cargo $(TEST_TOOLS)
	cargo test --locked

lint:
	@scripts/provide cargo cc shellcheck actionlint
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo check --locked
	shellcheck .ci/run $$(grep -l '^#!/bin/sh' scripts/*)
	env actionlint

.PHONY: score differential

# Rates on corpus/drift, after a list of every miss and false alarm.
score:
	cargo test --quiet --test cli print_score -- --ignored --nocapture --test-threads=1

# The same for generated programs. Takes SEED=, COUNT= and DIRECTION=; see corpus/README.md.
differential:
	cargo test --quiet --test cli print_disagreements -- --ignored --nocapture --test-threads=1
