import json
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urljoin

import pytest

from shelfwise.cli.main import run_command


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets."""
    folder = os.environ.get("SHELFWISE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SHELFWISE_DATA does not name a folder of the public data sets")
    return Path(folder).resolve()


@pytest.fixture
def shelfwise(capsys):
    """Run a command, check its exit status, and return its JSON, its output or its error."""

    def run(*arguments, status=0):
        capsys.readouterr()
        found = run_command([str(argument) for argument in arguments])
        output = capsys.readouterr()
        assert found == status, output.err
        if status == 2:
            assert not output.out
            return output.err
        return json.loads(output.out) if "--json" in arguments else output.out

    return run


@pytest.fixture(scope="module")  # Playwright holds the thread's event loop while it is open
def browser():
    """Chromium, found on PATH."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if path is None:
        pytest.skip("there is no chromium on PATH")
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@dataclass
class Tab:
    """A Playwright `page`, with what went wrong in it."""

    page: object
    home: str = ""  # requests to addresses that start with this are not outside ones
    errors: list = field(default_factory=list)  # console errors, exceptions and dialogs
    outside_requests: list = field(default_factory=list)  # each is blocked

    def open(self, address):
        """A file, which may request nothing else, or a URL, which may request its own server's."""
        if isinstance(address, Path):
            address = self.home = address.as_uri()
        else:
            self.home = urljoin(address, "/")
        self.page.goto(address)
        return self.page

    def route(self, route):
        if self.home and route.request.url.startswith(self.home):
            route.continue_()
        else:
            self.outside_requests.append(route.request.url)
            route.abort()

    def log(self, message):
        if message.type == "error":
            self.errors.append(message.text)

    def dismiss(self, dialog):
        self.errors.append(f"a dialog opened: {dialog.message}")
        dialog.dismiss()


@pytest.fixture
def tab(browser):
    """`tab.open(path or URL)` gives the page. An error or an outside request fails the test."""
    context = browser.new_context(viewport={"width": 1100, "height": 900})
    tab = Tab(context.new_page())
    context.route("**/*", lambda route: tab.route(route))
    tab.page.on("console", lambda message: tab.log(message))
    tab.page.on("dialog", lambda dialog: tab.dismiss(dialog))
    tab.page.on("pageerror", lambda error: tab.errors.append(str(error)))
    yield tab
    context.close()
    assert tab.errors == []
    assert tab.outside_requests == []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report
