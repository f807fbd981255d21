// One sample: its findings, genome view and segments.

const CALLS = ["loss", "normal", "gain", "undetermined"];
/** With more probes in sight than this, they are drawn as a density. */
const MOST_MARKERS = 5000;
const PLACE_COLUMNS = [
  { key: "chrom", title: "Chromosome", sortKey: "left" },
  { key: "start", title: "Start", format: whole },
  { key: "end", title: "End", format: whole },
];
const SEGMENT_COLUMNS = [
  PLACE_COLUMNS[0],
  { key: "call", title: "Call", coloured: true },
  { key: "probability", title: "Probability", format: fixed(3) },
  ...PLACE_COLUMNS.slice(1),
  { key: "megabases", title: "Mb", format: (size) => size.toFixed(size < 1 ? 3 : 1) },
  { key: "n_probes", title: "Probes", format: whole },
  { key: "mean", title: "Log2 ratio", format: fixed(2) },
  { key: "interval", title: "95% interval", sortKey: "mean_low" },
  { key: "copy_number", title: "Copies", format: whole },
  { key: "event", title: "Note" },
];

function probeText(sample, view, i) {
  const shown = (name, digits) => (sample[name][i] / 1000).toFixed(digits);
  const value = sample.value[i] === sample.missing ? "missing" : shown("value", 2);
  const verdict =
    CALLS[sample.call[i]] === "undetermined"
      ? "Undetermined: sex may explain the shift"
      : `P(gain) ${shown("gain", 3)}, P(loss) ${shown("loss", 3)}`;
  const place = literal(view.placeOf(sample.x[i]));
  return `${place}<br>Log2 ratio ${value}, level ${shown("level", 2)}<br>${verdict}`;
}

/** The range of values to show: the sample's, or with few probes in sight, theirs. */
function valueLimits(sample, first, last) {
  if (last - first > MOST_MARKERS / 10) return sample.limits;
  const values = sample.value.slice(first, last).filter((value) => value !== sample.missing);
  const seen = values.map((value) => Math.max(value / 1000, sample.baseline - 6));
  const low = Math.min(...seen, sample.baseline - 0.5);
  const high = Math.max(...seen, sample.baseline + 0.5);
  return [low - 0.05 * (high - low), high + 0.05 * (high - low)];
}

/** A marker for each probe. Those beyond the limits are triangles at the edge. */
function markers(sample, first, last, [low, high], describe) {
  const size = last - first > 500 ? 3.5 : 6;
  const inset = 0.012 * (high - low);
  const traces = CALLS.map((call) => {
    const marker = { color: COLOURS[call], size, opacity: 0.7, symbol: [], line: { width: 0 } };
    return { x: [], y: [], text: [], mode: "markers", hoverinfo: "text", marker };
  });
  for (let i = first; i < last; i++) {
    if (sample.value[i] === sample.missing) continue;
    const [trace, value] = [traces[sample.call[i]], sample.value[i] / 1000];
    trace.x.push(sample.x[i]);
    trace.y.push(value < low ? low + inset : value > high ? high - inset : value);
    trace.text.push(describe(i));
    const symbol = value < low ? "triangle-down" : value > high ? "triangle-up" : "circle";
    trace.marker.symbol.push(symbol);
  }
  return traces;
}

/** Probes counted in cells two pixels wide: an image for each call, darker where there are more. */
function densities(sample, first, last, [low, high], view) {
  const [width, height] = [Math.round(view.pixels / 2), 130];
  const [dx, dy] = [(view.right - view.left) / width, (high - low) / height];
  const counts = CALLS.map(() => Array.from({ length: height }, () => new Float32Array(width)));
  const within = (value, size) => Math.min(Math.max(Math.floor(value), 0), size - 1);
  for (let i = first; i < last; i++) {
    if (sample.value[i] === sample.missing) continue;
    const row = counts[sample.call[i]][within((sample.value[i] / 1000 - low) / dy, height)];
    row[within((sample.x[i] - view.left) / dx, width)]++;
  }
  const zmax = Math.max((last - first) / width / 20, 3);
  const grid = { x0: view.left + dx / 2, dx, y0: low + dy / 2, dy, zmin: 0, zmax };
  const normalFirst = [1, 0, 2, 3].filter((call) => counts[call].some((row) => row.some(Boolean)));
  return normalFirst.map((call) => {
    const colour = COLOURS[CALLS[call]];
    const colorscale = [[0, `${colour}00`], [0.5 / zmax, `${colour}55`], [1, `${colour}ff`]];
    const look = { colorscale, showscale: false, hoverinfo: "skip", zsmooth: "fast" };
    return { type: "heatmap", z: counts[call], ...grid, ...look };
  });
}

function sampleFigure(sample, view) {
  const [first, last] = view.inSight(sample.x);
  const limits = valueLimits(sample, first, last);
  const describe = (i) => probeText(sample, view, i);
  const probes =
    last - first > MOST_MARKERS
      ? densities(sample, first, last, limits, view)
      : markers(sample, first, last, limits, describe);
  const level = view.line(sample.x, sample.level, 1e-3, describe);
  level.line = { color: "#000", width: 1.3, shape: "hvh" };
  const baseline = { x: [view.left, view.right], y: [sample.baseline, sample.baseline] };
  const line = { color: "#444", width: 1, dash: "dot" };
  const dotted = { ...baseline, line, mode: "lines", hoverinfo: "skip" };
  const look = { fixedrange: true, zeroline: false, gridcolor: "#f0f0f0" };
  return {
    traces: [...probes, dotted, level, ...view.mirrored(sample, describe, "y2")],
    axes: {
      yaxis: { ...look, domain: [0.3, 1], range: limits, title: { text: "Log2 ratio" } },
      yaxis2: {
        ...look,
        domain: [0, 0.25],
        range: [-1.08, 1.08],
        tickvals: [-1, 0, 1],
        ticktext: ["P(loss) 1", "0", "P(gain) 1"],
      },
    },
  };
}

async function showSample(sample, view) {
  byId("sample").hidden = false;
  showFindings(byId("findings"), sample.findings);
  byId("undetermined").hidden = !sample.call.includes(CALLS.indexOf("undetermined"));
  byId("thinned").textContent =
    sample.x.length < sample.n_probes
      ? `To keep the file small, ${whole(sample.x.length)} of ${whole(sample.n_probes)} probes ` +
        "are drawn. Every segment is here, and was called from all of them."
      : "";
  const origins = new Map(sample.axis.chroms.map((name, i) => [name, sample.axis.borders[i]]));
  const segments = rowsOf(sample.segments).map((row) => ({
    ...row,
    call: row.call ?? "undetermined",
    event: row.event?.replace("_", " "),
    left: origins.get(row.chrom) + row.start,
    right: origins.get(row.chrom) + row.end,
    megabases: (row.end - row.start + 1) / 1e6,
    interval: `${row.mean_low.toFixed(2)} to ${row.mean_high.toFixed(2)}`,
  }));
  const reveal = ({ left, right }) => {
    const before = sample.x[Math.max(countBelow(sample.x, left) - 15, 0)];
    view.reveal(left, right, Math.max((right - left) / 2, left - before));
  };
  const withNormal = byId("with-normal");
  withNormal.onchange = () => {
    const rows = segments.filter((row) => withNormal.checked || row.call !== "normal");
    showTable(byId("segments"), SEGMENT_COLUMNS, rows, reveal);
  };
  withNormal.onchange();
  await view.load(sample.axis, () => sampleFigure(sample, view));
}
