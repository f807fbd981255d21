// Genes and bands on a view's axis, and their tracks.

/** With more genes in sight than this, only the marked ones are drawn. */
const MOST_GENES = 300;
const GENE_ROWS = 3;
/** The width of a letter, in pixels. */
const LETTER = 6.8;

/** Gives the rows with `left` and `right` on this axis, in any spelling of their chromosome. */
function placer(axis) {
  const numbers = new Map([...axis.spellings, ...axis.chroms.map((name, i) => [name, i])]);
  return (row) => {
    const number = numbers.get(row.chrom);
    const on = (position) =>
      Math.min(axis.borders[number] + position, axis.borders[number + 1] - 1);
    return { ...row, left: on(row.start), right: on(row.end) };
  };
}

function inView(rows, view) {
  return rows.filter(({ left, right }) => right >= view.left && left <= view.right);
}

/** Names for the `marked` genes, and for the others if few are in sight, while there is room. */
function genePanel(marked, genes, view) {
  const seen = inView(genes, view);
  const rest = seen.length > MOST_GENES ? [] : seen.sort((a, b) => b.known - a.known);
  const [drawn, names] = [[], new Set()];
  for (const gene of [...inView(marked, view), ...rest]) {
    const { name, left, right } = gene;
    if (names.has(name)) continue;
    names.add(name);
    const half = (LETTER * view.perPixel * (name.length + 1)) / 2;
    const middle = (Math.max(left, view.left) + Math.min(right, view.right)) / 2;
    const centre = Math.min(Math.max(middle, view.left + half), view.right - half);
    const [low, high] = [Math.min(centre - half, left), Math.max(centre + half, right)];
    const met = drawn.filter((other) => low <= other.high && other.low <= high);
    const row = [...Array(GENE_ROWS).keys()].find((i) => met.every((other) => other.row !== i));
    if (row !== undefined) drawn.push({ ...gene, row, centre, low, high });
  }
  const color = drawn.map(({ change }) =>
    ["gain", "loss"].includes(change) ? COLOURS[change] : "#444",
  );
  const labels = {
    name: "genes",
    x: drawn.map(({ centre }) => centre),
    y: drawn.map(({ row }) => row + 0.5),
    text: drawn.map(({ name }) => literal(name)),
    mode: "text",
    textfont: { color, size: 11, style: "italic" },
    hoverinfo: "skip",
  };
  const bars = view.bars(
    drawn,
    ({ row }) => row,
    ({ name }) => name,
    { color: "#444", width: 4 },
  );
  const axis = { range: [GENE_ROWS, -0.15], visible: false };
  return { height: 20 * GENE_ROWS, traces: [bars, labels], axis };
}

/** The ideogram, with the name of each band that is wide enough. */
function bandPanel(bands, view) {
  const seen = inView(bands, view);
  const spans = seen.map(({ left, right }) => [
    Math.max(left, view.left),
    Math.min(right, view.right),
  ]);
  const x = spans.map(([left, right]) => (left + right) / 2);
  const width = spans.map(([left, right]) => right - left);
  const line = { color: "#777", width: seen.length > 100 ? 0 : 0.5 };
  const bars = {
    type: "bar",
    x,
    width,
    y: x.map(() => 1),
    hovertext: seen.map(({ name }) => literal(name)),
    hoverinfo: "text",
    marker: { color: seen.map(({ stain }) => STAINS[stain] ?? "#eee"), line },
  };
  const names = {
    x,
    y: x.map(() => 0.5),
    text: seen.map(({ band }, i) =>
      width[i] > LETTER * view.perPixel * band.length ? literal(band) : "",
    ),
    textfont: {
      size: 10,
      color: seen.map(({ stain }) => (/75|100/.test(stain) ? "#fff" : "#000")),
    },
    mode: "text",
    hoverinfo: "skip",
  };
  return { height: 14, traces: [bars, names], axis: { range: [0, 1], visible: false } };
}

/** Gives the panels of annotation for a view of this axis. */
function tracks(annotation, axis, marked) {
  const [genes, bands] = [annotation.genes, annotation.bands].map((rows) => rows.map(placer(axis)));
  return (view) => [
    ...(genes.length ? [genePanel(marked, genes, view)] : []),
    ...(bands.length && view.chromosome >= 0 ? [bandPanel(bands, view)] : []),
  ];
}
