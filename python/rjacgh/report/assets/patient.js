// A patient's other samples, beside the one that is shown.

/** Of the others, this many are drawn, and this many have a column in the table of genes. */
const [MOST_DRAWN, MOST_COLUMNS] = [11, 4];
const STRIP_COLOURS = { ...COLOURS, normal: "#e6e6e6", LOH: "#56B4E9" };

/** The numbers of the other samples of this one's patient: those nearest to it in the report. */
function relatives(patients, index) {
  const others = [...patients.keys()].filter(
    (i) => i !== index && patients[i] != null && patients[i] === patients[index],
  );
  const nearest = others.sort((a, b) => Math.abs(a - index) - Math.abs(b - index));
  return nearest.slice(0, MOST_DRAWN).sort((a, b) => a - b);
}

/** Gives the panel with a strip of calls for each sample. The first is the one that is shown. */
function strips(samples) {
  const { axis } = samples[0];
  const [place, chroms] = [
    placer(axis),
    new Map(axis.labels.map((name, i) => [name, axis.chroms[i]])),
  ];
  const rows = samples.flatMap((sample, strip) => {
    const labels = new Map(sample.axis.chroms.map((name, i) => [name, sample.axis.labels[i]]));
    return segmentRows(sample).map((row) => ({
      ...place({ ...row, chrom: chroms.get(labels.get(row.chrom)) }),
      strip,
      kind: row.call === "normal" && row.p_loh > 0.5 ? "LOH" : row.call,
    }));
  });
  return (view) => {
    const seen = inView(rows, view);
    const kinds = ["normal", "undetermined", "LOH", "loss", "gain"];
    const traces = kinds.map((kind) => {
      const own = seen.filter((row) => row.kind === kind);
      const line = { color: STRIP_COLOURS[kind], width: 11 };
      const text = (row) => `${samples[row.strip].name}: ${kind} ${row.state ?? ""}`;
      return { name: kind, ...view.bars(own, (row) => row.strip, text, line) };
    });
    const ticktext = samples.map(({ name }) =>
      literal(name.length > 8 ? `…${name.slice(-7)}` : name),
    );
    const ticks = { tickvals: [...samples.keys()], ticktext, showgrid: false };
    const range = [samples.length - 0.5, -0.5];
    return { height: 16 * samples.length, traces, axis: { range, ...ticks } };
  };
}

/** Adds to the `rows` what the other samples say of each gene, and gives those columns. */
function compared(rows, others, genes) {
  return others.slice(0, MOST_COLUMNS).map((other, i) => {
    const theirs = new Map(geneRows(other, genes).map((row) => [row.number, row]));
    for (const row of rows) {
      const { finding, change, state } = theirs.get(row.number);
      row[`other${i}`] = state ?? finding;
      row[`change${i}`] = change;
    }
    return { key: `other${i}`, title: `In ${other.name}`, colour: `change${i}` };
  });
}
