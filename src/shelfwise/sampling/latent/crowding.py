"""Notice quickly when crossed groups would fill the factor in beyond use.

The ordering library factorises as it goes, which for such a matrix would take hours.
"""

import numpy as np
from scipy import sparse

MOST_DENSE = 4_000  # effects that all end up linked to one another
_MOST_LINKS = 2 * MOST_DENSE**2


class TooDenseError(MemoryError):
    """More than `MOST_DENSE` effects would be left in a dense block."""


def check_density(structure: sparse.sparray) -> None:
    """Eliminate the least linked effects in rounds, until few are left or the links explode."""
    graph = sparse.csr_array(structure != 0)
    most = _MOST_LINKS + graph.nnz
    while (size := graph.shape[0]) > MOST_DENSE:
        degree = np.diff(graph.indptr)
        key = degree + np.random.default_rng(0).random(size)
        chosen = key == np.minimum.reduceat(key[graph.indices], graph.indptr[:-1])
        if size - chosen.sum() <= MOST_DENSE:
            return
        if degree.min() > MOST_DENSE / 40 and chosen.sum() < size / 200:
            raise TooDenseError
        rest = graph[~chosen]
        through = rest[:, chosen]
        graph = rest[:, ~chosen] + through @ through.T
        if graph.nnz > most:
            raise TooDenseError
