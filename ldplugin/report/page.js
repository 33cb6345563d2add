// Shows the data of page.py. Whatever comes from the link reaches the page as text nodes or canvas text, never as markup.
"use strict";

const RESULTS_LISTED = 100;
const DIAGNOSTICS_LISTED = 500;
const LABEL_HEIGHT = 15;
const MATRIX_MARGIN = 24;
const MOST_MATRIX_CELLS = 128;

const byId = (id) => document.getElementById(id);
const figure = (number) => number.toLocaleString("en");
const plural = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, text, onClick) {
  const made = document.createElement(tag);
  made.textContent = text;
  if (onClick) made.addEventListener("click", onClick);
  return made;
}

function unpack(block) {
  const text = atob(block);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function load() {
  const [index, ...blocks] = byId("data").textContent.split("\n");
  const data = await unpack(index), unpacked = [];
  data.textOf = async ({ place }) => {
    const block = Math.floor(place / data.textsPerBlock);
    return (await (unpacked[block] ??= unpack(blocks[block])))[place % data.textsPerBlock];
  };
  data.symbols = data.symbols.map(([number, object, homes, weight], place) => (
    { number, name: data.names[number], object: data.objects[object] ?? "", homes, weight, place }
  ));
  data.symbols.sort((one, other) => other.weight - one.weight);
  data.byName = new Map();
  for (const symbol of data.symbols) append(data.byName, symbol.number, symbol);
  return data;
}

function append(map, key, value) {
  if (map.has(key)) map.get(key).push(value);
  else map.set(key, [value]);
}

// Explanations and the search.

async function explain(data, symbols, reveal = true) {
  data.wanted = symbols;
  byId("explanation").ariaBusy = true;
  const pieces = (await Promise.all(symbols.map(data.textOf))).join("\n").split("\0");
  if (data.wanted !== symbols) return; // a later request has overtaken this one
  byId("explanation").ariaBusy = false;
  byId("explanation").replaceChildren(...pieces.map((piece, at) => {
    if (at % 2 === 0) return piece;
    const link = element("a", data.names[piece], (event) => {
      event.preventDefault();
      explain(data, data.byName.get(Number(piece)) ?? symbols);
    });
    link.href = "#";
    return link;
  }));
  if (reveal) byId("explanation").scrollIntoView({ block: "nearest" });
}

// The parts of a glob must occur in order, which needs no backtracking however long the name is.
function contains(text, parts) {
  let at = 0;
  for (const part of parts) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return true;
}

function search(data) {
  const query = byId("search").value.trim();
  const parts = query.toLowerCase().split(/[*?]/);
  data.keys ??= query ? data.symbols.map(({ name, number }) => `${name}\n${data.mangled[number]}`.toLowerCase()) : null;
  const found = query ? data.symbols.filter((_, at) => contains(data.keys[at], parts)) : data.symbols;
  const isExact = ({ name, number }) => name === query || name.startsWith(`${query}(`) || data.mangled[number] === query;
  const exact = query ? found.filter(isExact) : [];
  const shown = [...new Set([...exact, ...found.slice(0, RESULTS_LISTED)])].slice(0, RESULTS_LISTED);
  byId("count").textContent = plural(found.length, "symbol") + (found.length > shown.length ? ", largest first" : "");
  byId("results").replaceChildren(...shown.map((symbol) => {
    const button = element("button", symbol.name, () => explain(data, [symbol]));
    button.append(element("span", symbol.object));
    const item = element("li", "");
    item.append(button);
    return item;
  }));
  explain(data, shown.slice(0, 1), false);
}

function showDiagnostics(data) {
  const rank = ([severity]) => ["error", "warning", "note"].indexOf(severity);
  const sorted = [...data.diagnostics].sort((one, other) => rank(one) - rank(other));
  const items = sorted.slice(0, DIAGNOSTICS_LISTED).map(([severity, code, message, numbers]) => {
    const item = element("li", "");
    item.className = severity;
    item.append(element("b", `${severity}: `), `${message} [${code}]`);
    const symbols = data.byName.get(numbers[0]);
    if (symbols) item.append(element("button", "Explain", () => explain(data, symbols)));
    return item;
  });
  const more = sorted.length - items.length;
  if (more || !items.length) items.push(element("li", more ? `And ${figure(more)} more.` : "None."));
  byId("diagnostics").replaceChildren(...items);
}

// The pictures.

function prepare(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return { pen, width, height };
}

function group(label, children) {
  children.sort((one, other) => other.weight - one.weight);
  return { label, children, weight: children.reduce((sum, child) => sum + child.weight, 0) };
}

function buildTree(data) {
  const partitions = data.partitions.map(() => new Map());
  for (const symbol of data.symbols) {
    const leaf = { label: symbol.name, weight: Math.max(symbol.weight, 1), symbol };
    for (const home of symbol.homes) append(partitions[home], symbol.object, leaf);
  }
  const hues = new Map(data.objects.map((name, at) => [name, (210 + at * 137.5) % 360]));
  const groups = partitions.map((objects, index) => group(
    `partition ${index}`,
    [...objects].map(([name, leaves]) => ({ ...group(name, leaves), hue: hues.get(name) })),
  ));
  return group("", groups.filter((partition) => partition.weight));
}

// Lays the children out in rows along the shorter side, each as long as that makes its boxes more nearly square.
function squarify({ children, weight }, { x, y, width, height }, visit) {
  let left = weight;
  for (let first = 0; first < children.length && width * height > 0;) {
    const side = Math.min(width, height), scale = width * height / left;
    const skew = (sum, last) => {
      const depth = sum * scale / side;
      return Math.max(children[first].weight * scale / depth ** 2, depth ** 2 / (children[last].weight * scale));
    };
    let end = first + 1, sum = children[first].weight;
    while (end < children.length && skew(sum + children[end].weight, end) <= skew(sum, end - 1)) {
      sum += children[end++].weight;
    }
    const depth = sum * scale / side, upright = width >= height;
    for (let offset = 0; first < end; first++) {
      const length = side * children[first].weight / sum;
      visit(children[first], upright
        ? { x, y: y + offset, width: depth, height: length }
        : { x: x + offset, y, width: length, height: depth });
      offset += length;
    }
    if (upright) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
    left -= sum;
  }
}

function drawTreemap(data, path) {
  const canvas = byId("treemap"), note = byId("treemap-note");
  const { pen, width, height } = prepare(canvas);
  const boxes = [];
  const draw = (trail, box) => {
    if (box.width * box.height < 6) return;
    const item = trail.at(-1), hue = trail[2]?.hue;
    pen.fillStyle = hue === undefined ? "#39424e" : `hsl(${hue} 48% ${item.symbol ? 84 : 70}%)`;
    pen.fillRect(box.x + 0.5, box.y + 0.5, box.width - 1, box.height - 1);
    boxes.push({ trail, ...box });
    const labelled = box.width > 40 && box.height > (item.symbol ? 1 : 2.5) * LABEL_HEIGHT;
    if (labelled) {
      const room = Math.floor((box.width - 8) / 6.2);
      // A partition can do with its number, and an object without its folder and archive.
      const brief = item.symbol ? item.label : item.label.match(/([^ /(]*?)\)?$/)[1];
      const label = [item.label, brief].find((text) => text.length <= room) ?? `${brief.slice(0, room - 1)}…`;
      pen.fillStyle = hue === undefined ? "#fff" : "#1c2128";
      pen.fillText(label, box.x + 4, box.y + LABEL_HEIGHT / 2 + 1.5, box.width - 8);
    }
    const top = labelled ? LABEL_HEIGHT + 1 : 1;
    const inner = { x: box.x + 1, y: box.y + top, width: box.width - 2, height: box.height - top - 1 };
    if (item.children && inner.width > 0) squarify(item, inner, (child, place) => draw([...trail, child], place));
  };
  squarify(path.at(-1), { x: 0, y: 0, width, height }, (child, box) => draw([...path, child], box));

  const describe = (trail) => `${plural(trail.at(-1).symbol?.weight ?? trail.at(-1).weight, data.unit)}: `
    + trail.slice(1).map((item) => item.label).join(" › ");
  const hint = path.length > 1 ? describe(path) : `Area is ${data.unit}s. Click a symbol to explain it, or a heading to zoom in.`;
  const trailAt = ({ offsetX, offsetY }) => boxes.findLast(
    (box) => offsetX >= box.x && offsetX < box.x + box.width && offsetY >= box.y && offsetY < box.y + box.height,
  )?.trail;
  note.textContent = hint;
  canvas.onmouseleave = () => { note.textContent = hint; };
  canvas.onmousemove = (event) => {
    const trail = trailAt(event);
    note.textContent = trail ? describe(trail) : hint;
  };
  canvas.onclick = (event) => {
    const trail = trailAt(event);
    if (trail?.at(-1).symbol) explain(data, [trail.at(-1).symbol]);
    else if (trail) drawTreemap(data, trail);
  };
  byId("back").hidden = path.length === 1;
  byId("back").onclick = () => drawTreemap(data, path.slice(0, 1));
  data.path = path;
}

function drawMatrix(data) {
  const canvas = byId("matrix"), note = byId("matrix-note");
  const { pen, width, height } = prepare(canvas);
  const total = data.partitions.length, perCell = Math.ceil(total / MOST_MATRIX_CELLS), cells = Math.ceil(total / perCell);
  const counts = new Float64Array(cells * cells);
  for (const [from, to, count] of data.edges) counts[Math.floor(from / perCell) * cells + Math.floor(to / perCell)] += count;
  const most = counts.reduce((one, other) => Math.max(one, other), 1);
  const side = (Math.min(width, height) - MATRIX_MARGIN - 6) / cells, gap = side > 6 ? 1 : 0;
  counts.forEach((count, at) => {
    const x = MATRIX_MARGIN + at % cells * side, y = MATRIX_MARGIN + Math.floor(at / cells) * side;
    const depth = Math.log1p(count) / Math.log1p(most);
    pen.fillStyle = count ? `hsl(213 70% ${92 - 62 * depth}%)` : "#f1f3f5";
    pen.fillRect(x, y, side - gap, side - gap);
    pen.textAlign = "center";
    pen.fillStyle = depth > 0.6 ? "#fff" : "#1c2128";
    if (count && side > 30) pen.fillText(figure(count), x + side / 2, y + side / 2);
  });
  pen.fillStyle = "#59636e";
  for (let cell = 0; cell < cells; cell += Math.ceil(26 / side)) {
    const middle = MATRIX_MARGIN + (cell + 0.5) * side;
    pen.fillText(cell * perCell, middle, MATRIX_MARGIN / 2);
    pen.fillText(cell * perCell, MATRIX_MARGIN / 2, middle);
  }
  const hint = `${plural(counts.reduce((sum, count) => sum + count, 0), "edge")}, from row to column`;
  const span = (cell) => perCell > 1 ? `${cell * perCell}–${Math.min((cell + 1) * perCell, total) - 1}` : cell;
  note.textContent = hint;
  canvas.onmouseleave = () => { note.textContent = hint; };
  canvas.onmousemove = ({ offsetX, offsetY }) => {
    const [to, from] = [offsetX, offsetY].map((offset) => Math.floor((offset - MATRIX_MARGIN) / side));
    const inside = Math.min(from, to) >= 0 && Math.max(from, to) < cells;
    note.textContent = inside ? `${plural(counts[from * cells + to], "edge")} from ${span(from)} to ${span(to)}` : hint;
  };
}

async function main() {
  const data = await load();
  document.title = byId("title").textContent = `Link of ${data.output}`;
  const size = data.partitions.reduce((sum, each) => sum + each, 0);
  const figures = [[data.symbols.length, "symbol"], [data.partitions.length, "partition"], [size, data.unit]];
  byId("summary").textContent = [figures.map((pair) => plural(...pair)).join(", "), ...data.remarks].join(" · ");
  showDiagnostics(data);
  byId("search").addEventListener("input", () => search(data));
  search(data);
  byId("pictures").hidden = !data.partitions.length;
  if (data.partitions.length) {
    data.path = [buildTree(data)];
    const draw = () => { drawTreemap(data, data.path); drawMatrix(data); };
    addEventListener("resize", draw);
    draw();
  }
  document.body.dataset.ready = Math.round(performance.now());
}

main().catch((error) => { byId("summary").textContent = `The report cannot be shown: ${error}`; });
