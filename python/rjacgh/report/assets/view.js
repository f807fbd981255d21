// A zoomable view along the genome. Each move draws only what is in sight, at the screen's detail.

const MARGIN = { l: 58, r: 6, t: 26, b: 40 };
const PANEL_GAP = 12;
/** In pixels. It fits A4 and Letter, within the margins of report.css. */
const PAPER_WIDTH = 690;
/** Tall panels are this much lower on paper. */
const PAPER_SCALE = 0.7;

/** Text that Plotly, which reads some HTML tags, shows as it is. */
const literal = (text) => text.replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`);

/** How many of the sorted numbers are under `value`. */
function countBelow(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The traces and vertical axes of panels that lie one above the other, and their height. */
function stacked(panels, scale) {
  const heights = panels.map(({ height }) => Math.max(height * scale, Math.min(height, 60)));
  const height = heights.reduce((sum, each) => sum + each + PANEL_GAP, -PANEL_GAP);
  const [traces, axes] = [[], {}];
  let top = height;
  panels.forEach((panel, i) => {
    const number = i ? i + 1 : "";
    const domain = [Math.max(top - heights[i], 0) / height, top / height];
    const look = { fixedrange: true, zeroline: false, gridcolor: "#f0f0f0" };
    axes[`yaxis${number}`] = { ...look, domain, ...panel.axis };
    traces.push(...panel.traces.map((trace) => ({ ...trace, yaxis: `y${number}` })));
    top -= heights[i] + PANEL_GAP;
  });
  return { traces, axes, height };
}

class GenomeView {
  constructor(box, onPaper) {
    this.onPaper = onPaper;
    this.choice = element("select", { ariaLabel: "Chromosome" });
    this.choice.onchange = () => this.showChromosome(this.choice.selectedIndex - 1);
    this.where = element("output");
    this.plot = element("div", { className: "plot" });
    const button = (name, onclick) => element("button", { onclick }, name);
    const controls = [
      this.choice,
      button("Zoom in", () => this.zoom(1 / 3)),
      button("Zoom out", () => this.zoom(3)),
      button("Whole genome", () => this.showChromosome(-1)),
      this.where,
    ];
    box.append(element("div", { className: "controls" }, ...controls), this.plot);
    const refit = () => this.axis && this.plot.clientWidth && this.move(this.left, this.right);
    if (!onPaper) addEventListener("resize", refit);
  }

  /**
   * Show other data, at the same place if that is on one chromosome that they have too.
   * `panels(view)` gives what is in sight from top to bottom, each as {height, traces, axis}.
   */
  async load(axis, panels) {
    const before = this.axis && this.chromosome >= 0 ? this.chromosome : null;
    const now = before === null ? -1 : axis.chroms.indexOf(this.axis.chroms[before]);
    const shift = now < 0 ? 0 : axis.borders[now] - this.axis.borders[before];
    const isNew = !this.axis;
    Object.assign(this, { axis, panels });
    const names = ["All chromosomes", ...axis.chroms];
    this.choice.replaceChildren(...names.map((name) => element("option", {}, name)));
    await (now < 0 ? this.showChromosome(-1) : this.move(this.left + shift, this.right + shift));
    if (!isNew) return;
    this.plot.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change || "xaxis.range[1]" in change) {
        this.move(...this.plot.layout.xaxis.range);
      }
    });
    this.plot.on("plotly_doubleclick", () => this.showChromosome(-1));
  }

  chromosomeAt(x) {
    return countBelow(this.axis.borders, Math.floor(x) + 1) - 1;
  }

  placeOf(x) {
    const index = this.chromosomeAt(x);
    return `${this.axis.chroms[index]}:${whole(x - this.axis.borders[index])}`;
  }

  showChromosome(index) {
    const { borders } = this.axis;
    return index < 0 ? this.move(0, Infinity) : this.move(borders[index], borders[index + 1]);
  }

  /** Bring a stretch into sight, with some of its chromosome on either side. */
  reveal(left, right, margin) {
    const [start, end] = this.axis.borders.slice(this.chromosomeAt(left));
    this.plot.parentElement.scrollIntoView({ block: "nearest" });
    return this.move(Math.max(left - margin, start), Math.min(right + margin, end));
  }

  zoom(factor) {
    const [centre, half] = [(this.left + this.right) / 2, (this.right - this.left) / 2];
    return this.move(centre - factor * half, centre + factor * half);
  }

  move(left, right) {
    const end = this.axis.borders.at(-1);
    this.left = Math.max(Math.min(left, end - 10), 0);
    this.right = Math.min(Math.max(right, this.left + 10), end);
    const width = this.onPaper ? PAPER_WIDTH : this.plot.clientWidth;
    this.pixels = Math.max(width - MARGIN.l - MARGIN.r, 100);
    this.perPixel = (this.right - this.left) / this.pixels;
    const [first, last] = [this.chromosomeAt(this.left), this.chromosomeAt(this.right - 1)];
    this.chromosome = first === last ? first : -1;
    this.choice.selectedIndex = this.chromosome + 1;
    this.where.value = `${this.placeOf(this.left + 1)} to ${this.placeOf(this.right - 1)}`;
    const { traces, axes, height } = stacked(this.panels(this), this.onPaper ? PAPER_SCALE : 1);
    const { borders } = this.axis;
    const narrow = (this.right - this.left) / 500;
    const isWide = (border, i) => border - borders[first + i] > narrow;
    const inner = borders.slice(first + 1, last + 1).filter(isWide);
    const layout = {
      ...axes,
      width: this.pixels + MARGIN.l + MARGIN.r,
      height: height + MARGIN.t + MARGIN.b,
      margin: MARGIN,
      showlegend: false,
      hovermode: "closest",
      font: { family: "system-ui, sans-serif", size: 11 },
      xaxis: {
        range: [this.left, this.right],
        ...(first === last ? this.megabaseTicks() : this.chromosomeTicks(first, last)),
        minor: { tickvals: inner, showgrid: true, gridcolor: "#d9d9d9", ticks: "" },
        anchor: "free",
        position: 0,
        tickangle: 0,
        showgrid: false,
        zeroline: false,
      },
    };
    const config = { displaylogo: false, doubleClick: false, showTips: false };
    return Plotly.react(this.plot, traces, layout, { ...config, modeBarButtons: [["toImage"]] });
  }

  chromosomeTicks(first, last) {
    const { borders, labels } = this.axis;
    const ticks = { tickvals: [], ticktext: [], title: { text: "Chromosome" } };
    for (let i = first, taken = -Infinity; i <= last; i++) {
      const centre = (Math.max(borders[i], this.left) + Math.min(borders[i + 1], this.right)) / 2;
      const half = (3.5 * labels[i].length + 1) * this.perPixel;
      if (centre - half < taken) continue;
      taken = centre + half;
      ticks.tickvals.push(centre);
      ticks.ticktext.push(literal(labels[i]));
    }
    return ticks;
  }

  megabaseTicks() {
    const origin = this.axis.borders[this.chromosome];
    const least = Math.max(((this.right - this.left) * 70) / this.pixels, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    const name = literal(this.axis.labels[this.chromosome]);
    const ticks = { tickvals: [], ticktext: [], title: { text: `Chromosome ${name} (Mb)` } };
    const first = step * Math.ceil((this.left - origin) / step);
    for (let p = first; p + origin <= this.right; p += step) {
      ticks.tickvals.push(p + origin);
      ticks.ticktext.push(String(p / 1e6));
    }
    return ticks;
  }

  /** The first point in sight and the one after the last, with one more on each side. */
  inSight(x) {
    const [first, last] = [countBelow(x, this.left), countBelow(x, this.right + 1)];
    return [Math.max(first - 1, 0), Math.min(last + 1, x.length)];
  }

  /** A stepped line through each pixel's first, last, lowest and highest point. */
  line(x, y, scale, describe) {
    const [first, last] = this.inSight(x);
    const trace = { x: [], y: [], text: [], mode: "lines", hoverinfo: "text" };
    for (let i = first, chromosome = this.chromosomeAt(x[first]); i < last; ) {
      if (chromosome !== this.chromosomeAt(x[i])) {
        chromosome = this.chromosomeAt(x[i]);
        for (const list of [trace.x, trace.y, trace.text]) list.push(null);
      }
      const start = i;
      const stop = Math.min(x[i] + this.perPixel, this.axis.borders[chromosome + 1]);
      let [low, high] = [i, i];
      for (i++; i < last && x[i] < stop; i++) {
        if (y[i] < y[low]) low = i;
        if (y[i] > y[high]) high = i;
      }
      for (const j of new Set([start, Math.min(low, high), Math.max(low, high), i - 1])) {
        trace.x.push(x[j]);
        trace.y.push(y[j] * scale);
        trace.text.push(describe(j));
      }
    }
    return trace;
  }

  /** A level bar, at least a pixel long, for each row with `left` and `right`. */
  bars(rows, y, describe, line) {
    const half = this.perPixel / 2;
    const pairs = (value) => rows.flatMap((row) => [value(row), value(row), null]);
    return {
      x: rows.flatMap(({ left, right }) => [left - half, right + half, null]),
      y: pairs(y),
      text: pairs((row) => literal(describe(row))),
      mode: "lines",
      hoverinfo: "text",
      line: { ...line, simplify: false },
    };
  }

  /** Gains above the axis and losses below it, from columns in thousandths. */
  mirrored(data, describe) {
    return ["gain", "loss"].map((call) => {
      const trace = this.line(data.x, data[call], call === "gain" ? 1e-3 : -1e-3, describe);
      const line = { color: COLOURS[call], width: 1, shape: "hvh" };
      const y = trace.y.map((value) => value ?? 0);
      // A gap between chromosomes becomes a stretch at zero, since Plotly fills across gaps.
      const gaps = trace.x.flatMap((value, i) => (value === null ? [i] : [])).reverse();
      for (const i of gaps) {
        trace.x.splice(i, 1, trace.x[i - 1], trace.x[i + 1]);
        trace.text.splice(i, 1, trace.text[i - 1], trace.text[i + 1]);
        y.splice(i, 1, 0, 0);
      }
      return { ...trace, y, line, fill: "tozeroy", fillcolor: COLOURS[call] };
    });
  }
}

/** A view for the screen, and one of the whole genome for paper. */
function viewsOf(id) {
  return [new GenomeView(byId(id), false), new GenomeView(byId(`${id}-paper`), true)];
}

/** The screen is painted before the view for paper is drawn. */
async function loadViews([screen, paper], axis, panels) {
  await screen.load(axis, panels);
  await new Promise((resolve) => setTimeout(resolve));
  await paper.load(axis, panels);
}
