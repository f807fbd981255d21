// One sample: what was found, its genome view, genes and segments.

/** These findings come last, unless they are cautions. */
const CHECKS = ["Baseline", "Sex", "Alleles", "Noise", "Convergence"];
const PLACE_COLUMNS = [
  { key: "chrom", title: "Chr", sortKey: "left" },
  { key: "start", title: "Start", format: whole },
  { key: "end", title: "End", format: whole },
];
const SEGMENT_COLUMNS = [
  PLACE_COLUMNS[0],
  { key: "call", title: "Call", colour: "call" },
  { key: "probability", title: "Probability", format: chance },
  ...PLACE_COLUMNS.slice(1),
  { key: "megabases", title: "Mb", format: (size) => size.toFixed(size < 1 ? 3 : 1) },
  { key: "n_probes", title: "Probes", format: whole },
  { key: "mean", title: "Log2 ratio", format: fixed(2) },
  { key: "interval", title: "95% interval", sortKey: "mean_low" },
  { key: "copies", title: "Copies", format: whole },
  ...ALLELE_COLUMNS,
  { key: "cell_fraction", title: "In cells", format: (share) => `${Math.round(100 * share)}%` },
  { key: "event", title: "Note" },
];

/** The lines of the opening, whose genes and arms are buttons. */
function openingLines(sample, reveal) {
  const place = placer(sample.axis);
  return sample.opening.map(([topic, change, items, rest]) => {
    const parts = items.flatMap(([label, note, chrom, start, end, unprobed]) => {
      const onclick = () => reveal(place({ chrom, start, end, name: label }));
      const name = element("button", { className: change, onclick }, label);
      const figures = element("small", {}, unprobed ? "†" : "", note && ` (${note})`);
      return [element("span", { className: "item" }, name, figures), " "];
    });
    return [topic, element("span", {}, ...parts, rest)];
  });
}

/** Whether the sample can be trusted, and if not, why. */
function verdict(findings) {
  const cautions = findings.filter(([, , caution]) => caution);
  const text = cautions.length
    ? "In doubt. Confirm a finding by other means before you rely on it."
    : "The sample passes every check; they are listed below.";
  return [["Quality", text, cautions.length > 0], ...cautions];
}

function segmentRows(sample) {
  const place = placer(sample.axis);
  return rowsOf(sample.segments).map((row) => ({
    ...place(row),
    ...alleleCells(row),
    call: row.call ?? "undetermined",
    event: row.event?.replace("_", " "),
    megabases: (row.end - row.start + 1) / 1e6,
    interval: `${row.mean_low.toFixed(2)} to ${row.mean_high.toFixed(2)}`,
  }));
}

function showSegments(segments, reveal) {
  const withNormal = byId("with-normal");
  withNormal.onchange = () => {
    const rows = segments.filter(
      (row) => withNormal.checked || row.call !== "normal" || row.p_loh > 0.5,
    );
    showTable(byId("segments"), SEGMENT_COLUMNS, rows, reveal);
  };
  withNormal.onchange();
}

/** `others` are further samples of its patient. */
async function showSample(sample, others, annotation, views) {
  const [genes, segments] = [geneRows(sample, annotation.genes), segmentRows(sample)];
  const items = sample.opening.flatMap(([, , own]) => own);
  const named = new Set(items.flatMap(([label]) => label.split(", ")));
  const marked = genes.filter(
    ({ name, finding }) => named.has(name) && !UNALTERED.includes(finding),
  );
  function reveal(row) {
    const { left, right } = row;
    if (Number.isNaN(left)) return;
    if (row.finding) marked.unshift(row);
    const before = sample.x[Math.max(countBelow(sample.x, left) - 15, 0)];
    views[0].reveal(left, right, Math.max((right - left) / 2, left - before));
  }
  byId("sample").hidden = false;
  byId("sample-name").textContent = sample.name;
  const checks = sample.findings.filter(([topic]) => CHECKS.includes(topic));
  const about = (wanted) => sample.findings.filter(([topic]) => topic === wanted);
  const tumour = [...about("Tumour"), ...sample.rivals];
  const rest = sample.findings.filter((each) => ![...checks, ...tumour].includes(each));
  const lines = [...verdict(sample.findings), ...tumour, ...openingLines(sample, reveal), ...rest];
  showFindings(byId("opening"), [...new Set(lines)]);
  showFindings(
    byId("findings"),
    checks.filter(([, , caution]) => !caution),
  );
  byId("no-purity").hidden = segments.some((row) => row.copies != null);
  byId("copies").hidden = !segments.some((row) => row.state);
  byId("undetermined").hidden = !sample.call.includes(CALLS.indexOf("undetermined"));
  byId("unprobed").hidden = !items.some((item) => item.at(-1));
  byId("others").hidden = !others.length;
  byId("wave").hidden = !sample.wave;
  byId("thinned").textContent =
    sample.x.length < sample.n_probes
      ? `To keep the file small, ${whole(sample.x.length)} of ${whole(sample.n_probes)} probes ` +
        "are drawn. Every segment is here, and was called from all of them."
      : "";
  byId("gene-section").hidden = !genes.length;
  byId("no-genes").hidden = genes.length > 0;
  byId("some-genes").hidden = sample.all_genes;
  showGenes(genes, compared(genes, others, annotation.genes), reveal);
  showSegments(segments, reveal);
  const annotated = tracks(annotation, sample.axis, marked);
  const together = others.length && strips([sample, ...others]);
  const panels = (view) => [
    ...samplePanels(sample, segments, view),
    ...(others.length ? [together(view)] : []),
    ...annotated(view),
  ];
  await loadViews(views, sample.axis, panels);
}
