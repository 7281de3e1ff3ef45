import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from shelfwise.sampling.latent.conditional import precisions_of
print(precisions_of(np.zeros(1)))
"""


def test_kernels_run_where_nothing_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    command = [sys.executable, "-c", SCRIPT]
    run = subprocess.run(command, env=os.environ | nowhere, capture_output=True, text=True)
    assert run.stdout == "[1. 1.]\n", run.stderr
