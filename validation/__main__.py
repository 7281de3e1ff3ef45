"""Print the tables of docs/validation.md. The exit status is 1 if anything fails."""

import argparse
import sys

from validation import agreement, faults, leave_one_out, tables
from validation.cases import CASES

PARTS = {
    "calibration": list(CASES),
    "faults": list(faults.FAULTS),
    "agreement": agreement.NAMES,
    "leave-one-out": list(leave_one_out.MODELS),
    "leaning": ["leaning"],
}


def main(arguments: list[str]) -> int:
    known = {*PARTS, *(name for names in PARTS.values() for name in names)}
    parser = argparse.ArgumentParser("python -m validation", description=__doc__)
    parser.add_argument("names", nargs="*", help="parts or single cases; by default, all")
    parser.add_argument("--replications", type=int, default=500, help="of each calibration")
    parser.add_argument("--seed", type=int, default=1, help="of calibrations and faults")
    parser.add_argument("--refresh", action="store_true", help="run PyMC again")
    options = parser.parse_args(arguments)
    for name in set(options.names) - known:
        parser.error(f"{name!r} is none of {', '.join(sorted(known))}")

    runs = {
        "calibration": lambda names: tables.calibration_table(
            names, options.replications, options.seed
        ),
        "faults": lambda names: tables.faults_table(names, options.seed),
        "agreement": lambda names: tables.agreement_table(names, options.refresh),
        "leave-one-out": tables.leave_one_out_table,
        "leaning": lambda _: tables.leaning_table(),
    }
    wanted, passed = set(options.names or PARTS), True
    for part, names in PARTS.items():
        if chosen := [name for name in names if wanted & {part, name}]:
            print(f"\n## {part}")
            passed &= runs[part](chosen)
    return not passed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
