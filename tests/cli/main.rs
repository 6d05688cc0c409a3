//! Tests that run the built program, one module per topic.

mod chain;
mod compare;
mod configuration;
mod differential;
mod discovery;
mod drift;
#[cfg(target_os = "linux")]
mod drill;
mod formats;
mod measure;
mod sandbox;
mod support;
mod suppression;
mod usage;
