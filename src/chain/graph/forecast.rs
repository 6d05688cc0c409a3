//! What the graph needs of a file, worked out while it stands alone and its tree is at hand.
//!
//! Values and guards look into other units only by asking who mentions a name. If no relative
//! turns out to mention the names that were asked about, an answer stands, and the file need not
//! be parsed again for it. Options also follow the edges, so nothing here may ask for one.

use super::paths::KnownFiles;
use super::targets::{self, Lead, Link};
use super::{EdgeKind, embedded};
use crate::chain::mentions::{self, Key};
use crate::chain::{NodeId, Project, Unit};
use crate::settings::Settings;
use crate::shell::Shells;

#[derive(Default)]
pub struct Forecast {
    pub links: Answer<Link>,
    pub embedded: Answer<(EdgeKind, Unit)>,
    /// For each command that leads somewhere, in order.
    pub reaches: Answer<(NodeId, Shells)>,
}

pub struct Answer<T> {
    pub items: Vec<T>,
    /// The mentions that it takes to be absent; `None` if the question was never asked.
    premises: Option<Box<[Key]>>,
}

impl<T> Default for Answer<T> {
    fn default() -> Self {
        Answer { items: Vec::new(), premises: None }
    }
}

impl<T> Answer<T> {
    fn to(project: &Project, unit: &Unit, question: impl FnOnce() -> Vec<T>) -> Answer<T> {
        // What is remembered from another question would hide the names behind it.
        project.code(unit).reach.clear();
        let (items, asked) = mentions::asked_in(question);
        Answer { items, premises: Some(asked) }
    }

    /// Whether it stands with the project's edges as they are now.
    pub fn holds(&self, project: &Project, unit: &Unit) -> bool {
        let is_absent = |&key: &Key| project.relatives_with(unit, key).is_empty();
        self.premises.as_ref().is_some_and(|keys| keys.iter().all(is_absent))
    }
}

impl Forecast {
    /// The unit must have no edges yet.
    pub fn of(project: &Project, unit: &Unit, known: &KnownFiles, settings: &Settings) -> Forecast {
        let links = Answer::to(project, unit, || targets::links(project, unit, known, settings));
        let mut embedded = Answer::to(project, unit, || embedded::units(project, unit));
        embedded.items.iter_mut().for_each(|(_, text)| text.shelf.clear());
        embedded.items.shrink_to_fit();
        let leading = links.items.iter().filter(|link| matches!(link.lead, Lead::File(_)));
        let hosts = embedded.items.iter().filter_map(|(_, text)| text.embedding.as_ref());
        let nodes = leading.map(|link| link.node).chain(hosts.map(|it| it.site.1)).collect();
        let reaches = Answer::to(project, unit, || reaches(project, unit, nodes));
        Forecast { links, embedded, reaches }
    }
}

/// The shells that the guards let get to each of these commands.
pub fn reaches(project: &Project, unit: &Unit, mut nodes: Vec<NodeId>) -> Vec<(NodeId, Shells)> {
    nodes.sort_unstable();
    let reach = |node| (node, project.site(unit.id, node).reach());
    project.within_allowance(unit, || nodes.into_iter().map(reach).collect())
}

impl Answer<(NodeId, Shells)> {
    pub fn at(&self, node: NodeId) -> Option<Shells> {
        let position = self.items.binary_search_by_key(&node, |it| it.0).ok()?;
        Some(self.items[position].1)
    }
}
