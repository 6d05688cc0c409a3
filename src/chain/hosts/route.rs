//! Says how a unit gets onto a machine.

use crate::base::finding::Remark;
use crate::semantic::{Project, Unit, Visit};

pub struct Route {
    /// From the line that names the machine to the one that starts the unit.
    pub steps: Vec<Remark>,
    /// As in "ci.yml runs it on macos-15".
    pub clause: String,
}

pub fn route(project: &Project, unit: &Unit, visit: &Visit) -> Route {
    let (mut steps, mut current) = (Vec::new(), (unit, visit));
    while let Some((edge, place)) = current.1.via {
        let (site, callee) = (project.links.edges[edge].site(project), current.0);
        let verb = if project.links.edges[edge].shares_process() { "sources" } else { "runs" };
        let part = if callee.snippet.is_some() { "commands of " } else { "" };
        let text = format!("{verb} {part}{}", callee.source.path.display());
        steps.extend(
            callee.is_file().then(|| Remark { location: site.location(site.span()), text }),
        );
        current = (site.unit, &site.unit.whereabouts.visits[place]);
    }
    let machine = &visit.machine;
    steps.push(machine.remark.clone());
    steps.reverse();
    let host = machine.remark.location.source.path.display();
    Route { steps, clause: format!("{host} runs it on {}", machine.name) }
}
