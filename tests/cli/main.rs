//! Tests that run the built program, one module per topic.

mod compare;
mod differential;
mod discovery;
mod drift;
mod measure;
mod sandbox;
mod support;
mod usage;
