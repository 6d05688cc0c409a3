//! Path patterns in the configuration, which read like lines of `.gitignore`.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(GlobMatcher);

impl Pattern {
    /// Whether the pattern names this very path, which is relative to the configuration.
    pub fn names(&self, path: &Path) -> bool {
        self.0.is_match(path)
    }

    /// Whether it names the path or a folder that holds it.
    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.names(path))
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(typed: String) -> Result<Pattern, String> {
        let refusal = |reason: &str| format!("bad pattern `{typed}`: {reason}");
        if typed.is_empty() || typed.starts_with('!') {
            return Err(refusal("a pattern cannot be empty or start with `!`"));
        }
        if typed.starts_with("~/") || typed.split('/').any(|part| part == "..") {
            return Err(refusal("patterns name paths below the configuration's folder"));
        }
        let is_anchored = typed.trim_end_matches('/').contains('/');
        let bare = typed.trim_start_matches("./").trim_matches('/').trim_end_matches("/**");
        let glob = match bare {
            "" | "." => "**".to_owned(),
            _ if is_anchored => bare.to_owned(),
            _ => format!("**/{bare}"),
        };
        let glob = GlobBuilder::new(&glob).literal_separator(true).build();
        Ok(Pattern(glob.map_err(|error| refusal(&error.kind().to_string()))?.compile_matcher()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(pattern: &str, path: &str) -> bool {
        Pattern::try_from(pattern.to_owned()).unwrap().covers(Path::new(path))
    }

    #[test]
    fn a_bare_name_matches_at_any_depth() {
        for pattern in ["vendor", "vendor/", "*.sh", "."] {
            assert!(covers(pattern, "a/vendor/b/x.sh"), "{pattern}");
        }
        assert!(!covers("vendor", "vendored/x.sh"));
    }

    #[test]
    fn a_slash_ties_a_pattern_to_the_configurations_folder() {
        for pattern in ["/lib", "./lib", "./lib/", "lib/**", "lib/*.sh"] {
            assert!(covers(pattern, "lib/x.sh") && !covers(pattern, "a/lib/x.sh"), "{pattern}");
        }
        assert!(!covers("lib/*.sh", "lib/deep/x.sh"));
    }
}
