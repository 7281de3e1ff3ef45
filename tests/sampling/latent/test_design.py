import numpy as np
import pytest
from scipy import sparse

from shelfwise.sampling.latent.design import (
    RowStrips,
    add_transposed,
    like_rows_together,
    multiply,
)


@pytest.mark.parametrize("rows", [1, 7, 8, 9, 203])
def test_products_match_scipy(rows):
    rng = np.random.default_rng(rows)
    matrix = sparse.random_array((rows, 30), density=0.1, format="csr", rng=rng)
    strips, effects, by_row = RowStrips.of(matrix), rng.normal(size=30), rng.normal(size=rows + 8)
    np.testing.assert_allclose(multiply(strips, effects), matrix @ effects, atol=1e-6)
    total = effects.copy()
    add_transposed(strips, by_row, total)
    np.testing.assert_allclose(total, effects + by_row[:rows] @ matrix, atol=1e-6)


def test_shuffled_groups_come_together_whatever_the_lone_columns():
    group = np.random.default_rng(0).permutation(np.arange(160) // 16)
    matrix = sparse.csr_array(np.hstack([np.eye(160), np.ones((160, 1)), np.eye(10)[group]]))
    order = like_rows_together(matrix)
    assert sorted(order) == list(range(160))
    assert set(np.diff(RowStrips.of(matrix[order]).start)) == {8 + 1 + 1}
