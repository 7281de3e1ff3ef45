"""Where crossed groups would fill the factor in, choose the links to leave out of it."""

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints


def sides_of(
    structure: sparse.csr_array, design: sparse.csr_array, source: Ints, most_dense: int
) -> Ints:
    """Number each effect's side from 0, so that no side leaves over `most_dense` effects dense.

    A source stays whole. Those that the data confound most share a side, if they can.
    """
    side = np.zeros(source.max() + 1, int)
    if is_crowded(structure, most_dense):
        confounding, side = _confounding(design, source), np.arange(len(side))
        apart = np.zeros(confounding.shape, bool)
        for pair in np.argsort(-confounding, axis=None, kind="stable"):
            one, other = (side == side[each] for each in divmod(pair, len(side)))
            if (one & other).any() or apart[np.ix_(one, other)].any():
                continue
            joined = (one | other)[source]
            if is_crowded(structure[joined][:, joined], most_dense):
                apart[np.ix_(one, other)] = apart[np.ix_(other, one)] = True
            else:
                side[other] = side[one][0]
    return np.unique(side[source], return_inverse=True)[1]


def _confounding(design: sparse.csr_array, source: Ints) -> Floats:
    """For each pair of sources, the sum of the squared correlations between their columns."""
    products = design.T @ design
    shares = 1 / np.maximum(products.diagonal(), 1e-300)
    members = sparse.csr_array((shares, (source, np.arange(len(source)))))
    return (members @ products.power(2) @ members.T).toarray()


def is_crowded(structure: sparse.sparray, most_dense: int) -> bool:
    """Eliminate the least linked effects in rounds, until few are left or the links explode.

    The ordering library cannot tell us: it factorises as it goes, which could take hours.
    """
    graph = sparse.csr_array(structure != 0) + sparse.eye_array(structure.shape[0], dtype=bool)
    most_links = 2 * most_dense**2 + graph.nnz
    while (size := graph.shape[0]) > most_dense:
        degree = np.diff(graph.indptr)
        key = degree + np.random.default_rng(0).random(size)
        chosen = key == np.minimum.reduceat(key[graph.indices], graph.indptr[:-1])
        if size - chosen.sum() <= most_dense:
            break
        if degree.min() > max(most_dense, size) / 8 and chosen.sum() < size / 50:
            return True
        rest = graph[~chosen]
        through = rest[:, chosen]
        graph = rest[:, ~chosen] + through @ through.T
        if graph.nnz > most_links:
            return True
    return False
