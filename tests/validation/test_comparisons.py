import numpy as np
import pytest

from validation.__main__ import main
from validation.agreement import compare, summarise


@pytest.mark.parametrize(
    ("mean", "sd", "passes"), [(0, 1, True), (0.15, 1, False), (0, 1.15, False)]
)
def test_agreement_notices_a_shifted_or_wider_posterior(mean, sd, passes):
    ours, peer = np.random.default_rng(1).standard_normal((2, 4, 2000))
    assert compare({"x": mean + sd * ours}, summarise({"x": peer})).passed == passes


def test_leaving_out_matches_refits_and_arviz(capsys):
    assert main(["loo-normal"]) == 0
    assert "| `loo-normal` |" in capsys.readouterr().out
