"use strict";
// Draws the data that html.py wrote. Each plot gets only what its pixels can show.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const floats = (text) => new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
const times = (text) => Float64Array.from(floats(text), (t) => t + data.origin);
const BUCKETS = 600, TRACK_BUCKETS = 400, MOST_IDEALS = 12;
const MARGIN = { l: 64, r: 16, t: 28, b: 24, autoexpand: false };
const CONFIG = { displayModeBar: false, responsive: true, doubleClick: false, showTips: false };
const FONT = { family: "system-ui, sans-serif", size: 12, color: "#333" };
const LEGEND = { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom" };
const GRID = { gridcolor: "#ececec", zerolinecolor: "#ccc" };
const KINDS = { mode: "#cfe3f1", ground: "#e8e8e8", stage: "#bfe6da", notice: "#0072b2", warning: "#d55e00" };
const whole = [data.span[0], Math.max(data.span[1], data.span[0] + 1)];
let range = whole;
let now = data.start;

// The first place in rising times that is not before `time`.
function place(t, time) {
  let low = 0;
  for (let high = t.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (t[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

// The rows with the lowest and highest value of each bucket in view, and with a break in it.
function visible(t, y, buckets) {
  const first = Math.max(place(t, range[0]) - 1, 0);
  const stop = Math.min(place(t, range[1]) + 1, t.length);
  const width = Math.ceil((stop - first) / buckets);
  const kept = [];
  for (let start = first; start < stop; start += width) {
    let low = start, high = start, hole = start;
    for (let i = start; i < Math.min(start + width, stop); i++) {
      if (Number.isNaN(y[i])) hole = i;
      else if (!(y[i] >= y[low])) low = i;
      if (!Number.isNaN(y[i]) && !(y[i] <= y[high])) high = i;
    }
    const end = Math.min(start + width, stop) - 1;
    const points = Number.isNaN(y[hole]) ? [low, high, hole, end] : [low, high];
    kept.push(...[...new Set(points)].sort((a, b) => a - b));
  }
  return kept;
}

function layout(yaxis) {
  const xaxis = { ...GRID, range: [...range], zeroline: false, ticksuffix: " s", hoverformat: ".2f", exponentformat: "none" };
  return { margin: MARGIN, font: FONT, legend: { ...LEGEND, bgcolor: "#0000" }, xaxis, yaxis: { ...GRID, fixedrange: true, ...yaxis } };
}

// Engagements and warnings, as one path each: plotly is slow over many shapes.
const path = (steps, style) => ({ type: "path", path: steps.join(""), yref: "paper", layer: "below", ...style });
const shapes = [
  path(data.engaged.map(([a, b]) => `M${a},0L${a},1L${b},1L${b},0Z`), { fillcolor: "#009e7310", line: { width: 0 } }),
  path([...new Set(data.marks)].map((t) => `M${t},0L${t},1`), { line: { width: 1, color: "#d55e0070" } }),
].filter((shape) => shape.path);

function drawLines(holder, lines) {
  const traces = lines.map((line) => {
    const rows = visible(line.t, line.y, BUCKETS);
    const points = { x: rows.map((i) => line.t[i]), y: rows.map((i) => line.y[i]) };
    const dash = line.dotted ? "2px,2px" : line.other ? "7px,3px" : "solid";
    const mode = points.x.length < 40 ? "lines+markers" : "lines";
    const style = { color: line.colour, width: line.dotted ? 1.6 : 1.2, dash, simplify: false };
    const name = [line.name, line.group].filter(Boolean).join(", ");
    const legend = { name, legendgroup: line.group, showlegend: !line.group };
    return { ...points, ...legend, mode, line: style, marker: { size: 4 }, opacity: line.other ? 0.6 : 1 };
  });
  // One grey entry in the legend stands for each group, and hides it.
  for (const [name, { line }] of new Map(traces.map((trace) => [trace.legendgroup, trace]))) {
    if (name) traces.push({ x: [null], y: [null], mode: "lines", name, legendgroup: name, line: { ...line, color: "#555" } });
  }
  const own = { shapes, hovermode: "x unified", showlegend: lines.length > 1, uirevision: holder.id };
  const frame = layout({ hoverformat: ".4~g", rangemode: holder.matches(".health") ? "tozero" : "normal" });
  frame.xaxis.uirevision = String(range);
  return Plotly.react(holder, traces, { ...frame, ...own }, CONFIG);
}

function drawTimeline(holder) {
  const traces = Object.entries(KINDS).map(([kind, color]) => {
    const items = data.timeline.filter((item) => item.kind === kind);
    const common = { y: items.map((item) => item.lane), text: items.map((item) => item.text), hoverinfo: "text" };
    const starts = items.map((item) => item.span[0]);
    if (kind === "notice" || kind === "warning") {
      const marker = { color, size: 10, symbol: kind === "warning" ? "triangle-up" : "circle" };
      return { ...common, x: starts, mode: "markers", marker, cliponaxis: true };
    }
    const x = items.map((item) => item.span[1] - item.span[0]);
    const marker = { color, line: { color: "white", width: 1 } };
    const label = { textposition: "inside", insidetextanchor: "middle", textangle: 0, hovertext: common.text };
    return { ...common, ...label, type: "bar", orientation: "h", base: starts, x, marker, width: 0.8 };
  });
  const lanes = ["events", "flightctl", "mode"].filter((lane) => data.timeline.some((item) => item.lane === lane));
  const frame = layout({ type: "category", categoryarray: lanes, showgrid: false, range: [-0.5, lanes.length - 0.5] });
  const own = { showlegend: false, barmode: "overlay", hovermode: "closest", uniformtext: { minsize: 10, mode: "hide" } };
  return Plotly.react(holder, traces, { ...frame, ...own }, CONFIG);
}

const plots = [{ holder: byId("timeline"), draw: drawTimeline }];
data.plots.forEach((packed, n) => {
  const lines = packed.map((line) => ({ ...line, t: times(line.t), y: floats(line.y) }));
  plots.push({ holder: byId(`plot${n}`), draw: (holder) => drawLines(holder, lines) });
});

// Those in view are drawn first, and the page answers in between.
async function zoom(next) {
  const mine = (range = next);
  const away = ({ holder }) => Math.abs(holder.getBoundingClientRect().top - innerHeight / 2);
  moveTo(now);
  for (const plot of [...plots].sort((a, b) => away(a) - away(b))) {
    if (range !== mine) return;
    await plot.draw(plot.holder);
    if (!plot.cursor) attach(plot);
    await new Promise((resolve) => setTimeout(resolve));
  }
  // Without a graphics card the 3D view is slow, so it comes last.
  if (tracks.length && range === mine) await drawTracks();
  moveTo(now);
  document.body.dataset.drawn = String(range);
}

function attach(plot) {
  plot.cursor = plot.holder.appendChild(Object.assign(document.createElement("div"), { className: "cursor", hidden: true }));
  plot.holder.on("plotly_relayout", (change) => {
    const next = change["xaxis.range"] ?? [change["xaxis.range[0]"], change["xaxis.range[1]"]];
    if (next[0] !== undefined) zoom(next);
  });
  plot.holder.on("plotly_doubleclick", () => zoom([...whole]));
  plot.holder.on("plotly_click", ({ event }) => {
    const box = plot.holder.getBoundingClientRect();
    const share = (event.clientX - box.left - MARGIN.l) / (box.width - MARGIN.l - MARGIN.r);
    moveTo(range[0] + share * (range[1] - range[0]));
  });
}

const enu = (packed) => {
  const [north, east, down] = packed.map(floats);
  return { x: east, y: north, z: down.map((value) => -value) };
};
const AXES = ["x", "y", "z"];
const tracks = data.tracks.map((track) => ({
  ...track,
  t: times(track.t),
  place: enu(track.place),
  yaw: track.yaw && floats(track.yaw),
  ideals: track.ideals.map(({ span, place }) => ({ span: span.map((t) => t + data.origin), ...enu(place) })),
}));
const byAxis = (make) => Object.fromEntries(AXES.map((axis) => [axis, make(axis)]));
let size = 0; // Of what the track's views show, in metres, once they are drawn.

// The aircraft, and a line along its nose.
function aircraft({ t, place: { x, y, z }, yaw }) {
  let i = Math.min(place(t, now), t.length - 1);
  if (Number.isNaN(x[i])) i--;
  const [east, north] = yaw ? [Math.sin(yaw[i]), Math.cos(yaw[i])] : [0, 0];
  return { x: [x[i], x[i] + 0.07 * size * east], y: [y[i], y[i] + 0.07 * size * north], z: [z[i], z[i]] };
}

// The part that was flown within the time in view.
async function drawTracks() {
  const flown = tracks.map(({ t, place }) => {
    const rows = [...new Set(AXES.flatMap((axis) => visible(t, place[axis], TRACK_BUCKETS)))].sort((a, b) => a - b);
    return byAxis((axis) => rows.map((i) => place[axis][i]));
  });
  const inView = ({ span }) => span[0] < range[1] && span[1] > range[0];
  const ideals = tracks.flatMap((track) => track.ideals.filter(inView).slice(-MOST_IDEALS));
  const ideal = byAxis((axis) => ideals.flatMap((one) => [...one[axis], NaN]));
  const starts = byAxis((axis) => ideals.map((one) => one[axis][0]));
  const bounds = AXES.map((axis) => {
    const values = [...flown, ideal].flatMap((line) => line[axis]).filter(Number.isFinite);
    return values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  });
  size = Math.max(...bounds.map(([low, high]) => high - low), 0.2);
  const spans = bounds.map(([low, high]) => Math.max(high - low, 0.3 * size) + 0.16 * size);
  const axes = ["East (m)", "North (m)", "Up (m)"].map((text, i) => {
    const middle = (bounds[i][0] + bounds[i][1]) / 2;
    return { ...GRID, title: { text }, range: [middle - spans[i] / 2, middle + spans[i] / 2] };
  });
  const traces = (type, widths) => [
    ...tracks.map((track) => ({
      ...aircraft(track), mode: "lines+markers", showlegend: false, hoverinfo: "skip", zorder: 1,
      marker: { size: [11, 0], color: track.colour, opacity: 1, line: { color: "#111" } },
      line: { color: "#111", width: 3 },
    })),
    { ...ideal, mode: "lines", name: "ideal", line: { color: "#999", width: widths.ideal } },
    { ...starts, mode: "markers", name: "ideal", showlegend: false, marker: { color: "#999", size: 4 } },
    ...tracks.map(({ name, colour }, n) => ({ ...flown[n], mode: "lines", name, line: { color: colour, width: widths.flown } })),
  ].map((trace) => ({ ...trace, type }));
  const [x, y, z] = spans.map((span) => (1.25 * span) / size);
  const camera = { eye: { x: -1.8, y: -1.35, z: 0.8 }, center: { x: 0, y: 0, z: -0.2 } };
  const scene = { xaxis: axes[0], yaxis: axes[1], zaxis: axes[2], aspectratio: { x, y, z }, camera, uirevision: 1 };
  const plan = { xaxis: { ...axes[0] }, yaxis: { ...axes[1], scaleanchor: "x" }, legend: LEGEND };
  const config = { ...CONFIG, doubleClick: "reset", scrollZoom: false };
  const margins = [{ l: 56, r: 8, t: 24, b: 44 }, { l: 0, r: 0, t: 0, b: 0 }];
  await Plotly.react("plan", traces("scatter", { ideal: 4, flown: 1.4 }), { ...plan, font: FONT, margin: margins[0] }, config);
  await Plotly.react("track", traces("scatter3d", { ideal: 2, flown: 4 }), { scene, font: FONT, showlegend: false, margin: margins[1] }, config);
}

let moving = false;
function moveTo(time) {
  now = Math.min(Math.max(time, range[0]), range[1]);
  Object.assign(byId("slider"), { min: range[0], max: range[1], value: now });
  byId("clock").textContent = `${now.toFixed(2)} s`;
  const share = (now - range[0]) / (range[1] - range[0]);
  const left = `calc(${MARGIN.l}px + ${share} * (100% - ${MARGIN.l + MARGIN.r}px))`;
  for (const { cursor } of plots) if (cursor) Object.assign(cursor, { hidden: false }).style.left = left;
  if (moving || !size || !byId("track").data) return;
  moving = true;
  requestAnimationFrame(() => {
    moving = false;
    const poses = tracks.map(aircraft);
    const change = () => byAxis((axis) => poses.map((pose) => pose[axis]));
    for (const id of ["plan", "track"]) Plotly.restyle(id, change(), [...poses.keys()]);
  });
}

let player = null;
byId("play").onclick = () => {
  const [from, began] = [now >= range[1] - 1.5 ? range[0] : now, performance.now()];
  const step = () => {
    moveTo(from + (performance.now() - began) / 1000);
    if (now >= range[1]) byId("play").click();
  };
  player = player ? clearInterval(player) : setInterval(step, 50);
  byId("play").textContent = player ? "Pause" : "Play";
};
byId("slider").oninput = (event) => {
  if (player) byId("play").click();
  moveTo(Number(event.target.value));
};
byId("whole").onclick = () => zoom([...whole]);
byId("events")?.addEventListener("click", ({ target }) => {
  const time = parseFloat(target.closest("tr")?.cells[0].textContent);
  if (Number.isNaN(time)) return;
  now = time;
  zoom([time - 10, time + 5]);
});
zoom(whole);
