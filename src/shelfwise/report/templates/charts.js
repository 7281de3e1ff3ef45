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
    if (width >= NARROW) return sized;
    sized.config.legend.columns = width < 400 ? 3 : 4;
    if (spec.height.step) {
      const paired = spec.layer.some((layer) => layer.encoding.yOffset);
      sized.height.step += paired ? 4 : 14;
      for (const { encoding } of sized.layer.filter((layer) => layer.encoding.y?.axis)) {
        Object.assign(encoding.y.axis, {
          labelAlign: "left",
          labelBaseline: "bottom",
          labelPadding: 0,
          labelOffset: paired ? 0 : -8,
          bandPosition: paired ? 0 : 0.5,
        });
        if (paired) encoding.y.scale = { paddingInner: 0.4, paddingOuter: 0.4 };
      }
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
