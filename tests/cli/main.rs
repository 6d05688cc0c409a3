//! Tests that run the built program, one module per topic.

mod compare;
mod discovery;
mod sandbox;
mod support;
mod usage;
