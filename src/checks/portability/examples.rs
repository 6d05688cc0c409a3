//! Text and files for a probe to match a pattern against.

/// Some text that a pattern matches, found without backtracking, so it may be wrong.
pub fn example_match(pattern: &str) -> String {
    let mut example = String::new();
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        let mut up_to =
            |closer: char| chars.by_ref().take_while(|&c| c != closer).collect::<String>();
        match c {
            '[' => example.extend(
                up_to(']')
                    .chars()
                    .next()
                    .map(|first| if "!^[".contains(first) { '7' } else { first }),
            ),
            '<' => example.push_str(up_to('>').split('-').find(|it| !it.is_empty()).unwrap_or("7")),
            '(' => {
                example.push_str(&example_match(up_to(')').split('|').next().unwrap_or_default()))
            }
            '@' | '+' | '*' | '?' | '!' if chars.peek() == Some(&'(') => {}
            '*' | '?' => example.push('x'),
            '\\' | '\'' => {}
            _ => example.push(c),
        }
    }
    example
}

/// Commands that make a file of this name, which may hold variables, in the probe's folder.
pub fn files_for(example: &str) -> String {
    let name = example.replace('"', "");
    if name.starts_with(['/', '~']) || name.contains(['`', '(', '\n']) || name.is_empty() {
        return String::new();
    }
    format!("{{ mkdir -p \"$(dirname \"{name}\")\" && touch \"{name}\"; }} 2>/dev/null")
}
