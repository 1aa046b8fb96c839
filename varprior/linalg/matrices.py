"""Matrices that are dense when small, since SciPy's sparse operations have a fixed cost that then dominates."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from varprior.numeric import Array, Indices

Matrix = Any  # an ndarray or a SciPy sparse array
_SMALL = 40_000


def assemble(values: Array, rows: Indices, columns: Indices, shape: tuple[int, int]) -> Matrix:
    """Entries at the same place are summed."""
    if shape[0] * shape[1] <= _SMALL:
        return np.bincount(rows * shape[1] + columns, values, shape[0] * shape[1]).astype(float).reshape(shape)
    return sparse.csr_array((values, (rows, columns)), shape=shape)


def dense(matrix: Matrix) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def entries(matrix: Matrix) -> tuple[Array, Indices, Indices]:
    if isinstance(matrix, np.ndarray):
        rows, columns = np.nonzero(matrix)
        return matrix[rows, columns], rows, columns
    listed = matrix.tocoo()
    return listed.data, listed.row.astype(np.intp), listed.col.astype(np.intp)


def is_crowded(matrix: Matrix) -> bool:
    """Whether BLAS would multiply it more quickly, zeros and all."""
    return isinstance(matrix, np.ndarray) or (
        matrix.shape[1] > 8 and matrix.nnz > 0.04 * math.prod(matrix.shape) + 4 * matrix.shape[0]
    )


def gram(matrix: Matrix) -> Matrix:
    """M′M."""
    matrix = dense(matrix) if is_crowded(matrix) else matrix
    return matrix.T @ matrix
