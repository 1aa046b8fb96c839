"""Many symmetric matrices that have their entries in the same places."""

import numpy as np
from scipy import sparse

from varprior.linalg.matrices import Matrix
from varprior.numeric import Array, Indices


def row_pairs(rows: Matrix) -> tuple[Indices, Indices, Indices]:
    """Each pair of stored entries within a row of a sorted CSR matrix, the first not after the second, and its row."""
    lengths = np.diff(rows.indptr)
    row = np.repeat(np.arange(len(lengths)), lengths)
    partners = rows.indptr[1:][row] - np.arange(rows.nnz)
    first = np.repeat(np.arange(rows.nnz), partners)
    second = first + np.arange(len(first)) - np.repeat(np.cumsum(partners) - partners, partners)
    return first, second, row[first]


def count_pairs(rows: Matrix) -> int:
    lengths = np.diff(rows.indptr).astype(np.int64)
    return int(lengths @ (lengths + 1)) // 2


def marks(matrix: Matrix) -> Matrix:
    """Ones at the stored entries, so that products of them cannot cancel."""
    marked = sparse.csr_array(matrix, copy=True)
    marked.sum_duplicates()
    marked.data = np.ones(marked.nnz)
    return marked


class Pattern:
    """The places of the upper triangle, by column. A matrix is then a vector of values."""

    def __init__(self, marked: Matrix) -> None:
        self.size: int = marked.shape[0]
        self.upper = sparse.triu(sparse.coo_array(marked + sparse.eye_array(self.size)), format="csc")
        self.upper.sort_indices()
        self.rows = self.upper.indices.astype(np.intp)
        self.columns = np.repeat(np.arange(self.size), np.diff(self.upper.indptr))
        self.keys = self.columns * self.size + self.rows
        self.diagonal = self.upper.indptr[1:] - 1

    def __len__(self) -> int:
        return len(self.keys)

    def places(self, rows: Indices, columns: Indices) -> Indices:
        return self.keys.searchsorted(columns.astype(np.intp) * self.size + rows)

    def values(self, matrix: Matrix) -> Array:
        upper = sparse.triu(sparse.coo_array(matrix), format="coo")
        return np.bincount(self.places(upper.row, upper.col), upper.data, len(self)).astype(float)

    def outer_products(self, rows: Matrix) -> Matrix:
        """A row of values for each row's outer product with itself."""
        rows.sort_indices()
        first, second, row = row_pairs(rows)
        places = self.places(rows.indices[first], rows.indices[second])
        return sparse.csr_array((rows.data[first] * rows.data[second], (row, places)), (rows.shape[0], len(self)))
