"""Options that every fit takes."""

from pydantic import Field

from shelfwise.tables.options import TableOptions


class FitOptions(TableOptions):
    seed: int = Field(default=1, ge=0)
    """Seed of the random numbers. The same seed gives the same result."""
    draws: int | None = Field(default=None, ge=100, le=100_000)
    """The least number of draws a chain. More are taken if convergence needs them."""
    currency: str = Field(default="", max_length=8)
    """The symbol to show with sums of money, such as $ or EUR. None is assumed."""
