//! A blocked Cholesky factorisation, for solving with a positive definite matrix.
//!
//! Splitting the matrix in halves turns nearly all the work into matrix products, which run many
//! times faster than elimination column by column.

use nalgebra::{DMatrix, DVector};

/// A matrix this small is factored directly.
const MAX_UNSPLIT: usize = 48;
/// A product of fewer rows than this is slower for each row.
const BLOCK: usize = 128;

/// `L⁻¹`, where the matrix is `L Lᵀ` and `L` is lower triangular.
pub(super) struct InverseCholesky(DMatrix<f64>);

impl InverseCholesky {
    /// Factors a matrix from its lower triangle. Returns `None` if it is nearly singular.
    pub fn new(mut matrix: DMatrix<f64>) -> Option<Self> {
        let size = matrix.nrows();
        if size <= MAX_UNSPLIT {
            let mut inverse = DMatrix::identity(size, size);
            let solved = matrix.cholesky()?.l_dirty().solve_lower_triangular_mut(&mut inverse);
            return solved.then_some(Self(inverse));
        }
        let half = size / 2;
        let Self(first) = Self::new(matrix.view_range(..half, ..half).into_owned())?;
        let link = matrix.view_range(half.., ..half) * first.transpose();
        let mut rest = matrix.view_range(half.., half..).into_owned();
        rest.gemm(-1.0, &link, &link.transpose(), 1.0);
        let Self(second) = Self::new(rest)?;

        matrix.view_range_mut(half.., ..half).gemm(-1.0, &second, &(link * &first), 0.0);
        matrix.view_range_mut(..half, ..half).copy_from(&first);
        matrix.view_range_mut(half.., half..).copy_from(&second);
        matrix.view_range_mut(..half, half..).fill(0.0);
        Some(Self(matrix))
    }

    pub fn solve(&self, vector: &DVector<f64>) -> DVector<f64> {
        self.0.tr_mul(&(&self.0 * vector))
    }

    pub fn inverse(&self) -> DMatrix<f64> {
        // Of `(L⁻¹)ᵀ L⁻¹`, only the lower triangle is computed, and from only the rows that are not 0.
        let (size, upper) = (self.0.nrows(), self.0.transpose());
        let mut inverse = DMatrix::zeros(size, size);
        for first in (0..size).step_by(BLOCK) {
            let end = size.min(first + BLOCK);
            let (left, right) =
                (upper.view_range(first..end, first..), self.0.view_range(first.., ..end));
            inverse.view_range_mut(first..end, ..end).gemm(1.0, &left, &right, 0.0);
        }
        inverse.fill_upper_triangle_with_lower_triangle();
        inverse
    }
}

/// Multiplies two square matrices. Large ones are shared between two threads.
pub(super) fn product(left: &DMatrix<f64>, right: &DMatrix<f64>) -> DMatrix<f64> {
    let (size, half) = (right.ncols(), right.ncols() / 2);
    if size <= BLOCK {
        return left * right;
    }
    let mut result = DMatrix::zeros(size, size);
    let (mut early, mut late) = result.columns_range_pair_mut(..half, half..);
    std::thread::scope(|scope| {
        scope.spawn(move || late.gemm(1.0, left, &right.columns_range(half..), 0.0));
        early.gemm(1.0, left, &right.columns_range(..half), 0.0);
    });
    result
}
