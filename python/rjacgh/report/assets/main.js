// The page: the cohort's overview if there is one, and one sample at a time.

const QUALITY_COLUMNS = [
  { key: "sample", title: "Sample" },
  { key: "patient", title: "Patient" },
  { key: "cautions", title: "Look at" },
  { key: "purity", title: "Purity", format: fixed(2) },
  { key: "ploidy", title: "Ploidy", format: fixed(1) },
  { key: "gain", title: "Amplified" },
  { key: "loss", title: "Deep deletion" },
  { key: "n_probes", title: "Probes", format: whole },
  { key: "fraction_altered", title: "Altered", format: percent },
  { key: "noise", title: "Noise", format: fixed(3) },
  { key: "waviness", title: "Waviness", format: fixed(3) },
  { key: "baseline", title: "Baseline", format: fixed(2) },
  { key: "sex", title: "Sex" },
  { key: "rhat", title: "R-hat", format: fixed(2) },
];
const RECURRENT_COLUMNS = [
  { key: "place", title: "Place", sortKey: "left" },
  { key: "alteration", title: "Change", colour: "alteration" },
  { key: "frequency", title: "Frequency", format: percent },
  { key: "q_value", title: "q-value", format: (q) => q.toPrecision(2) },
  { key: "kind", title: "Kind" },
  { key: "known", title: "Cancer genes" },
  { key: "others", title: "Others, from the peak" },
];

function frequencyPanel(cohort, view) {
  const describe = (i) =>
    `${literal(view.placeOf(cohort.x[i]))}<br>gained in ${percent(cohort.gain[i] / 1000)}` +
    `<br>lost in ${percent(cohort.loss[i] / 1000)}`;
  const axis = {
    range: [-1, 1],
    tickvals: [-1, -0.5, 0, 0.5, 1],
    ticktext: ["Loss<br>100%", "50%", "0", "50%", "Gain<br>100%"],
  };
  return { height: 220, traces: view.mirrored(cohort, describe), axis };
}

async function showCohort(cohort, annotation, chooseSample) {
  byId("cohort").hidden = false;
  showFindings(byId("cohort-findings"), cohort.findings);
  const quality = rowsOf(cohort.quality).map((row, index) => ({ ...row, index }));
  showTable(byId("quality"), QUALITY_COLUMNS, quality, async ({ index }) => {
    await chooseSample(index);
    byId("sample").scrollIntoView();
  });
  const choice = byId("sample-choice");
  choice.append(...quality.map((row) => element("option", {}, row.sample)));
  choice.onchange = () => chooseSample(choice.selectedIndex);
  byId("sample-heading").hidden = false;
  byId("recurrence").hidden = !cohort.recurrent;
  if (!cohort.recurrent) return;
  const views = viewsOf("frequency");
  const weightiest = rowsOf(cohort.recurrent).sort(
    (a, b) => (a.kind === "broad") - (b.kind === "broad") || a.q_value - b.q_value,
  );
  showTable(byId("recurrent"), RECURRENT_COLUMNS, weightiest, ({ left, right }) =>
    views[0].reveal(left, right, Math.max(right - left, 2e7)),
  );
  const [place, known] = [placer(cohort.axis), annotation.genes.filter((gene) => gene.known)];
  const marked = weightiest.flatMap((region) =>
    known
      .filter(({ name }) => region.known.split(", ").includes(name))
      .map((gene) => ({ ...place(gene), change: region.alteration })),
  );
  const annotated = tracks(annotation, cohort.axis, marked);
  const panels = (view) => [frequencyPanel(cohort, view), ...annotated(view)];
  await loadViews(views, cohort.axis, panels);
}

async function main() {
  const samples = document.querySelectorAll("script.sample");
  const { genes, bands } = await unpack(document.querySelector("script.annotation"));
  const annotation = { genes: genes ? rowsOf(genes) : [], bands: bands ? rowsOf(bands) : [] };
  const views = viewsOf("genome");
  const overview = document.querySelector("script.cohort");
  const cohort = overview && (await unpack(overview));
  async function chooseSample(index) {
    byId("sample-choice").selectedIndex = index;
    byId("sample").className = "";
    const numbers = [index, ...relatives(cohort?.quality.patient ?? [], index)];
    const [sample, ...others] = await Promise.all(numbers.map((i) => unpack(samples[i])));
    // A later choice may have overtaken this one.
    if (samples.length === 1 || byId("sample-choice").selectedIndex === index) {
      await showSample(sample, others, annotation, views);
    }
  }
  if (cohort) await showCohort(cohort, annotation, chooseSample);
  await chooseSample(cohort?.first ?? 0);
  // Many people's samples print without any one of them, until the reader chooses it.
  if (cohort?.recurrent) byId("sample").className = "screen";
  document.body.dataset.ready = Math.round(performance.now());
}

main();
