//! Solving with a large, sparse, positive definite matrix.
//!
//! Elimination is quick where engines meet only a few others, and conjugate gradients are quick
//! where they meet many. So short rows are eliminated, and conjugate gradients solve the rest.

use std::{cmp::Reverse, collections::BinaryHeap};

use foldhash::HashMap;
use nalgebra::SVector;

/// Eliminating a row takes time quadratic in its length.
const MAX_ELIMINATED_LENGTH: usize = 64;
const RESIDUAL_REDUCTION: f64 = 1e-5;
/// In exact arithmetic, one iteration for each row would be enough.
const MAX_ITERATIONS_PER_ROW: usize = 4;

/// One entry of each of `N` vectors. Solving for several at once reads the matrix only once.
pub(super) type Entries<const N: usize> = SVector<f64, N>;

/// A symmetric matrix that is being accumulated.
pub(super) struct SparseMatrix {
    diagonal: Vec<f64>,
    /// By row and column, the entries off the diagonal.
    rows: Vec<HashMap<u32, f64>>,
}

pub(super) struct SparseSolver {
    /// The diagonal of the original matrix, before any elimination.
    pub diagonal: Vec<f64>,
    /// The eliminated rows, in order. Each refers only to rows that were still left at the time.
    eliminated: Vec<Row>,
    remaining: Vec<Row>,
}

struct Row {
    index: usize,
    diagonal: f64,
    /// The off-diagonal entries, sorted by column so that rounding is the same in every run.
    others: Vec<(u32, f64)>,
}

impl Row {
    fn others_times<const N: usize>(&self, vector: &[Entries<N>]) -> Entries<N> {
        self.others.iter().map(|&(column, value)| vector[column as usize] * value).sum()
    }
}

impl SparseMatrix {
    pub fn zeros(size: usize) -> Self {
        Self { diagonal: vec![0.0; size], rows: vec![HashMap::default(); size] }
    }

    /// Adds to an entry and to its mirror image.
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        if row == column {
            self.diagonal[row] += value;
        } else {
            *self.rows[row].entry(column as u32).or_default() += value;
            *self.rows[column].entry(row as u32).or_default() += value;
        }
    }

    /// Factors the matrix. The entries at the indexes in `held` are 0 in every solution.
    pub fn into_solver(mut self, held: impl Iterator<Item = usize>) -> SparseSolver {
        let diagonal = self.diagonal.clone();
        let mut is_left = vec![true; diagonal.len()];
        for index in held {
            self.remove(index);
            is_left[index] = false;
        }

        let length_and_index = |matrix: &Self, index: usize| (matrix.rows[index].len(), index);
        let mut shortest: BinaryHeap<_> =
            (0..diagonal.len()).map(|index| Reverse(length_and_index(&self, index))).collect();
        let mut eliminated = Vec::new();
        while let Some(Reverse((length @ ..=MAX_ELIMINATED_LENGTH, index))) = shortest.pop() {
            // A row whose length has changed is in the heap again, under its new length.
            if is_left[index] && length == self.rows[index].len() {
                let row = self.eliminate(index);
                is_left[index] = false;
                let changed = row.others.iter().map(|&(column, _)| column as usize);
                shortest.extend(changed.map(|index| Reverse(length_and_index(&self, index))));
                eliminated.push(row);
            }
        }
        let left = (0..diagonal.len()).filter(|&index| is_left[index]);
        let remaining = left.map(|index| self.take(index)).collect();
        SparseSolver { diagonal, eliminated, remaining }
    }

    fn eliminate(&mut self, index: usize) -> Row {
        let row = self.remove(index);
        for (position, &(a, x)) in row.others.iter().enumerate() {
            for &(b, y) in &row.others[position..] {
                self.add(a as usize, b as usize, -x * y / row.diagonal);
            }
        }
        row
    }

    /// Removes a row and its column, and returns the row.
    fn remove(&mut self, index: usize) -> Row {
        let row = self.take(index);
        for &(column, _) in &row.others {
            self.rows[column as usize].remove(&(index as u32));
        }
        row
    }

    fn take(&mut self, index: usize) -> Row {
        let mut others = Vec::from_iter(std::mem::take(&mut self.rows[index]));
        others.sort_unstable_by_key(|&(column, _)| column);
        Row { index, diagonal: self.diagonal[index].max(f64::EPSILON), others }
    }
}

impl SparseSolver {
    pub fn solve<const N: usize>(&self, mut vector: Vec<Entries<N>>) -> Vec<Entries<N>> {
        for row in &self.eliminated {
            let share = vector[row.index] / row.diagonal;
            row.others.iter().for_each(|&(column, value)| vector[column as usize] -= share * value);
        }
        let mut solution = self.solve_remaining(vector.clone());
        for row in self.eliminated.iter().rev() {
            solution[row.index] = (vector[row.index] - row.others_times(&solution)) / row.diagonal;
        }
        solution
    }

    /// Solves the remaining rows by conjugate gradients, preconditioned with the diagonal.
    fn solve_remaining<const N: usize>(&self, mut residual: Vec<Entries<N>>) -> Vec<Entries<N>> {
        let rows = &self.remaining;
        let zeros = vec![Entries::<N>::zeros(); residual.len()];
        let (mut solution, mut direction, mut image) = (zeros.clone(), zeros.clone(), zeros);
        let norm_of = |residual: &[Entries<N>]| -> Entries<N> {
            rows.iter().map(|row| residual[row.index].map(|x| x * x / row.diagonal)).sum()
        };
        let mut norm = norm_of(&residual);
        let goal = norm * RESIDUAL_REDUCTION.powi(2);
        let mut momentum = Entries::<N>::zeros();
        for _ in 0..MAX_ITERATIONS_PER_ROW * rows.len() {
            if !norm.iter().zip(&goal).any(|(norm, goal)| norm > goal) {
                break;
            }
            for &Row { index, diagonal, .. } in rows {
                direction[index] =
                    residual[index] / diagonal + direction[index].component_mul(&momentum);
            }
            let mut curvature = Entries::<N>::zeros();
            for row in rows {
                image[row.index] =
                    direction[row.index] * row.diagonal + row.others_times(&direction);
                curvature += direction[row.index].component_mul(&image[row.index]);
            }
            let length = norm.zip_map(&curvature, ratio);
            for &Row { index, .. } in rows {
                solution[index] += direction[index].component_mul(&length);
                residual[index] -= image[index].component_mul(&length);
            }
            let next_norm = norm_of(&residual);
            (momentum, norm) = (next_norm.zip_map(&norm, ratio), next_norm);
        }
        solution
    }
}

/// Divides, but returns 0 where the denominator is 0 because a vector is already solved.
fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator > 0.0 { numerator / denominator } else { 0.0 }
}
