//! Tests that run the built program, one module per topic.

mod action;
mod alarms;
mod architecture;
mod audit;
mod chain;
mod compare;
mod configuration;
mod corpus;
mod differential;
mod discovery;
mod drift;
#[cfg(target_os = "linux")]
mod drill;
#[cfg(target_os = "linux")]
mod evidence;
mod fix;
mod formats;
mod hosts;
mod init;
mod install;
mod lifecycle;
mod limits;
mod log_commands;
mod measure;
mod neutral_edits;
mod one_answer;
mod packaging;
mod pasting;
mod pins;
mod pre_commit;
mod quiet;
mod rule_pages;
mod sandbox;
mod saved_files;
mod server;
mod submodules;
mod support;
mod suppression;
mod targets;
mod usage;
