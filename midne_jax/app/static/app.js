// The map, the buttons that carry a value, and the check of an upload's size.
"use strict";

const send = (name, value) => Shiny.setInputValue(name, value, { priority: "event" });

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-event]");
  if (button) send(button.dataset.event, button.dataset.value);
});

// The server refuses a large file too, but only this can say so before it is sent.
document.addEventListener("change", (event) => {
  const limit = Number(document.querySelector("meta[name=max-upload]").content);
  const file = event.target.files?.[0];
  if (file && file.size > limit * 1e6) {
    event.stopImmediatePropagation();
    event.target.value = "";
    send("refused", `${file.name} is over the limit of ${limit} MB. Gzip it, or raise --max-upload.`);
  }
}, true);

const map = document.getElementById("map");
const CONFIG = {
  scrollZoom: true,
  plotGlPixelRatio: window.devicePixelRatio,
  displaylogo: false,
  displayModeBar: true,
  modeBarButtons: [["lasso2d", "pan2d", "zoom2d", "resetScale2d"]],
};
const RING = { symbol: "circle-open", color: "#1f2430" };
let figure = null;
let marks = {};
let isListening = false;

function overlays() {
  const type = figure.data.some((trace) => trace.type === "scattergl") ? "scattergl" : "scatter";
  const common = { type, mode: "markers", hoverinfo: "skip", showlegend: false };
  const size = type === "scatter" ? 11 : 5;
  return [
    { ...common, ...marks.selection, marker: { ...RING, size } },
    { ...common, ...marks.near, marker: { ...RING, size: 14, line: { width: 2 } } },
  ];
}

function pointer() {
  const { x = [], y = [], text = [] } = marks.focus ?? {};
  const style = { ax: 45, ay: -45, bgcolor: "#1f2430", font: { color: "white" }, borderpad: 3 };
  return x.map((_, at) => ({ x: x[at], y: y[at], text: text[at], arrowcolor: "#1f2430", ...style }));
}

async function draw() {
  if (!figure || !map.offsetWidth) return;
  const annotations = [...(figure.layout.annotations ?? []), ...pointer()];
  const layout = { ...figure.layout, annotations, uirevision: figure.view, selectionrevision: Date.now() };
  const opacity = marks.selection?.x.length ? 0.25 : 1;
  const data = figure.data.map((trace) =>
    trace.customdata ? { ...trace, opacity, selectedpoints: null } : trace);
  await Plotly.react(map, [...data, ...overlays()], { ...layout, selections: [] }, CONFIG);
  if (isListening) return;
  isListening = true;
  const rows = (points) => points.map((point) => point.customdata).filter(Number.isInteger);
  map.on("plotly_click", ({ points }) => rows(points).slice(0, 1).forEach((row) => send("point", row)));
  map.on("plotly_selected", (event) => event?.lassoPoints && send("lasso", rows(event.points)));
}

let isWaiting = false;
function drawSoon() {
  if (isWaiting) return;
  isWaiting = true;
  // After the panels, whose answer should not wait for the map.
  setTimeout(() => { isWaiting = false; draw(); }, 50);
}

Shiny.addCustomMessageHandler("map", (message) => { figure = message; drawSoon(); });
Shiny.addCustomMessageHandler("marks", (message) => { marks = message; drawSoon(); });
new ResizeObserver(() => {
  if (map.offsetWidth && isListening) Plotly.Plots.resize(map);
  drawSoon();
}).observe(map);
document.getElementById("save-map").addEventListener("click", () =>
  Plotly.downloadImage(map, { format: "png", scale: 3, filename: "map" }));
