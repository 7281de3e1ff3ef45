// Draws the page's charts, and lets its long tables be searched and sorted.
const contents = JSON.parse(document.getElementById("contents").textContent);

function figureIn(text) {
  const found = text.replaceAll(",", "").match(/\d+(\.\d+)?(e[-+]?\d+)?/);
  if (!found) return null;
  const nudge = text.startsWith("under") ? -0.5 : text.startsWith("over") ? 0.5 : 0;
  return (text.startsWith("-") ? -1 : 1) * Number(found[0]) + nudge;
}

function enliven(block, rows) {
  const body = block.querySelector("tbody");
  const headings = [...block.querySelectorAll("th")];
  const [search, count, more] = ["input", ".count", ".more"].map((one) => block.querySelector(one));
  const collator = new Intl.Collator("en", { numeric: true });
  const first = body.rows.length;
  let ordered = rows;
  let shown = first;

  function show() {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = ordered.filter((row) => {
      const text = row.join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    body.replaceChildren();
    for (const row of found.slice(0, shown)) {
      const line = body.insertRow();
      row.forEach((text, place) => {
        Object.assign(line.insertCell(), { textContent: text, className: headings[place].className });
      });
    }
    const [some, all] = [body.rows.length, found.length].map((n) => n.toLocaleString("en"));
    count.textContent = found.length ? `Showing ${some} of ${all} rows.` : "No row matches.";
    more.hidden = found.length <= shown;
  }

  function sortBy(heading, place) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const numeric = heading.classList.contains("number");
    const keyed = rows.map((row) => [numeric ? figureIn(row[place]) : row[place], row]);
    keyed.sort(([a], [b]) => {
      if (a === null || b === null) return (a === null) - (b === null); // blanks go last
      return sign * (numeric ? a - b : collator.compare(a, b));
    });
    ordered = keyed.map(([, row]) => row);
    show();
  }

  headings.forEach((heading, place) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(heading, place));
    heading.append(button);
  });
  search.addEventListener("input", () => {
    shown = first;
    show();
  });
  more.addEventListener("click", () => {
    shown *= 5;
    show();
  });
  search.hidden = false;
  show();
}

for (const block of document.querySelectorAll("[data-table]")) {
  enliven(block, contents.tables[block.dataset.table]);
}

(async () => {
  for (const element of document.querySelectorAll("[data-chart]")) {
    await drawChart(element, contents.charts[element.dataset.chart]).catch(console.error);
    // Lets the page paint and scroll between charts. A hidden tab's timers are too slow for that.
    if (!document.hidden) await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.ready = "true";
})();
