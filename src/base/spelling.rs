//! Lists of known names, and the wording for a name that is not among them.

/// Whether a space-separated list holds the word.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// "unknown rule `zsh-modifer`; did you mean `zsh-modifier`?"
pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = name.to_lowercase();
    let likeness = |candidate: &str| {
        let is_part = candidate.contains(&typed) || typed.contains(candidate);
        strsim::normalized_damerau_levenshtein(&typed, candidate) + f64::from(is_part) / 2.0
    };
    let known: Vec<&str> = known.into_iter().collect();
    let nearest = known.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        Some(nearest) if likeness(nearest) > 0.5 || known.len() > 8 => {
            format!("unknown {kind} `{name}`; did you mean `{nearest}`?")
        }
        _ => format!("unknown {kind} `{name}`; expected `{}`", known.join("`, `")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_nearest_or_lists_a_few() {
        let shells = ["bash", "zsh", "sh"];
        assert_eq!(unknown("shell", "Bahs", shells), "unknown shell `Bahs`; did you mean `bash`?");
        assert_eq!(
            unknown("shell", "x", shells),
            "unknown shell `x`; expected `bash`, `zsh`, `sh`"
        );
    }
}
