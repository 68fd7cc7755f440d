//! The tree of moves that have been tried, and the choice of the next.

use std::ops::Range;

use rookery_rules::Move;

pub const ROOT: usize = 0;
/// How much a move's promise counts against its results.
const EXPLORATION: f32 = 0.35;
/// An untried move is taken to be this much worse than the best that was tried.
const UNTRIED_PENALTY: f32 = 0.05;

#[derive(Clone, Default)]
struct Node {
    /// The root has none.
    mv: Option<Move>,
    /// The share of its parent's trials that it deserves before any is made.
    prior: f32,
    visits: u32,
    /// The mean value of its playouts, to the team that makes its move.
    value: f32,
    children: Range<u32>,
}

pub struct Tree {
    nodes: Vec<Node>,
    /// Once it has this many nodes, playouts start from the leaves that it has.
    capacity: usize,
}

impl Tree {
    pub fn new(megabytes: usize) -> Self {
        // Half, since a growing list may hold room for as many again.
        Self { nodes: vec![Node::default()], capacity: (megabytes << 19) / size_of::<Node>() }
    }

    fn children(&self, node: usize) -> impl Iterator<Item = (usize, &Node)> {
        let Range { start, end } = self.nodes[node].children;
        (start as usize..).zip(&self.nodes[start as usize..end as usize])
    }

    /// Whether a leaf has had its one playout, and there is room below it.
    pub fn is_due(&self, node: usize) -> bool {
        self.nodes[node].visits == 1 && self.nodes.len() < self.capacity
    }

    /// Gives a leaf these moves, the most promising first, with weights for their priors.
    pub fn branch(&mut self, node: usize, moves: impl Iterator<Item = (Move, f32)> + Clone) {
        let total: f32 = moves.clone().map(|(_, weight)| weight).sum();
        let start = self.nodes.len() as u32;
        let child = |(mv, weight)| Node { mv: Some(mv), prior: weight / total, ..Node::default() };
        self.nodes.extend(moves.map(child));
        self.nodes[node].children = start..self.nodes.len() as u32;
    }

    /// The child to try next, by the PUCT rule. Each of the root's is tried once before any twice.
    pub fn select(&self, node: usize) -> Option<(usize, Move)> {
        let eagerness = EXPLORATION * (self.nodes[node].visits as f32).sqrt();
        let (mut choice, mut highest, mut best_value) = (None, f32::MIN, 0.0f32);
        for (index, child) in self.children(node) {
            let value = match child.visits {
                0 if node == ROOT => f32::MAX,
                0 => best_value - UNTRIED_PENALTY,
                _ => child.value,
            };
            best_value = best_value.max(value);
            let urgency = value + eagerness * child.prior / (1.0 + child.visits as f32);
            if urgency > highest {
                (choice, highest) = (child.mv.map(|mv| (index, mv)), urgency);
            }
            // The rest are untried too, and less promising.
            if child.visits == 0 {
                break;
            }
        }
        choice
    }

    pub fn record(&mut self, node: usize, value: f32) {
        let node = &mut self.nodes[node];
        node.visits += 1;
        node.value += (value - node.value) / node.visits as f32;
    }

    /// Makes a node its parent's best.
    pub fn prefer(&mut self, node: usize) {
        self.nodes[node].visits = u32::MAX;
    }

    /// The most tried moves from the root on, and the value of the first.
    pub fn best_line(&self) -> (Vec<Move>, f32) {
        let best_child = |node: usize| {
            let tried = self.children(node).filter(|(_, child)| child.visits > 0);
            tried.max_by(|(_, a), (_, b)| a.visits.cmp(&b.visits).then(a.value.total_cmp(&b.value)))
        };
        let line = std::iter::successors(best_child(ROOT), |&(node, _)| best_child(node));
        let value = best_child(ROOT).map_or(0.5, |(_, node)| node.value);
        (line.filter_map(|(_, node)| node.mv).collect(), value)
    }
}
