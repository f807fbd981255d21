// A sample's table of genes, and the search in it.

const ALLELE_COLUMNS = [
  { key: "state", title: "Alleles", sortKey: "minor" },
  { key: "p_loh", title: "P(LOH)", format: chance },
];
const GENE_COLUMNS = [
  { key: "name", title: "Gene" },
  { key: "place", title: "Place", sortKey: "left" },
  { key: "finding", title: "Finding", sortKey: "rank", colour: "change" },
  { key: "probability", title: "Probability", format: chance },
  { key: "copies", title: "Copies", format: whole },
  ...ALLELE_COLUMNS,
  { key: "observed", title: "Observed log2", format: fixed(2) },
  { key: "mean", title: "Fitted log2", format: fixed(2) },
  { key: "n_probes", title: "Probes", format: whole },
];
const UNALTERED = ["normal", "no data", "undetermined", "not assessed"];

/** What a gene or segment has in those columns, where its alleles are known. */
function alleleCells({ copies, minor, p_loh, p_state }) {
  return minor == null
    ? { p_loh: null }
    : { state: `${copies - minor}+${minor}${p_state > 0.5 ? "" : "?"}`, p_loh };
}

/** Every gene of the report with what this sample says of it, the weightiest first. */
function geneRows(sample, genes) {
  const place = placer(sample.axis);
  const rows = genes.map((gene, number) => ({
    number,
    ...place(gene),
    place: gene.band ?? `${gene.chrom}:${(gene.start / 1e6).toFixed(2)} Mb`,
    finding: sample.all_genes ? "no data" : "not assessed",
  }));
  const assessed = Array.from(sample.genes?.row ?? [], (gene, i) => {
    const row = rows[gene];
    row.rank = sample.genes.finding[i];
    [row.finding, row.change] = FINDINGS[row.rank];
    row.n_probes = sample.genes.n_probes[i];
    for (const key of ["probability", "observed", "mean", "copies", "minor", "p_loh", "p_state"]) {
      const value = sample.genes[key][i];
      row[key] = value === MISSING ? null : value / 1000;
    }
    return Object.assign(row, alleleCells(row));
  });
  return [...assessed, ...rows.filter((row) => row.rank === undefined)];
}

/** The rows that match any of the words, whatever their case: whole names, then starts, then parts. */
function search(rows, text) {
  const words = text
    .toUpperCase()
    .split(/[,;\s]+/)
    .filter(Boolean);
  const whole = text.trim().toUpperCase();
  const found = [[], [], []];
  for (const row of rows) {
    const name = row.name.toUpperCase();
    if (name === whole || words.includes(name)) found[0].push(row);
    else if (words.some((word) => name.startsWith(word))) found[1].push(row);
    else if (
      words.some((word) => name.includes(word) || row.band?.toUpperCase().startsWith(word))
    ) {
      found[2].push(row);
    }
  }
  return found.flat();
}

/** Lists the altered genes, or those that are searched for. Enter shows the first. `further` are more columns. */
function showGenes(rows, further, reveal) {
  const box = byId("search");
  const listed = () =>
    box.value.trim()
      ? search(rows, box.value)
      : rows.filter((row) => !UNALTERED.includes(row.finding));
  box.oninput = () => {
    const none = box.value.trim()
      ? "No gene of this report has such a name."
      : "No gene is altered.";
    showTable(byId("genes"), [...GENE_COLUMNS, ...further], listed(), reveal, none);
  };
  box.onkeydown = (event) => {
    const [first] = event.key === "Enter" ? listed() : [];
    if (first) reveal(first);
  };
  box.oninput();
}
