//! tmux commands in their place: which server they talk to, and which session they mean.

use std::cell::OnceCell;

use crate::semantic::commands::tmux::TmuxCall;
use crate::semantic::trace::{Trace, outlines};
use crate::semantic::{Assignment, EmbeddedAs, Project, Site, Unit, Value, Written, calls};
use crate::syntax::Word;

/// How many files of a family are searched for the sessions that a script can meet.
const MOST_FILES_IN_SIGHT: usize = 12;
const MOST_CALLER_LEVELS: usize = 4;

pub struct Tmux<'p> {
    pub site: Site<'p>,
    pub call: TmuxCall<'p>,
    // Rules compare each call with all the others.
    sessions: OnceCell<Vec<String>>,
    private_socket: OnceCell<Option<String>>,
}

impl<'p> Tmux<'p> {
    pub fn at(site: Site<'p>) -> impl Iterator<Item = Tmux<'p>> {
        site.tmux_calls().into_iter().map(move |call| Tmux {
            site,
            call,
            sessions: OnceCell::new(),
            private_socket: OnceCell::new(),
        })
    }

    pub fn among(sites: impl IntoIterator<Item = Site<'p>>) -> impl Iterator<Item = Tmux<'p>> {
        sites.into_iter().flat_map(Tmux::at)
    }

    pub fn in_unit(project: &'p Project, unit: &'p Unit) -> Vec<Tmux<'p>> {
        Tmux::among(project.tmux_lookalikes(unit)).collect()
    }

    /// Those of the unit's file and of the files that share its shell, with their embedded text.
    pub fn in_sight(project: &'p Project, unit: &'p Unit) -> Vec<Tmux<'p>> {
        let files = project.family(project.file_of(unit.id)).filter(|it| it.is_file());
        let units =
            files.take(MOST_FILES_IN_SIGHT).flat_map(|it| calls::with_embedded(project, it));
        units.flat_map(|unit| Tmux::in_unit(project, unit)).collect()
    }

    pub fn is(&self, command: &str) -> bool {
        self.call.command == command
    }

    pub fn has(&self, flag: char) -> bool {
        self.call.flags.has(flag)
    }

    pub fn is_kill(&self) -> bool {
        self.call.command.starts_with("kill-") && !self.has('C')
    }

    pub fn target(&self) -> Option<&'p Word<'p>> {
        self.call.flags.value(if self.is("new-session") { 's' } else { 't' })
    }

    /// The values of the target, without the flag in `-tname`.
    pub fn targets(&self) -> Vec<Value> {
        let Some(word) = self.target() else { return Vec::new() };
        let is_joined = self.call.flags.flags.iter().any(|flag| std::ptr::eq(flag.word, word));
        let mut values = self.site.values(word);
        for piece in values.iter_mut().filter_map(|it| it.pieces.first_mut()).filter(|_| is_joined)
        {
            piece.text = piece.text.split_once(['t', 's']).map_or("", |it| it.1).into();
        }
        values
    }

    /// The sessions that the target may name, with unknown parts by name.
    pub fn sessions(&self) -> &[String] {
        let session = |value: &Value| {
            let outline = value.outline();
            outline.trim_start_matches('=').split(':').next().unwrap_or_default().to_owned()
        };
        self.sessions.get_or_init(|| {
            self.targets().iter().map(session).filter(|name| !name.is_empty()).collect()
        })
    }

    pub fn shares_session_with(&self, other: &Tmux) -> bool {
        let theirs = other.sessions();
        self.sessions().iter().any(|name| theirs.contains(name))
    }

    /// Whether an argument asks for this format, such as `#{pane_id}`.
    pub fn asks_for(&self, format: &str) -> bool {
        let values = self.site.words().iter().flat_map(|word| self.site.values(word));
        values.into_iter().any(|value| value.outline().contains(format))
    }

    /// What chooses a server of the script's own; `None` for the user's default server.
    pub fn private_socket(&self) -> Option<&str> {
        let name = self.private_socket.get_or_init(|| match self.call.socket {
            Some(socket) => {
                let name = outlines(socket.site, socket.word).into_iter().next();
                name.filter(|name| name != "default")
            }
            None => inherited_socket(self.site, 0),
        });
        name.as_deref()
    }

    /// Whether the server is made afresh for each run of the script.
    pub fn has_throwaway_server(&self) -> bool {
        match self.call.socket {
            Some(socket) => Trace::of(socket.site, [socket.word]).is_per_run(),
            None => self.site.all_writes("TMUX_TMPDIR").next().is_some(),
        }
    }

    /// Whether tmux itself runs this command, from a pane, a hook or a key.
    pub fn is_inside_tmux(&self) -> bool {
        let mut hosts = std::iter::successors(self.site.embedder(), |it| it.embedder());
        hosts.any(|host| !host.tmux_calls().is_empty())
    }
}

/// The server that a bare `tmux` finds through the environment that the script or its callers set.
fn inherited_socket(site: Site, level: usize) -> Option<String> {
    let is_passed = |name: &str| {
        let mut prefixes = site.command().simple().into_iter().flat_map(|it| it.assignments.iter());
        let sets =
            |word: &Word| word.leading_text().0.split_once('=').is_some_and(|it| it.0 == name);
        prefixes.any(|it| it.name == name) || site.words().iter().any(sets)
    };
    let is_set = |name: &str| {
        let is_assigned = |it: Assignment| {
            let is_later = site.function().is_none()
                && it.site.function().is_none()
                && it.site.unit.id == site.unit.id
                && it.site.node > site.node;
            !is_later
                && matches!(it.write.what, Written::Scalar(word) if word.constant().as_deref() != Some(""))
        };
        is_passed(name) && name != "TMUX" || site.all_writes(name).any(is_assigned)
    };
    if let Some(name) = ["TMUX_TMPDIR", "TMUX"].into_iter().find(|name| is_set(name)) {
        return Some(format!("${name}"));
    }
    if site.has_alias("tmux") {
        return Some("alias tmux".to_owned());
    }
    let callers = site.project.edges_to(site.unit).filter(|_| level < MOST_CALLER_LEVELS);
    let mut sockets = callers.take(4).map(|edge| {
        let caller = edge.site(site.project);
        match Tmux::at(caller).next().filter(|it| it.call.socket.is_some()) {
            Some(host) => host.private_socket().map(str::to_owned),
            None => inherited_socket(caller, level + 1),
        }
    });
    let first = sockets.next()??;
    sockets.all(|it| it.is_some()).then_some(first)
}

/// The text that this call has a pane run.
pub fn pane_text<'p>(tmux: &Tmux<'p>) -> impl Iterator<Item = &'p Unit> {
    let (site, operands) = (tmux.site, tmux.call.flags.operands);
    let is_only_call = site.tmux_calls().len() == 1;
    let span = operands.first().zip(operands.last()).map(|(first, last)| first.span.to(last.span));
    // In a `\;` chain, each text belongs to the call that spells it.
    let is_own = move |unit: &&Unit| {
        let mut pieces = unit.embedding.iter().flat_map(|it| &it.pieces);
        is_only_call || pieces.any(|(_, it)| span.is_some_and(|span| span.contains(it.origin.span)))
    };
    calls::embedded(site, &[EmbeddedAs::Pane, EmbeddedAs::Keys, EmbeddedAs::Shell]).filter(is_own)
}
