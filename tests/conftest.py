import json
import os
from pathlib import Path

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


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report
