// Findings and sortable tables. Users' text enters the page as text nodes only.

const ROWS_AT_ONCE = 200;
const PRINTED_ROWS = 15;
const WHOLE = new Intl.NumberFormat("en");
const byId = (id) => document.getElementById(id);
const whole = (value) => WHOLE.format(Math.round(value));
const fixed = (digits) => (value) => Number(value.toFixed(digits)).toFixed(digits); // No -0.
/** Draws never show certainty. */
const chance = (p) => (p > 0.99 ? "> 0.99" : p < 0.01 ? "< 0.01" : p.toFixed(2));
const percent = (value) => `${(100 * value).toFixed(1)}%`;

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function showFindings(list, findings) {
  const line = ([topic, text, caution]) =>
    element(
      "div",
      { className: caution ? "caution" : "" },
      element("dt", {}, topic),
      element("dd", {}, text),
    );
  list.replaceChildren(...findings.map(line));
}

/**
 * Fill `box` with a table that sorts by any heading, and calls `choose(row)` on a click.
 * A column is {key, title, format (for numbers), sortKey, colour (the key of a class)}. Empty ones
 * are left out.
 */
function showTable(box, columns, rows, choose, none = "None.") {
  box.className = "table";
  if (!rows.length) return box.replaceChildren(element("p", {}, none));
  columns = columns.filter(({ key }) => rows.some((row) => (row[key] ?? "") !== ""));
  const body = element("tbody");
  const more = element("button", { className: "screen", onclick: extend });
  const headings = columns.map((column) => {
    const button = element("button", {}, column.title);
    const heading = element("th", { className: column.format ? "number" : "" }, button);
    heading.onclick = () => sort(column.sortKey ?? column.key, heading);
    return heading;
  });

  function cell(row, { key, format, colour }) {
    const value = row[key];
    const className = format ? "number" : (row[colour] ?? "");
    return element("td", { className }, value == null ? "" : format ? format(value) : value);
  }

  function extend() {
    for (const row of rows.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE)) {
      const onclick = () => choose(row);
      const onkeydown = (event) => event.key === "Enter" && choose(row);
      const cells = columns.map((column) => cell(row, column));
      const className = body.rows.length < PRINTED_ROWS ? "" : "screen";
      body.append(element("tr", { className, tabIndex: 0, onclick, onkeydown }, ...cells));
    }
    more.textContent = `Show more (${whole(rows.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === rows.length;
  }

  function sort(key, heading) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headings.forEach((each) => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const text = new Intl.Collator("en", { numeric: true }).compare;
    const order = (a, b) =>
      a == null || b == null
        ? (a == null) - (b == null)
        : sign * (typeof a === "string" ? text(a, b) : a - b);
    rows = [...rows].sort((a, b) => order(a[key], b[key]));
    body.replaceChildren();
    extend();
  }

  const head = element("thead", {}, element("tr", {}, ...headings));
  const cut = `The first ${PRINTED_ROWS} of ${whole(rows.length)} rows. The file has them all.`;
  const note = element("p", { className: "paper hint" }, rows.length > PRINTED_ROWS ? cut : "");
  box.replaceChildren(element("table", {}, head, body), more, note);
  extend();
}
