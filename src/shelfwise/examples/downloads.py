"""The examples' public files, from `SHELFWISE_DATA` or downloaded once."""

# ruff: noqa: E501

import os
from pathlib import Path

import shelfwise as sw

_GITHUB = "https://raw.githubusercontent.com"
_ORIGINS = {
    "lego": f"{_GITHUB}/AustinRochford/blog-nikola/dfada5389c8fa86e44e3ae506f7d5883176eeef1/resources/lego",
    "margarine": f"{_GITHUB}/cran/bayesm/aa87c96e5c4c1ad25e4a14deb7a0c8ebed97eb0e/data",
}
_SHA256 = {
    "Brickset-MySets-owned-20210602.csv": "1e48e3631aa19c5edbaa864995e387c74d9ff5a6ebbf1668797325e613608e16",
    "Brickset-MySets-owned-20211002.csv": "1082c0a5ccd3a2656d0e281607e7891a65ded4298d057000494dbcafd828791f",
    "CPIAUCNS202100401.csv": "3a919b2d0a346ec7dfc54705f1bf4db7d05b0f90cb7c2e95687acc1070821f57",
    "brickset_01011980_06012021.csv.gz": "ea97a2ea49dd83ca379531cd2f382848c250e255164d736fa31f2b705f52eb3e",
    "brickset_19800101_20210922.csv.gz": "5eb21dbd9944cc48ea0568b552e55e91d2fc156ae3c3660afc1c1f3a76ed4c57",
    "margarine.rda": "2df9b70bff9800e90d061d7089444d7a30218a69910f0615cda1db27a72f69b6",
}


def fetch(folder: str, name: str) -> Path:
    if local := os.environ.get("SHELFWISE_DATA"):
        path = Path(local, folder, name)
        if not path.is_file():
            raise sw.InputError(f"SHELFWISE_DATA is set, but there is no file {path}.")
        return path

    import pooch  # slow to import

    url, cache = f"{_ORIGINS[folder]}/{name}", pooch.os_cache("shelfwise") / "data" / folder
    try:
        return Path(pooch.retrieve(url, f"sha256:{_SHA256[name]}", fname=name, path=cache))
    except ValueError as error:
        raise sw.InputError(f"{url} is not the file that this example was written for.") from error
    except OSError as error:
        raise sw.InputError(
            f"Could not download {url}. Save it as {folder}/{name} in a folder of your own, and "
            "set SHELFWISE_DATA to that folder."
        ) from error
