//! The Fisher information matrix, and solving linear systems with it.

use nalgebra::{DMatrix, DVector, Vector1};

use super::cholesky::InverseCholesky;
use super::model::{Comparison, RatingModel, SEAT_PRECISION};
use super::sparse::{SparseMatrix, SparseSolver};

/// A dense factorisation takes cubic time and quadratic memory.
const MAX_DENSE_PARAMETERS: usize = 1_200;

/// The information matrix, factored for solving.
pub(super) enum Information {
    Dense(InverseCholesky),
    /// For a matrix that is too large for dense factors, or too near to singular.
    Sparse(SparseSolver),
}

impl Information {
    pub fn new(model: &RatingModel, at: &DVector<f64>) -> Self {
        dense(model, at).map_or_else(|| Self::Sparse(sparse(model, at)), Self::Dense)
    }

    /// Solves for `vector`, whose blocks must sum to 0. The solution's blocks may have any mean.
    pub fn solve(&self, vector: &DVector<f64>) -> DVector<f64> {
        match self {
            Self::Dense(factors) => factors.solve(vector),
            Self::Sparse(solver) => {
                let solution = solver.solve(vector.iter().copied().map(Vector1::new).collect());
                DVector::from_iterator(vector.len(), solution.iter().map(|entry| entry.x))
            }
        }
    }
}

fn sparse(model: &RatingModel, at: &DVector<f64>) -> SparseSolver {
    let mut matrix = SparseMatrix::zeros(model.parameters);
    model.each_comparison(|comparison, count| {
        let curvature = count * comparison.derivatives(at).1;
        each_entry(comparison, curvature, |row, column, value| matrix.add(row, column, value));
    });
    (model.strengths()..at.len()).for_each(|seat| matrix.add(seat, seat, SEAT_PRECISION));
    // Games say nothing about a group's level, so one engine of each is held at 0.
    let firsts = model.blocks.iter().map(|block| block[0]).filter(|&i| i < model.strengths());
    matrix.into_solver(firsts.chain(model.anchored()))
}

fn dense(model: &RatingModel, at: &DVector<f64>) -> Option<InverseCholesky> {
    let size = model.parameters;
    if size > MAX_DENSE_PARAMETERS {
        return None;
    }
    let mut matrix = model.sum(DMatrix::zeros(size, size), |matrix, comparison, count| {
        add_outer_product(matrix, comparison, count * comparison.derivatives(at).1);
    });
    for seat in model.strengths()..size {
        matrix[(seat, seat)] += SEAT_PRECISION;
    }
    // Games say nothing about a block's mean. Curvature along it makes the matrix invertible,
    // and changes no solution whose blocks sum to 0.
    for block in &model.blocks {
        let trace: f64 = block.iter().map(|&i| matrix[(i, i)]).sum();
        let curvature = trace / (block.len() as f64).powi(2);
        for &column in block {
            block.iter().for_each(|&row| matrix[(row, column)] += curvature);
        }
    }
    // An identity row and column decouple an anchor, so that its zero gradient keeps it fixed.
    for anchor in model.anchored() {
        matrix.fill_row(anchor, 0.0);
        matrix.fill_column(anchor, 0.0);
        matrix[(anchor, anchor)] = 1.0;
    }
    InverseCholesky::new(matrix)
}

/// Adds `scale · x xᵀ` to the lower triangle, where `x` holds the signs of the comparison's terms.
pub(super) fn add_outer_product(matrix: &mut DMatrix<f64>, comparison: &Comparison, scale: f64) {
    each_entry(comparison, scale, |row, column, value| matrix[(row, column)] += value);
}

/// Visits the entries that [`add_outer_product`] adds.
fn each_entry(comparison: &Comparison, scale: f64, mut visit: impl FnMut(usize, usize, f64)) {
    let ([a, b], [s, t]) = (comparison.strengths, comparison.seats);
    let mut visit_gap = |low: usize, high: usize| {
        visit(low, low, scale);
        visit(high, high, scale);
        visit(high, low, -scale);
    };
    visit_gap(s, t);
    if a != b {
        visit_gap(a.min(b), a.max(b));
        visit(s, a, scale);
        visit(t, a, -scale);
        visit(s, b, -scale);
        visit(t, b, scale);
    }
}
