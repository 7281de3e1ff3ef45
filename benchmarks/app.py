"""How long the app takes to follow a slider.

    shelfwise example margarine --out margarine
    python benchmarks/app.py margarine/fit.nc

It serves a choice fit, and moves the depth to 40 values in turn: through the API, then in Chromium.
Every value is new to the server. On a busy machine, only the CPU time means much.
"""

import shutil
import statistics
import subprocess
import sys
import time

import httpx
import psutil
from playwright.sync_api import sync_playwright

DEPTHS = range(11, 51)

# Resolves to the milliseconds until the verdict is replaced, and until the charts are too.
MOVE = """(depth) => new Promise((resolve) => {
  const slider = document.querySelector("[type=range]");
  const [result, start] = [document.getElementById("result"), performance.now()];
  let verdict;
  new MutationObserver((changes, observer) => {
    if (changes.some((change) => change.target.id === "answer")) verdict = performance.now();
    if (result.ariaBusy !== "false") return;
    observer.disconnect();
    resolve([verdict - start, performance.now() - start]);
  }).observe(result, { attributeFilter: ["aria-busy"], childList: true, subtree: true });
  slider.value = depth;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
})"""


def show(label, milliseconds):
    middle, worst = statistics.median(milliseconds), max(milliseconds)
    print(f"{label:<34}{middle:6.0f} ms median{worst:6.0f} ms at worst")


def time_api(address, server):
    with httpx.Client(base_url=address, trust_env=False) as client:
        (fit,) = client.get("api/fits").json()
        terms = {field["name"]: field["default"] for field in fit["fields"] if field["default"]}
        wall, cpu = [], []
        for depth in DEPTHS:
            start, spent = time.perf_counter(), sum(server.cpu_times()[:2])
            scenario = terms | {"depth": depth - 0.5, "match": 50}
            client.get(f"api/fits/{fit['name']}", params=scenario).raise_for_status()
            wall.append(1000 * (time.perf_counter() - start))
            cpu.append(1000 * (sum(server.cpu_times()[:2]) - spent))
    show("API, the server's CPU time", cpu)
    show("API, wall time", wall)


def time_browser(address):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        page.wait_for_selector("body[data-ready]")
        verdicts, charts = zip(*(page.evaluate(MOVE, depth) for depth in DEPTHS), strict=True)
    show("Browser, until the new verdict", verdicts)
    show("Browser, until the new charts", charts)


def main(fit):
    command = [sys.executable, "-m", "shelfwise", "serve", fit, "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[1]
            time_api(address, server)
            time_browser(address)
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
