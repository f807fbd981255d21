// The page: the cohort's overview if there is one, and one sample at a time.

const QUALITY_COLUMNS = [
  { key: "sample", title: "Sample" },
  { key: "cautions", title: "Look at" },
  { key: "n_probes", title: "Probes", format: whole },
  { key: "fraction_altered", title: "Altered", format: percent },
  { key: "noise", title: "Noise", format: fixed(3) },
  { key: "waviness", title: "Waviness", format: fixed(3) },
  { key: "baseline", title: "Baseline", format: fixed(2) },
  { key: "sex", title: "Sex" },
  { key: "rhat", title: "R-hat", format: fixed(2) },
];
const RECURRENT_COLUMNS = [
  PLACE_COLUMNS[0],
  { key: "alteration", title: "Change", coloured: true },
  { key: "frequency", title: "Frequency", format: percent },
  { key: "q_value", title: "q-value", format: (q) => q.toPrecision(2) },
  { key: "kind", title: "Kind" },
  ...PLACE_COLUMNS.slice(1),
];

function frequencyFigure(cohort, view) {
  const describe = (i) =>
    `${literal(view.placeOf(cohort.x[i]))}<br>gained in ${percent(cohort.gain[i] / 1000)}` +
    `<br>lost in ${percent(cohort.loss[i] / 1000)}`;
  const yaxis = {
    range: [-1, 1],
    fixedrange: true,
    tickvals: [-1, -0.5, 0, 0.5, 1],
    ticktext: ["Loss<br>100%", "50%", "0", "50%", "Gain<br>100%"],
  };
  return { traces: view.mirrored(cohort, describe, "y"), axes: { yaxis } };
}

async function showCohort(cohort, chooseSample) {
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
  const view = new GenomeView(byId("frequency"), 280);
  showTable(byId("recurrent"), RECURRENT_COLUMNS, rowsOf(cohort.recurrent), ({ left, right }) =>
    view.reveal(left, right, Math.max(right - left, 2e7)),
  );
  await view.load(cohort.axis, () => frequencyFigure(cohort, view));
}

async function main() {
  const samples = document.querySelectorAll("script.sample");
  const view = new GenomeView(byId("genome"), 430);
  async function chooseSample(index) {
    byId("sample-choice").selectedIndex = index;
    const sample = await unpack(samples[index]);
    // A later choice may have overtaken this one.
    if (samples.length === 1 || byId("sample-choice").selectedIndex === index) {
      await showSample(sample, view);
    }
  }
  const cohort = document.querySelector("script.cohort");
  if (cohort) await showCohort(await unpack(cohort), chooseSample);
  await chooseSample(0);
  document.body.dataset.ready = Math.round(performance.now());
}

main();
