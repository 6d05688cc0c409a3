//! Tests that run the built program, one module per topic.

mod chain;
mod compare;
mod differential;
mod discovery;
mod drift;
#[cfg(target_os = "linux")]
mod drill;
mod measure;
mod sandbox;
mod support;
mod usage;
