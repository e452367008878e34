"""Matrix products on SciPy's BLAS.

NumPy and SciPy each bring a thread pool. Alternating between the two is several
times slower than keeping to one, and only SciPy's has the triangular routines.
BLAS is slow with two to four rows, so two loops take those: without them, the
published stack on several classes takes about half as long again.
"""

import numpy as np
from scipy.linalg import blas

from .._utils import Array, jit

_MANY_VALUES, _FEW_ROWS = 2**20, 64


def matmul(a: Array, b: Array) -> Array:
    """Return ``a @ b`` in C order, without copying a contiguous operand."""
    flip_b = not b.flags.c_contiguous
    b = b if flip_b else b.T
    # GEMM first repacks b. For a large one that takes longer than a few passes over it.
    if len(a) == 1 or (len(a) <= 4 and b.size > _MANY_VALUES):
        return np.array([blas.dgemv(1.0, b, row, trans=flip_b) for row in a])
    flip_a = not a.flags.c_contiguous
    few_rows, a = len(a) <= _FEW_ROWS, a if flip_a else a.T
    if few_rows:
        # OpenBLAS is nearly twice as fast with the short side first.
        product = blas.dgemm(1.0, a, b, trans_a=not flip_a, trans_b=not flip_b)
        return np.ascontiguousarray(product)
    return blas.dgemm(1.0, b, a, trans_a=flip_b, trans_b=flip_a).T


def row_products(vectors: Array, rows: Array) -> Array:
    """Return ``vectors @ rows.T``, in one pass over C-ordered ``rows`` if it can."""
    if not 1 < len(vectors) <= 4:
        return matmul(vectors, rows.T)
    return _four_products(_as_four(vectors), rows)[: len(vectors)]


def mix_rows(amounts: Array, rows: Array) -> Array:
    """Return ``amounts @ rows``, in one pass over C-ordered ``rows`` if it can."""
    if not 1 < len(amounts) <= 4:
        return matmul(amounts, rows)
    return _four_mixtures(_as_four(amounts), rows)[: len(amounts)]


def _as_four(vectors: Array) -> Array:
    four = np.zeros((4, vectors.shape[1]))
    four[: len(vectors)] = vectors
    return four


@jit
def _four_products(vectors: Array, rows: Array) -> Array:
    products = np.empty((4, len(rows)))
    a, b, c, d = vectors[0], vectors[1], vectors[2], vectors[3]
    # Two rows at a time share each load of the vectors.
    for i in range(0, len(rows), 2):
        j = min(i + 1, len(rows) - 1)
        x, y = rows[i], rows[j]
        ax = bx = cx = dx = ay = by = cy = dy = 0.0
        for k in range(len(x)):
            ax, ay = ax + a[k] * x[k], ay + a[k] * y[k]
            bx, by = bx + b[k] * x[k], by + b[k] * y[k]
            cx, cy = cx + c[k] * x[k], cy + c[k] * y[k]
            dx, dy = dx + d[k] * x[k], dy + d[k] * y[k]
        products[0, i], products[1, i], products[2, i], products[3, i] = ax, bx, cx, dx
        products[0, j], products[1, j], products[2, j], products[3, j] = ay, by, cy, dy
    return products


@jit
def _four_mixtures(amounts: Array, rows: Array) -> Array:
    sums = np.zeros((4, rows.shape[1]))
    n_fours = len(rows) // 4 * 4
    # Four rows at a time share each update of a sum, and stay in cache for the next.
    for i in range(0, n_fours, 4):
        w, x, y, z = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        for pair in range(0, 4, 2):
            first, second = sums[pair], sums[pair + 1]
            a, b = amounts[pair, i : i + 4], amounts[pair + 1, i : i + 4]
            aw, ax, ay, az = a[0], a[1], a[2], a[3]
            bw, bx, by, bz = b[0], b[1], b[2], b[3]
            for k in range(len(w)):
                wk, xk, yk, zk = w[k], x[k], y[k], z[k]
                first[k] += aw * wk + ax * xk + ay * yk + az * zk
                second[k] += bw * wk + bx * xk + by * yk + bz * zk
    for i in range(n_fours, len(rows)):
        for target in range(4):
            for k in range(rows.shape[1]):
                sums[target, k] += amounts[target, i] * rows[i, k]
    return sums
