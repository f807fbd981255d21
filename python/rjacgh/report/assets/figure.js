// One sample along the genome: probes, levels, waves, alleles and probabilities.

const CALLS = ["loss", "normal", "gain", "undetermined"];
/** With more probes in sight than this, they are drawn as a density. */
const MOST_MARKERS = 5000;
/** More copies than this are drawn at the top of their panel. */
const MOST_COPIES = 6;
const ALLELE_COLOURS = { major: "#CC79A7", minor: "#009E73" };
const WAVE_COLOUR = "#7b3294";

function probeText(sample, view, i) {
  const shown = (name, digits) => (sample[name][i] / 1000).toFixed(digits);
  const value = sample.value[i] === MISSING ? "missing" : shown("value", 2);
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
  const values = sample.value.slice(first, last).filter((value) => value !== MISSING);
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
    if (sample.value[i] === MISSING) continue;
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
    if (sample.value[i] === MISSING) continue;
    const row = counts[sample.call[i]][within((sample.value[i] / 1000 - low) / dy, height)];
    row[within((sample.x[i] - view.left) / dx, width)]++;
  }
  const zmax = Math.max((last - first) / width / 20, 3);
  const grid = { x0: view.left + dx / 2, dx, y0: low + dy / 2, dy, zmin: 0, zmax };
  const normalFirst = [1, 0, 2, 3].filter((call) => counts[call].some((row) => row.some(Boolean)));
  return normalFirst.map((call) => {
    const colour = COLOURS[CALLS[call]];
    const colorscale = [
      [0, `${colour}00`],
      [0.5 / zmax, `${colour}55`],
      [1, `${colour}ff`],
    ];
    const look = { colorscale, showscale: false, hoverinfo: "skip", zsmooth: "fast" };
    return { type: "heatmap", z: counts[call], ...grid, ...look };
  });
}

/** `points` has the columns x, value and call. */
function dots(points, view, range, describe) {
  const [first, last] = view.inSight(points.x);
  return last - first > MOST_MARKERS
    ? densities(points, first, last, range, view)
    : markers(points, first, last, range, describe);
}

function sitePanel({ sites, folded }, view) {
  sites.call ??= new Uint8Array(sites.x.length).fill(CALLS.indexOf("normal"));
  const describe = (i) =>
    `${literal(view.placeOf(sites.x[i]))}<br>Share ${(sites.value[i] / 1000).toFixed(2)}`;
  const top = folded ? 0.5 : 1;
  const range = [-0.03 * top, 1.03 * top];
  const title = { text: folded ? "Lesser allele" : "Allele share" };
  const axis = { range, title, tickvals: [0, top / 2, top] };
  return { height: 110, traces: dots(sites, view, range, describe), axis };
}

/** A bar for each allele of each segment. */
function copyPanel(segments, view) {
  const seen = inView(segments, view).filter((row) => row.state);
  const most = seen.reduce((most, row) => Math.max(most, row.copies - row.minor), 3);
  const top = Math.min(most, MOST_COPIES);
  const traces = ["major", "minor"].flatMap((allele) => {
    const copies = (row) => (allele === "minor" ? row.minor : row.copies - row.minor);
    const y = (row) => Math.min(copies(row), top) + (allele === "minor" ? -0.025 : 0.025) * top;
    return [true, false].map((isClonal) => {
      const rows = seen.filter((row) => row.cell_fraction >= 1 === isClonal);
      const line = { color: ALLELE_COLOURS[allele], width: isClonal ? 4 : 1.5 };
      return { name: allele, ...view.bars(rows, y, (row) => row.state, line) };
    });
  });
  const tickvals = Array.from({ length: top + 1 }, (_, copies) => copies);
  const ticktext = tickvals.map((copies) => (copies === MOST_COPIES ? `${copies}+` : `${copies}`));
  const axis = { range: [-0.1 * top, 1.1 * top], title: { text: "Copies" }, tickvals, ticktext };
  return { height: 110, traces, axis };
}

function levelPanel(sample, view, describe) {
  const range = valueLimits(sample, ...view.inSight(sample.x));
  const traces = dots(sample, view, range, describe);
  const baseline = { x: [view.left, view.right], y: [sample.baseline, sample.baseline] };
  const line = { color: "#444", width: 1, dash: "dot" };
  traces.push({ ...baseline, line, mode: "lines", hoverinfo: "skip" });
  if (sample.wave) {
    sample.waved ??= sample.level.map((level, i) => level + sample.wave[i]);
    const waved = view.line(sample.x, sample.waved, 1e-3, describe);
    traces.push({ ...waved, name: "wave", line: { color: WAVE_COLOUR, width: 1.2, shape: "hvh" } });
  }
  const level = view.line(sample.x, sample.level, 1e-3, describe);
  traces.push({ ...level, line: { color: "#000", width: 1.3, shape: "hvh" } });
  return {
    height: sample.sites ? 190 : 240,
    traces,
    axis: { range, title: { text: "Log2 ratio" } },
  };
}

function chancePanel(sample, view, describe) {
  const ticks = { tickvals: [-1, 0, 1], ticktext: ["P(loss) 1", "0", "P(gain) 1"] };
  const axis = { range: [-1.08, 1.08], ...ticks };
  return { height: 60, traces: view.mirrored(sample, describe), axis };
}

/** On paper, copies take the place of the probabilities. */
function samplePanels(sample, segments, view) {
  const describe = (i) => probeText(sample, view, i);
  const hasCopies = segments.some((row) => row.state);
  return [
    levelPanel(sample, view, describe),
    sample.sites && sitePanel(sample, view),
    hasCopies && copyPanel(segments, view),
    !(hasCopies && view.onPaper) && chancePanel(sample, view, describe),
  ].filter(Boolean);
}
