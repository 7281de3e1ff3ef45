"""The time to write each example's report beside the time to fit it, and the page's size.

    python benchmarks/reports.py               the three examples
    python benchmarks/reports.py --rows N      a simulated catalogue of N prices
    python benchmarks/reports.py --static      also what drawing each chart as an SVG would add

Times are CPU seconds. Run it twice: a first run counts compiling the kernels in the fit.
"""

import argparse
import tempfile
import time
from functools import partial
from itertools import chain
from pathlib import Path

import shelfwise as sw
from shelfwise.examples.catalogue import EXAMPLES
from shelfwise.report.chart import Chart
from shelfwise.report.telling import tell


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def simulated(rows):
    catalogue = sw.simulate_prices(rows)
    return sw.fit_prices(catalogue.data, linear=True, **catalogue.options).answer()


def draw_static(charts):
    import vl_convert

    for chart in charts:
        vl_convert.vegalite_to_svg(chart.spec() | {"width": 560})


def build_bundle():
    import vl_convert

    return vl_convert.javascript_bundle()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int)
    parser.add_argument("--static", action="store_true")
    options = parser.parse_args()
    cases = {name: partial(run, False, 1) for name, run in EXAMPLES.items()}
    if options.rows:
        cases = {f"{options.rows:,} prices": partial(simulated, options.rows)}

    print(f"Building the bundle, once for each user: {timed(build_bundle)[1]:.2f} s\n")
    print("| Data | Fit | Report | Charts | MB |" + " As SVG |" * options.static)
    print("|---|--:|--:|--:|--:|" + "--:|" * options.static)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        for name, run in cases.items():
            answer, fitting = timed(run)
            _, writing = timed(partial(sw.write_report, answer, path))
            parts = chain(*vars(tell(answer).sections()).values())
            charts = [part for part in parts if isinstance(part, Chart)]
            line = f"| {name} | {fitting:.1f} | {writing:.2f} | {len(charts)} |"
            line += f" {path.stat().st_size / 1e6:.1f} |"
            if options.static:
                line += f" {timed(partial(draw_static, charts))[1]:.1f} |"
            print(line, flush=True)


if __name__ == "__main__":
    main()
