//! The search tree, with PUCT selection.

use std::ops::Range;

use rookery_rules::Move;

pub const ROOT: usize = 0;
/// The PUCT constant: the weight of a move's prior against its results.
const EXPLORATION: f32 = 0.35;
/// First-play urgency: an untried move's value is the best sibling's value minus this.
const UNTRIED_PENALTY: f32 = 0.05;

#[derive(Clone, Default)]
struct TreeNode {
    /// The move that leads to this node, or `None` at the root.
    mv: Option<Move>,
    /// The move's prior probability among its siblings.
    prior: f32,
    visits: u32,
    /// The mean value of the node's playouts, for the team that makes `mv`.
    value: f32,
    children: Range<u32>,
}

pub struct Tree {
    nodes: Vec<TreeNode>,
    /// The number of nodes at which the tree stops growing.
    capacity: usize,
}

impl Tree {
    pub fn new(megabytes: usize) -> Self {
        // Half the memory, since a growing `Vec` may reserve twice what it holds.
        let capacity = (megabytes << 19) / size_of::<TreeNode>();
        Self { nodes: vec![TreeNode::default()], capacity }
    }

    fn children(&self, node: usize) -> impl Iterator<Item = (usize, &TreeNode)> {
        let Range { start, end } = self.nodes[node].children;
        (start as usize..).zip(&self.nodes[start as usize..end as usize])
    }

    /// Returns whether a leaf has had exactly one playout, and the tree has room to grow.
    pub fn should_expand(&self, node: usize) -> bool {
        self.nodes[node].visits == 1 && self.nodes.len() < self.capacity
    }

    /// Adds children to a leaf. `moves` come best first, each with an unnormalized prior.
    pub fn add_children(&mut self, node: usize, moves: impl Iterator<Item = (Move, f32)> + Clone) {
        let total: f32 = moves.clone().map(|(_, weight)| weight).sum();
        let start = self.nodes.len() as u32;
        let child =
            |(mv, weight)| TreeNode { mv: Some(mv), prior: weight / total, ..TreeNode::default() };
        self.nodes.extend(moves.map(child));
        self.nodes[node].children = start..self.nodes.len() as u32;
    }

    /// Returns the child to visit by PUCT. Every root move is tried once before any twice.
    pub fn select(&self, node: usize) -> Option<(usize, Move)> {
        let exploration = EXPLORATION * (self.nodes[node].visits as f32).sqrt();
        let (mut choice, mut highest, mut best_value) = (None, f32::MIN, 0.0f32);
        for (index, child) in self.children(node) {
            let value = match child.visits {
                0 if node == ROOT => f32::MAX,
                0 => best_value - UNTRIED_PENALTY,
                _ => child.value,
            };
            best_value = best_value.max(value);
            let puct = value + exploration * child.prior / (1.0 + child.visits as f32);
            if puct > highest {
                (choice, highest) = (child.mv.map(|mv| (index, mv)), puct);
            }
            // The later children are unvisited too, and have lower priors.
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

    /// Makes [`Self::best_line`] choose this node over its siblings.
    pub fn force_best(&mut self, node: usize) {
        self.nodes[node].visits = u32::MAX;
    }

    /// Returns the line of most visited moves, and the value of its first move.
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
