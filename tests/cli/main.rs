//! Tests that run the built program, one module per topic.

mod support;
mod usage;
