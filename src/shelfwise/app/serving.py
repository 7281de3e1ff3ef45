"""Open saved fits, and serve their pages on this machine alone."""

import os
import socket
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import uvicorn

from shelfwise.app import rendering
from shelfwise.app.form import Scenario
from shelfwise.app.page import Page
from shelfwise.app.price import PricePage
from shelfwise.app.promotion import PromotionPage
from shelfwise.app.ratings import RatingsPage
from shelfwise.app.routes import make_app
from shelfwise.errors import InputError, printable
from shelfwise.study.saved import load

_PAGES: dict[str, Callable[[Any], Page]] = {
    "price": PricePage,
    "ratings": RatingsPage,
    "choice": PromotionPage,
}


def open_pages(paths: Sequence[Path], currency: str | None = None) -> dict[str, Page]:
    """By name: the file's, or its folder's if it is a `fit.nc`."""
    if not paths:
        raise InputError("Name at least one saved fit, such as results/fit.nc.")
    pages: dict[str, Page] = {}
    for given in paths:
        path = (given / "fit.nc" if given.is_dir() else given).absolute()
        fit = load(path)
        if currency is not None:
            fit = fit.model_copy(update={"options": fit.options.replace(currency=currency)})
        stem = printable(path.parent.resolve().name if path.name == "fit.nc" else path.stem)
        stem = stem.strip(".") or "fit"
        names = (f"{stem}-{place}" if place > 1 else stem for place in count(1))
        pages[next(name for name in names if name not in pages)] = _PAGES[fit.analysis](fit)
    return pages


def serve(paths: Sequence[Path], port: int, currency: str | None, browser: bool) -> None:
    """Until Ctrl-C."""
    with _listening(port) as listener:
        pages = open_pages(paths, currency)
        rendering.script()
        for page in pages.values():  # so that the first visitor does not wait for the compiler
            with suppress(InputError):
                page.view(Scenario(page.fields, []).with_defaults())
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        print(f"Open {address} in your browser. Ctrl-C stops it.", flush=True)
        if browser:
            webbrowser.open(address)
        settings = uvicorn.Config(make_app(pages), log_level="warning", timeout_graceful_shutdown=2)
        uvicorn.Server(settings).run([listener])


def _listening(port: int) -> socket.socket:
    if not 0 <= port <= 65_535:
        raise InputError(f"--port must be from 0 to 65535, not {port}.")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Cannot use port {port}: {reason}. Give another --port.") from None
    # Or each small reply waits 40 ms for an acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
