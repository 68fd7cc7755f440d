//! A blocked Cholesky factorisation, for solving with a positive definite matrix.
//!
//! Splitting the matrix in halves turns nearly all the work into matrix products, which run many
//! times faster than elimination column by column.

use nalgebra::{DMatrix, DVector};

/// A matrix this small is factored directly.
const MAX_UNSPLIT: usize = 48;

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
        self.0.transpose() * &self.0
    }
}
