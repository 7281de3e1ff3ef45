// Draws a Vega-Lite spec at its element's width, and again whenever that changes.
// Call it again on the same element to replace the chart.
const drawChart = (() => {
  const NARROW = 520; // pixels; below this, the names of rows go above them
  const charts = new WeakMap();
  const observer = new ResizeObserver((entries) => {
    if (matchMedia("print").matches) return; // paper scales the drawing instead
    for (const { target } of entries) {
      if (target.clientWidth !== charts.get(target).width) draw(target);
    }
  });

  function fitted(spec, width) {
    const sized = structuredClone(spec);
    Object.assign(sized, { width, padding: 2, background: "transparent" });
    sized.autosize = { type: "fit-x", contains: "padding" };
    const encodings = sized.layer.map((layer) => layer.encoding);
    const names = encodings.find((one) => one.color?.legend)?.color.scale.domain ?? [];
    const room = (name) => 7 * name.length + 26;
    if (names.reduce((sum, name) => sum + room(name), 60) > width) {
      sized.config.legend.columns = Math.max(1, Math.floor((width - 60) / Math.max(...names.map(room))));
    }
    const rows = encodings.filter((one) => one.y?.type === "nominal");
    if (!spec.height.step || !rows.length) return sized;

    const distinct = ({ field }) => new Set(spec.data.values.map((row) => row[field])).size;
    const { y, yOffset } = rows[0];
    const step = spec.height.step * (yOffset ? distinct(yOffset) + 1 : 1);
    sized.height = distinct(y) * (width < NARROW ? step + 14 : step);
    for (const row of width < NARROW ? rows : []) {
      const labelOffset = yOffset ? 2 - step / 3 : -7;
      Object.assign(row.y.axis, { labelAlign: "left", labelBaseline: "bottom", labelPadding: 0, labelOffset });
    }
    return sized;
  }

  function draw(element) {
    const chart = charts.get(element);
    chart.width = element.clientWidth;
    chart.drawing = chart.drawing.catch(() => {}).then(async () => {
      if (!chart.width) return;
      chart.drawn?.finalize();
      const holder = document.createElement("div");
      // `ast` interprets expressions, so a page need not allow eval.
      const options = { mode: "vega-lite", renderer: "svg", actions: false, ast: true };
      chart.drawn = await vegaEmbed(holder, fitted(chart.spec, chart.width), options);
      element.replaceChildren(holder);
      element.dataset.drawn = "true";
    });
    return chart.drawing;
  }

  return (element, spec) => {
    charts.set(element, Object.assign(charts.get(element) ?? { drawing: Promise.resolve() }, { spec }));
    observer.observe(element);
    return draw(element);
  };
})();
