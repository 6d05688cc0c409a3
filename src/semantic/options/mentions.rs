//! Options that a library may have its users, or code that was not followed, set for it.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::semantic::{Site, Unit};

/// Stands for every option that `emulate` sets.
const EMULATION: &str = "emulate";

impl Site<'_> {
    /// Whether code in this process sets or tests an option that makes zsh more like bash, other
    /// than for one function alone. `None` asks for any of them.
    pub fn may_rely_on_option(self, option: Option<&str>) -> bool {
        let is_it = |it: &String| option.is_none_or(|option| it == option || it == EMULATION);
        // zsh's completion system sets its own options, and emulates ksh for bash's functions.
        let completes =
            |unit: &Unit| unit.source.text.starts_with(b"#compdef") && unit.id != self.unit.id;
        self.project
            .family(self.unit)
            .any(|it| completes(it) || it.mentioned_options().iter().any(is_it))
    }
}

impl Unit {
    /// It reads the text, since such a name is often data: `setopt | grep shwordsplit`.
    fn mentioned_options(&self) -> &[String] {
        static NAMES: LazyLock<Regex> = LazyLock::new(|| {
            let names = "sh_?word_?split|ksh_?arrays|ksh_?glob|glob_?subst|null_?glob|no_?match|typeset_?silent";
            let line = format!("(?im-u)^[^#\n]*?({names}|emulate +(-R +)?(k|ba)?sh\\b).*");
            Regex::new(&line).expect("the pattern is valid")
        });
        let plain = |text: &[u8]| String::from_utf8_lossy(text).to_lowercase().replace('_', "");
        let is_for_zsh = || {
            memchr::memmem::find(&self.source.text, b"setopt").is_some()
                || memchr::memmem::find(&self.source.text, b"emulate").is_some()
        };
        self.mentioned_options.get_or_init(|| {
            let found = is_for_zsh().then(|| NAMES.captures_iter(&self.source.text));
            let lasting = found.into_iter().flatten().filter(|it| {
                let line = plain(&it[0]);
                !line.contains("localoptions") && !line.contains("shopt")
            });
            lasting.filter_map(|it| Some(plain(&it[1]).split(' ').next()?.to_owned())).collect()
        })
    }
}
