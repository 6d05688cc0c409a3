//! What to run in order to prove a finding.

use super::rewrite::Rewriter;
use crate::base::source::Span;
use crate::semantic::{NodeId, UnitId};
use crate::targets::{Placement, Shell, Shells, Target};

pub enum Probe {
    None,
    Drift(Box<Drift>),
    Hazard(Box<Hazard>),
    /// Can these shells parse a unit that shdrift could not?
    Syntax {
        unit: UnitId,
        shells: Shells,
    },
}

/// The user's code, to be run under several shells. `prove` adds the slice that it needs.
#[derive(Clone)]
pub struct Drift {
    pub unit: UnitId,
    pub node: NodeId,
    /// The flagged code, in the unit's own text.
    pub span: Span,
    /// The shell that the code was meant for.
    pub reference: Shell,
    pub wrong: Shells,
    /// Where it goes wrong, if targets are in play.
    pub broken: Vec<Placement>,
    /// The target on which `reference` does what is meant. The user may not have named it.
    pub working: Target,
    /// Whether the targets' utilities differ on it, and not their shells.
    pub is_about_utilities: bool,
    /// Which example of the rule's page shows this fault, if the page has several.
    pub example: Option<&'static str>,
    /// The flagged code, in a frame that prints its effect. It may call `show WORD…`, which prints
    /// each argument, and `outcome`, which prints whether the last command succeeded.
    pub code: String,
    /// Other framings, for when `code` shows nothing.
    pub fallbacks: Vec<String>,
    /// Commands that prepare for `code`, such as those that make files for a glob.
    pub setup: String,
    /// Values to try for the variables that the script leaves unknown.
    pub samples: &'static [&'static str],
    /// The variable and the value that made the code suspect.
    pub witness: Option<(String, String)>,
    /// Whether the construct is one that both shells accept, so that a script may not depend on it.
    pub is_ambiguous: bool,
    /// Whether the wrong shells cannot parse it, so that no condition keeps them from it.
    pub is_unparsable: bool,
    /// The first that knows the construct offers the fix.
    pub rewriters: &'static [Rewriter],
    /// Findings of one rule in one function, or outside all, are uses of one fault if this is alike.
    pub subject: Option<String>,
}

/// The user's code in two scenes, each in a subshell: one in which all is well, and one with the
/// hazard. `prove` adds the values and the stand-ins that it needs.
pub struct Hazard {
    pub unit: UnitId,
    pub node: NodeId,
    pub shell: Shell,
    /// The user's functions that the scenes call.
    pub functions: Vec<String>,
    /// The text of the traps that the scenes set.
    pub handlers: Vec<String>,
    /// Values for the variables that only a run of the whole script would set.
    pub chosen: Vec<(String, String)>,
    pub control: Scene,
    pub trial: Scene,
    pub sign: Sign,
}

pub struct Scene {
    pub title: String,
    pub code: String,
}

/// How the output of the trial shows the hazard.
#[derive(Clone, Copy)]
pub enum Sign {
    /// It is the same as the control's.
    Alike,
    /// It lacks a line of the control's.
    Loss,
    /// It has this line, and the control's has not.
    Line(&'static str),
    /// It begins with this line, so nothing has handled the result.
    Silence(&'static str),
}

impl Drift {
    pub const SAMPLES: &[&str] = &["/srv/My Files/Report.TXT", "42"];

    pub fn running(&mut self, code: impl Into<String>) -> &mut Drift {
        self.code = code.into();
        self
    }

    /// Adds a line that makes the effect visible.
    pub fn then(&mut self, line: impl AsRef<str>) -> &mut Drift {
        self.code = format!("{}\n{}", self.code, line.as_ref());
        self
    }

    pub fn or_running(&mut self, code: impl Into<String>) -> &mut Drift {
        self.fallbacks.push(code.into());
        self
    }

    pub fn after(&mut self, setup: impl AsRef<str>) -> &mut Drift {
        self.setup = format!("{}{}\n", self.setup, setup.as_ref());
        self
    }

    pub fn trying(&mut self, samples: &'static [&'static str]) -> &mut Drift {
        self.samples = samples;
        self
    }

    pub fn fixed_by(&mut self, rewriters: &'static [Rewriter]) -> &mut Drift {
        self.rewriters = rewriters;
        self
    }

    /// Names the example of the rule's page that shows this fault.
    pub fn like(&mut self, example: &'static str) -> &mut Drift {
        self.example = Some(example);
        self
    }

    pub fn given(&mut self, name: &str, value: String) -> &mut Drift {
        self.witness = Some((name.to_owned(), value));
        self
    }
}
