"""The scripts that draw charts in a browser with no network."""

import contextlib
from functools import cache
from importlib.metadata import version
from importlib.resources import files

import platformdirs

from shelfwise.errors import InputError
from shelfwise.files import write_atomically


def asset(name: str) -> str:
    """A file of the package's `templates` folder, such as charts.js or report.css."""
    return files("shelfwise.report").joinpath("templates", name).read_text("utf-8")


@cache
def vega_bundle() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script. It takes seconds to build, so it is kept."""
    path = platformdirs.user_cache_path("shelfwise") / f"vega-{version('vl-convert-python')}.js"
    with contextlib.suppress(OSError):
        return path.read_text("utf-8")
    import vl_convert

    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with contextlib.suppress(InputError):  # with a read-only home, each run builds its own
        write_atomically(path, script.encode())
    return script
