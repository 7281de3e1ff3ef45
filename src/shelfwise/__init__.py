"""Fair prices, true ratings and promotion odds from your own spreadsheet.

The public names load on first use, so that importing the package, and `--help`, need no numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shelfwise.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name == "__all__" or not name.startswith("_"):
            api = importlib.import_module("shelfwise.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module 'shelfwise' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
