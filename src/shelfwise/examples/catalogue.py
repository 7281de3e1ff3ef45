"""The examples by name."""

from shelfwise.examples import lego_price, lego_ratings, margarine

EXAMPLES = {
    "lego-price": lego_price.run,
    "lego-ratings": lego_ratings.run,
    "margarine": margarine.run,
}
