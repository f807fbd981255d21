/** The document and columns that packing.py stored in a script element. A dot nests a name. */
async function unpack(element) {
  const text = atob(element.textContent);
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let at = bytes.indexOf(10) + 1;
  const data = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)));
  for (const [name, length, least, width, rises] of data.columns) {
    const column = new Float64Array(length).fill(least);
    const [key, table] = name.split(".").reverse();
    (table ? (data[table] ??= {}) : data)[key] = column;
    for (let plane = 0; plane < width; plane++, at += length) {
      const unit = 256 ** plane;
      for (let i = 0; i < length; i++) column[i] += unit * bytes[at + i];
    }
    if (rises) for (let i = 1; i < length; i++) column[i] += column[i - 1];
  }
  return data;
}

/** A table of columns as a list of rows. */
function rowsOf(table) {
  const names = Object.keys(table);
  return table[names[0]].map((_, i) => Object.fromEntries(names.map((n) => [n, table[n][i]])));
}
