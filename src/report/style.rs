//! The colours of reports. [`super::print`] strips them where they are not wanted.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use crate::base::finding::Severity;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBT: Style = AnsiColor::Yellow.on_default().bold();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();

pub fn of_severity(severity: Severity) -> Style {
    match severity {
        Severity::Error => BAD,
        Severity::Warning => DOUBT,
        Severity::Note => ACCENT,
    }
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn unstyled(styled: &str) -> String {
    anstream::adapter::strip_str(styled).to_string()
}
