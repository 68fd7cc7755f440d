//! The Fisher information matrix, and solving linear systems with it.

use nalgebra::{DMatrix, DVector, Vector1};

use super::cholesky::InverseCholesky;
use super::model::{Comparison, RatingModel, SEAT_PRECISION};
use super::sparse::{SparseMatrix, SparseSolver};

/// A dense factorisation takes cubic time and quadratic memory.
const MAX_DENSE_PARAMETERS: usize = 1_200;
/// Where engines meet many opponents, conjugate gradients end within a few iterations.
const MAX_ITERATIONS: usize = 25;
/// Below this size, a factorisation is as quick.
const MIN_ITERATED_PARAMETERS: usize = 200;
const RESIDUAL_REDUCTION: f64 = 1e-8;

/// The information matrix, factored for solving.
pub(super) enum Information {
    Dense(InverseCholesky),
    /// For a matrix that is too large for dense factors, or too near to singular.
    Sparse(SparseSolver),
}

/// The information matrix for Newton's steps, which is factored only if iteration is too slow.
pub(super) enum StepSolver {
    Iterative { matrix: DMatrix<f64>, at: DVector<f64> },
    Factored(Information),
}

impl Information {
    pub fn new(model: &RatingModel, at: &DVector<f64>) -> Self {
        let factors = dense(model, at).and_then(InverseCholesky::new);
        factors.map_or_else(|| Self::Sparse(sparse(model, at)), Self::Dense)
    }

    fn solve(&self, vector: &DVector<f64>) -> DVector<f64> {
        match self {
            Self::Dense(factors) => factors.solve(vector),
            Self::Sparse(solver) => {
                let solution = solver.solve(vector.iter().copied().map(Vector1::new).collect());
                DVector::from_iterator(vector.len(), solution.iter().map(|entry| entry.x))
            }
        }
    }
}

impl StepSolver {
    /// If the previous step had to factor its matrix, this step factors at once.
    pub fn new(model: &RatingModel, at: &DVector<f64>, previous: Option<&Self>) -> Self {
        let may_iterate = model.parameters >= MIN_ITERATED_PARAMETERS
            && !matches!(previous, Some(Self::Factored(_)));
        match may_iterate.then(|| dense(model, at)).flatten() {
            Some(matrix) => Self::Iterative { matrix, at: at.clone() },
            None => Self::Factored(Information::new(model, at)),
        }
    }

    /// Solves for `vector`, whose blocks must sum to 0. The solution's blocks may have any mean.
    pub fn solve(&mut self, model: &RatingModel, vector: &DVector<f64>) -> DVector<f64> {
        match self {
            Self::Factored(information) => information.solve(vector),
            Self::Iterative { matrix, at } => match conjugate_gradients(matrix, vector) {
                Some(solution) => solution,
                None => {
                    *self = Self::Factored(Information::new(model, at));
                    self.solve(model, vector)
                }
            },
        }
    }
}

/// Solves with a matrix's lower triangle, preconditioned with its diagonal. Returns `None` if that is slow.
fn conjugate_gradients(matrix: &DMatrix<f64>, vector: &DVector<f64>) -> Option<DVector<f64>> {
    let (diagonal, mut residual) = (matrix.diagonal(), vector.clone());
    let (mut solution, mut image) = (DVector::zeros(vector.len()), DVector::zeros(vector.len()));
    let mut direction = residual.component_div(&diagonal);
    let mut norm = residual.dot(&direction);
    let goal = norm * RESIDUAL_REDUCTION.powi(2);
    for _ in 0..MAX_ITERATIONS {
        if norm <= goal {
            return Some(solution);
        }
        image.sygemv(1.0, matrix, &direction, 0.0);
        let length = norm / direction.dot(&image);
        solution.axpy(length, &direction, 1.0);
        residual.axpy(-length, &image, 1.0);
        let scaled = residual.component_div(&diagonal);
        let last_norm = std::mem::replace(&mut norm, residual.dot(&scaled));
        direction.axpy(1.0, &scaled, norm / last_norm);
    }
    None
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

fn dense(model: &RatingModel, at: &DVector<f64>) -> Option<DMatrix<f64>> {
    let size = model.parameters;
    if size > MAX_DENSE_PARAMETERS {
        return None;
    }
    let mut matrix = model.sum(
        || DMatrix::zeros(size, size),
        |matrix, comparison, count| {
            add_outer_product(matrix, comparison, count * comparison.derivatives(at).1);
        },
    );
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
    Some(matrix)
}

/// Adds `scale · x xᵀ` to the lower triangle, where `x` holds the signs of the comparison's terms.
#[inline]
pub(super) fn add_outer_product(matrix: &mut DMatrix<f64>, comparison: &Comparison, scale: f64) {
    each_entry(comparison, scale, |row, column, value| matrix[(row, column)] += value);
}

/// Visits the entries that [`add_outer_product`] adds.
#[inline]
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
