//! Derives random programs from `grammar.txt`, and simpler variants of them.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use fastrand::Rng;

use crate::measure::Shell;

/// Below this depth, every rule takes its plainest choice.
const MAX_DEPTH: usize = 7;

/// Each defining rule, and the text that shows that a program needs it. Files come last, because
/// a variable's value may mention them.
const DEFINITIONS: [(&str, &[&str]); 8] = [
    ("define-txt", &["txt", "${!tx"]),
    ("define-alt", &["alt"]),
    ("define-mask", &["mask"]),
    ("define-num", &["num"]),
    ("define-list", &["list"]),
    ("define-tbl", &["tbl"]),
    ("define-arguments", &["$1", "$@", "$*", "${@", "${!#", "$ARGC", "shift\n"]),
    ("define-files", &[".c"]),
];

struct Choice {
    dialects: &'static str,
    weight: usize,
    text: &'static str,
}

impl Choice {
    /// The text, cut at each `@{rule}`: what comes first, then each rule with the text after it.
    fn pieces(&self) -> (&'static str, impl Iterator<Item = (&'static str, &'static str)> + use<>) {
        let mut pieces = self.text.split("@{");
        (pieces.next().unwrap(), pieces.map(|piece| piece.split_once('}').unwrap()))
    }
}

static RULES: LazyLock<HashMap<&str, Vec<Choice>>> = LazyLock::new(|| {
    let mut rules: HashMap<&str, Vec<Choice>> = HashMap::new();
    let mut rule = "";
    let lines = include_str!("grammar.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with('[') {
            rule = line.trim_matches(['[', ']']);
            continue;
        }
        let (dialects, rest) = line.split_once(' ').unwrap();
        let (weight, text) = rest.trim_start().split_once(' ').unwrap();
        let weight = weight.parse().unwrap();
        rules.entry(rule).or_default().push(Choice { dialects, weight, text });
    }
    rules
});

fn choices(rule: &str, dialect: Shell) -> impl Iterator<Item = &'static Choice> + use<> {
    let all = RULES.get(rule).unwrap_or_else(|| panic!("the grammar lacks `{rule}`"));
    all.iter().filter(move |choice| choice.dialects.contains(&dialect.name()[..1]))
}

/// One use of a rule: the choice made, and a node for each rule in that choice.
#[derive(Clone)]
struct Node {
    rule: &'static str,
    choice: &'static Choice,
    children: Vec<Node>,
}

impl Node {
    fn new(
        rule: &'static str,
        choice: &'static Choice,
        child: impl FnMut(&'static str) -> Node,
    ) -> Node {
        let children = choice.pieces().1.map(|(rule, _)| rule).map(child).collect();
        Node { rule, choice, children }
    }

    fn plainest(rule: &'static str, dialect: Shell) -> Node {
        let choice = choices(rule, dialect).next().unwrap();
        Node::new(rule, choice, |rule| Node::plainest(rule, dialect))
    }

    fn random(rule: &'static str, dialect: Shell, depth: usize, rng: &mut Rng) -> Node {
        if depth > MAX_DEPTH {
            return Node::plainest(rule, dialect);
        }
        let tickets = choices(rule, dialect).flat_map(|c| std::iter::repeat_n(c, c.weight));
        let choice = rng.choice(tickets.collect::<Vec<_>>()).unwrap();
        Node::new(rule, choice, |rule| Node::random(rule, dialect, depth + 1, rng))
    }

    fn text(&self) -> String {
        let (first, rest) = self.choice.pieces();
        let mut text = first.to_owned();
        for ((_, after), child) in rest.zip(&self.children) {
            text += &child.text();
            text += after;
        }
        text.replace(" ¶ ", "\n")
    }

    /// This node and all below it.
    fn nodes(&self) -> Vec<&Node> {
        std::iter::once(self).chain(self.children.iter().flat_map(Node::nodes)).collect()
    }

    fn is_plainest_choice(&self, dialect: Shell) -> bool {
        std::ptr::eq(self.choice, choices(self.rule, dialect).next().unwrap())
    }

    /// What may replace this node: a node of the same rule inside it, the plainest choice, or itself
    /// with one simpler child.
    fn simpler(&self, dialect: Shell) -> Vec<Node> {
        let inner = self.nodes().into_iter().skip(1);
        let mut simpler: Vec<Node> = inner.filter(|node| node.rule == self.rule).cloned().collect();
        simpler.push(Node::plainest(self.rule, dialect));
        for (index, child) in self.children.iter().enumerate() {
            simpler.extend(child.simpler(dialect).into_iter().map(|child| {
                let mut node = self.clone();
                node.children[index] = child;
                node
            }));
        }
        simpler
    }

    /// Plain statements that show one of this node's parts alone. They let the many places where
    /// one cause can stand shrink to the same program.
    fn parts_alone(&self, dialect: Shell) -> Vec<Node> {
        let show = |part| Node::around(part, "statement", dialect, 4);
        self.nodes().into_iter().skip(1).filter_map(show).collect()
    }

    /// A node of `rule` that holds `part`, reached by the earliest choices, and is otherwise plain.
    fn around(part: &Node, rule: &'static str, dialect: Shell, max_depth: usize) -> Option<Node> {
        if rule == part.rule {
            return Some(part.clone());
        }
        let max_depth = max_depth.checked_sub(1)?;
        choices(rule, dialect).find_map(|choice| {
            let mut node = Node::new(rule, choice, |rule| Node::plainest(rule, dialect));
            let first = node.children.first_mut()?;
            *first = Node::around(part, first.rule, dialect, max_depth)?;
            Some(node)
        })
    }
}

#[derive(Clone)]
pub struct Program {
    dialect: Shell,
    definitions: Vec<(Node, &'static [&'static str])>,
    statements: Vec<Node>,
}

impl Program {
    pub fn random(dialect: Shell, rng: &mut Rng) -> Program {
        let count = rng.choice([1, 1, 2, 2, 3]).unwrap();
        let mut derive = |rule| Node::random(rule, dialect, 0, rng);
        let definitions = (DEFINITIONS.into_iter())
            .filter(|(rule, _)| choices(rule, dialect).next().is_some())
            .map(|(rule, signs)| (derive(rule), signs))
            .collect();
        let statements = (0..count).map(|_| derive("statement")).collect();
        Program { dialect, definitions, statements }
    }

    /// Ends with a command of its own, so that a shell which stops early is seen, and a guard's
    /// failing test is not.
    pub fn text(&self) -> String {
        let mut text: String = self.statements.iter().map(|node| node.text() + "\n").collect();
        for (definition, signs) in &self.definitions {
            if signs.iter().any(|sign| text.contains(sign)) {
                text = format!("{}\n{text}", definition.text());
            }
        }
        text + "echo end\n"
    }

    /// How many choices are not the plainest, and how many there are in all.
    fn size(&self) -> (usize, usize) {
        let roots = self.statements.iter().chain(self.definitions.iter().map(|(node, _)| node));
        let nodes: Vec<&Node> = roots.flat_map(Node::nodes).collect();
        (nodes.iter().filter(|node| !node.is_plainest_choice(self.dialect)).count(), nodes.len())
    }

    /// Programs that are one step smaller, the smallest first.
    pub fn simpler(&self) -> Vec<Program> {
        let mut simpler = Vec::new();
        let mut add = |change: &dyn Fn(&mut Program)| {
            let mut program = self.clone();
            change(&mut program);
            simpler.push(program);
        };
        for (index, statement) in self.statements.iter().enumerate() {
            add(&|program| drop(program.statements.remove(index)));
            for node in
                [statement.simpler(self.dialect), statement.parts_alone(self.dialect)].concat()
            {
                add(&|program| program.statements[index] = node.clone());
            }
        }
        for (index, (definition, _)) in self.definitions.iter().enumerate() {
            for node in definition.simpler(self.dialect) {
                add(&|program| program.definitions[index].0 = node.clone());
            }
        }
        let (size, mut seen) = (self.size(), HashSet::from([self.text()]));
        simpler.sort_by_cached_key(Program::size);
        simpler.retain(|program| program.size() < size && seen.insert(program.text()));
        simpler
    }
}
