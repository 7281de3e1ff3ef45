"""What a command prints, and its exit status."""

import sys
from typing import TYPE_CHECKING

from shelfwise.errors import InputError, printable

if TYPE_CHECKING:
    from shelfwise.posterior.answer import Answer
    from shelfwise.study.categories import Categories

FAILED, BAD_INPUT, NOT_CONVERGED, INTERRUPTED = 1, 2, 3, 130


def print_json(text: str) -> None:
    sys.stdout.buffer.write(text.encode() + b"\n")
    sys.stdout.flush()


def print_error(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)


def show_answer(answer: "Answer", json: bool) -> int:
    from shelfwise.report.terminal import show

    if json:
        print_json(answer.to_json())
    else:
        show(answer)
    return 0 if answer.converged else NOT_CONVERGED


def show_categories(categories: "Categories", json: bool) -> int:
    from shelfwise.report.index import show_index

    if json:
        print_json(categories.to_json())
    else:
        show_index(categories.index)
    for name in categories.errors:
        print_error(f"{categories.index.column} {name!r}: {categories.index.entries[name].answer}")
    if not all(isinstance(error, InputError) for error in categories.errors.values()):
        return FAILED
    return BAD_INPUT if categories.errors else 0 if categories.converged else NOT_CONVERGED
