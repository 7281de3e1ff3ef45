"""What the two Lego examples share. The data are Brickset's, collected by Austin Rochford."""

from typing import Any

from shelfwise.examples.downloads import fetch

PIECES = "log(Pieces)"
YEAR = "Year released"


def set_options(price: str) -> dict[str, Any]:
    """Ordinary sets with a price, in dollars of January 2021."""
    return {
        "price": price,
        "currency": "$",
        "id": "Set number",
        "name": "Name",
        "size": "Pieces",
        "time": YEAR,
        "deflator": fetch("lego", "CPIAUCNS202100401.csv"),
        "where": f"""
            "Set type" = 'Normal' AND Pieces > 10 AND "{price}" > 0
            AND Theme NOT IN ('Duplo', 'Service Packs', 'Bulk Bricks')
            AND "{YEAR}" IS NOT NULL AND "Set number" IS NOT NULL AND Name IS NOT NULL
        """,
    }
