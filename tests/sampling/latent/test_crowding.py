import numpy as np
from scipy import sparse

from shelfwise.sampling.latent.crowding import sides_of


def sides(*groups):
    """The side of each group, after an intercept."""
    columns = [np.zeros(len(groups[0]), int), *groups]
    blocks = [sparse.eye_array(codes.max() + 1, format="csr")[codes] for codes in columns]
    design, widths = sparse.hstack(blocks, "csr"), [block.shape[1] for block in blocks]
    found = sides_of(design.T @ design, design, np.repeat(np.arange(len(widths)), widths), 500)
    return found[np.cumsum(widths)[:-1]].tolist()


def test_nested_groups_are_never_cut():
    items = np.random.default_rng(0).integers(20_000, size=60_000)
    assert sides(items, items // 10, items // 1000) == [0, 0, 0]


def test_a_large_group_may_cross_a_small_one():
    raters, items = np.random.default_rng(0).integers([[20_000], [300]], size=(2, 60_000))
    assert sides(raters, items) == [0, 0]


def test_crossed_groups_part_and_each_keeps_the_groups_that_it_nests_in():
    raters, items = np.random.default_rng(0).integers(3_000, size=(2, 60_000))
    of_raters, of_towns, of_items, of_brands = sides(raters, raters // 4, items, items // 30)
    assert of_raters == of_towns != of_items == of_brands
