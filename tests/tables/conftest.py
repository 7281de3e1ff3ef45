import pytest

from shelfwise.tables.options import TableOptions
from shelfwise.tables.table import read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as the file sales.csv."""

    def read(content, wanted=(), **options):
        path = tmp_path / "sales.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, TableOptions(**options), wanted)

    return read


@pytest.fixture
def column(read):
    """Read cells as the column x, beside a column of ids."""

    def column(cells, separator=",", **options):
        rows = [f'r{at}{separator}"{cell}"' for at, cell in enumerate(cells)]
        return read("\n".join([f"id{separator}x", *rows]), **options)

    return column
