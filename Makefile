.PHONY: score differential

# Rates on corpus/drift, after a list of every miss and false alarm.
score:
	cargo test --quiet --test cli print_score -- --ignored --nocapture --test-threads=1

# The same for generated programs. Takes SEED=, COUNT= and DIRECTION=; see corpus/README.md.
differential:
	cargo test --quiet --test cli print_disagreements -- --ignored --nocapture --test-threads=1
