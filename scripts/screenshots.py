"""Make the README's screenshots of a report and of the app, from the demo.

    python scripts/screenshots.py [FOLDER]

FOLDER holds the output of `shelfwise demo --out FOLDER`. Without it, the demo is run afresh.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

IMAGES = Path(__file__).parent.parent / "docs" / "images"
SHELFWISE = sys.executable, "-m", "shelfwise"
SCENARIO = "fits/promo?product=Birch&depth=15&margin.Birch=40&funding=50&volume=50000"


def photograph(browser, address, name, width, height):
    page = browser.new_page(viewport={"width": width, "height": height})
    page.goto(address)
    page.wait_for_selector("body[data-ready]", timeout=120_000)
    page.screenshot(path=IMAGES / name)
    print(f"docs/images/{name}: {(IMAGES / name).stat().st_size / 1000:.0f} kB")


def main(demo):
    fits = [demo / name / "fit.nc" for name in ("price", "ratings", "promo")]
    command = [*SHELFWISE, "serve", *fits, "--port", "0"]
    with (
        sync_playwright() as playwright,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            address = server.stdout.readline().split()[1]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            photograph(browser, (demo / "price" / "report.html").as_uri(), "report.png", 1000, 720)
            photograph(browser, address + SCENARIO, "app.png", 1200, 790)
        finally:
            server.terminate()


if __name__ == "__main__":
    if sys.argv[1:]:
        main(Path(sys.argv[1]).resolve())
    else:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([*SHELFWISE, "demo", "--out", folder], check=True, capture_output=True)
            main(Path(folder))
