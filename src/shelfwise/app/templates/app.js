// Sends the form to the API whenever it changes, and shows what comes back.
const byId = (id) => document.getElementById(id);
const form = byId("terms");
const ticks = (name) => [...form.querySelectorAll(`input[type=checkbox][name=${name}]`)];
const CORRECT = "Correct the marked field to see the answer.";
const STOPPED = "There is no answer from shelfwise. Check that it is still running, then try again.";

// The margin of a product that is not ticked is hidden, and no part of the scenario.
function query() {
  const shown = (control) => !control.closest(".product:not(:has(:checked))");
  const controls = [...form.querySelectorAll("input[name], select")].filter(shown);
  const given = controls.filter((control) => control.type !== "checkbox" || control.checked);
  return new URLSearchParams(given.map((control) => [control.name, control.value])).toString();
}

function showErrors(errors) {
  const messages = new Map(Object.entries(errors));
  if (messages.size && !messages.has("")) messages.set("", CORRECT);
  for (const place of document.querySelectorAll("[data-error]")) {
    place.textContent = messages.get(place.dataset.error) ?? "";
  }
  for (const control of form.querySelectorAll("[aria-invalid]")) {
    control.ariaInvalid = messages.has(control.name);
  }
  byId("result").classList.toggle("stale", messages.size > 0);
  summarise();
}

// For a narrow screen, where the answer lies below the form, and for a screen reader.
function summarise() {
  const trouble = document.querySelector(".trouble").textContent;
  const verdict = document.querySelector(".verdict");
  byId("glance").firstChild.textContent = trouble || verdict.textContent;
  byId("glance").dataset.verdict = trouble ? "" : verdict.dataset.verdict;
}

async function drawAll(charts) {
  const elements = [...document.querySelectorAll("[data-chart]")];
  await Promise.all(elements.map((element) => drawChart(element, charts[element.dataset.chart])));
}

function swapIn({ html }) {
  const { name, value } = document.activeElement;
  const drawn = [...document.querySelectorAll("[data-chart]")];
  for (const [id, text] of Object.entries(html)) byId(id).innerHTML = text;
  // Each chart stays up until its successor is drawn, so that the page does not jump.
  for (const element of document.querySelectorAll("[data-chart]")) {
    const earlier = drawn.find((one) => one.dataset.chart === element.dataset.chart);
    if (earlier) element.replaceWith(earlier);
  }
  if (name && document.activeElement === document.body) {
    [...form.querySelectorAll("[name]")].find((one) => one.name === name && one.value === value)?.focus();
  }
}

let remembering;
async function ask(asked) {
  // Safari refuses an address that changes as fast as a slider does.
  clearTimeout(remembering);
  remembering = setTimeout(() => history.replaceState(null, "", `?${asked}`), 300);
  const reply = await fetch(`${form.dataset.api}?${asked}`).then((one) => one.json()).catch(() => ({}));
  if (!reply.view) return showErrors(reply.errors ?? { "": STOPPED });
  // A newer tick must not be undone by the list that was drawn before it.
  if (asked !== query()) delete reply.view.html.ranking;
  swapIn(reply.view);
  showErrors({});
  byId("report").search = asked;
  await drawAll(reply.view.charts);
}

// One request at a time. When it ends, the form's latest state goes next.
let busy = false;
let changed = false;
async function update() {
  changed = true;
  if (busy) return;
  busy = byId("result").ariaBusy = true;
  try {
    while (changed) {
      changed = false;
      await ask(query());
    }
  } finally {
    busy = byId("result").ariaBusy = false;
  }
}

let lastTicked = ticks("compare").findLast((tick) => tick.checked)?.value;
let lastProduct = form.querySelector("select[name=product]")?.value;
function keepConsistent(control) {
  if (control.type === "range") byId(control.dataset.for).value = control.value;
  const slider = control.id && form.querySelector(`[data-for=${control.id}]`);
  if (slider && !Number.isNaN(parseFloat(control.value))) slider.value = parseFloat(control.value);

  const product = form.querySelector("select[name=product]")?.value;
  // A lone tick only followed the product. Left behind, it would count a rival as one's own.
  const owned = ticks("own").filter((tick) => tick.checked);
  if (product !== lastProduct && owned.length === 1) owned[0].checked = false;
  for (const tick of ticks("own")) tick.checked ||= tick.value === product;
  lastProduct = product;

  if (control.type === "search") turnTo(1);
  if (control.type === "checkbox" && control.name === "compare" && control.checked) {
    const others = ticks("compare").filter((tick) => tick.checked && tick !== control);
    const kept = others.find((tick) => tick.value === lastTicked) ?? others.at(-1);
    for (const tick of others) tick.checked = tick === kept;
    lastTicked = control.value;
  }
}

function turnTo(page) {
  const held = form.querySelector("input[type=hidden][name=page]");
  if (held) held.value = page;
}

form.addEventListener("input", ({ target }) => {
  keepConsistent(target);
  update();
});
form.addEventListener("click", ({ target }) => {
  if (!target.dataset.page) return;
  turnTo(target.dataset.page);
  update();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  update();
});
byId("copy").addEventListener("click", async ({ target }) => {
  const label = (target.dataset.label ??= target.textContent);
  const copying = navigator.clipboard.writeText(`${location.origin}${location.pathname}?${query()}`);
  target.textContent = await copying.then(() => "Copied", () => "Copy it from the address bar");
  setTimeout(() => (target.textContent = label), 2000);
});
new IntersectionObserver(
  ([result]) => byId("glance").classList.toggle("unneeded", result.isIntersecting),
  { rootMargin: "0px 0px -30% 0px" },
).observe(byId("result"));

summarise();
drawAll(JSON.parse(byId("charts").textContent)).then(() => (document.body.dataset.ready = "true"));
