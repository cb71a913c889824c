// Puts cards in layers from left to right. A link that skips a layer gets a lane there, so it passes behind no card.

const HEAD = 52;
const LINE = 16;
const ROW = 24;
const GAP = { x: 40, y: 24, lane: 9 };
const WIDTH = { least: 110, title: 200, most: 240 };

let ruler;

function textWidth(text, font) {
  ruler ??= { pen: document.createElement("canvas").getContext("2d"), style: getComputedStyle(document.body) };
  ruler.fonts ??= {
    title: `600 13px ${ruler.style.getPropertyValue("--sans")}`,
    small: `11px ${ruler.style.getPropertyValue("--sans")}`,
    code: `12px ${ruler.style.getPropertyValue("--mono")}`,
  };
  if (ruler.font !== font) ruler.pen.font = ruler.fonts[(ruler.font = font)];
  return ruler.pen.measureText(text).width;
}

/** Cut in the middle, since long names mostly differ at their ends. */
function fitted(text, font, width) {
  const full = textWidth(text, font);
  if (full <= width + 1) return text;
  const letters = [...text];
  for (let keep = Math.floor((letters.length * width) / full); keep > 2; keep--) {
    const cut = `${letters.slice(0, keep >> 1).join("")}…${letters.slice(-((keep + 1) >> 1)).join("")}`;
    if (textWidth(cut, font) <= width) return cut;
  }
  return "…";
}

const subtitle = (asset) =>
  printable(asset.owners[0] ?? kindOf(asset.role).noun) +
  (asset.owners.length > 1 ? ` +${asset.owners.length - 1}` : "");
const rowY = (card, row) => card.y + (row < 0 ? card.head / 2 : card.head + 4 + (row + 0.5) * ROW);

/** A long name goes on two lines, broken between the words nearest to its middle. */
function titleLines(label) {
  if (textWidth(label, "title") + 24 <= WIDTH.title) return [label];
  const breaks = [...label.matchAll(/[._/ -]+(?=[^._/ -])/g)].map((found) => found.index + found[0].length);
  const [at] = breaks.sort((one, other) => Math.abs(2 * one - label.length) - Math.abs(2 * other - label.length));
  return at ? [label.slice(0, at), label.slice(at)] : [label];
}

function measure(card) {
  card.lines = titleLines(card.asset.label);
  card.head = HEAD + LINE * (card.lines.length - 1);
  const rows = card.rows.length + Boolean(card.left);
  card.height = card.head + (rows ? rows * ROW + 8 : 0);
  const widths = [
    ...card.lines.map((line) => textWidth(line, "title") + 24),
    Math.min(textWidth(subtitle(card.asset), "small") + 46, 180),
    ...card.rows.map(
      (row) =>
        textWidth(row.label, "code") +
        24 +
        (row.type && card.isFocus ? Math.min(textWidth(row.type, "small"), 70) + 12 : 0),
    ),
  ];
  card.width = Math.ceil(Math.min(Math.max(WIDTH.least, ...widths), WIDTH.most));
}

/** Sets each card's `rank`. The link that closes a cycle is left to run backwards. */
function rankCards({ cards, links }) {
  const leaving = Map.groupBy(links, (link) => link.source);
  const [sorted, entered] = [[], new Set()];
  const visit = (card) => {
    if (entered.has(card)) return;
    entered.add(card);
    for (const link of leaving.get(card) ?? []) visit(link.target);
    sorted.push(card);
  };
  cards.forEach(visit);
  sorted.reverse().forEach((card, turn) => Object.assign(card, { turn, rank: 0 }));
  const after = (card) => (leaving.get(card) ?? []).map((link) => link.target).filter((one) => one.turn > card.turn);
  for (const card of sorted) for (const next of after(card)) next.rank = Math.max(next.rank, card.rank + 1);
  // A source stands as near to its readers as it can.
  for (const card of sorted.reverse()) {
    if (card.way === "up" && after(card).length) card.rank = Math.min(...after(card).map((one) => one.rank)) - 1;
  }
}

/** Cards and lanes by layer, each with its ties to the layers beside it. Links from one row share their lanes. */
function layersOf({ cards, links }) {
  const layers = [];
  const place = (node) => {
    (layers[node.rank] ??= []).push(Object.assign(node, { y: 0, ties: [] }));
    return node;
  };
  cards.forEach(place);
  const lanes = new Map();
  const offset = (node, row) => (node.asset ? rowY(node, row) - node.y : 0);
  for (const link of links) {
    link.lanes = [];
    for (let rank = link.source.rank + 1; rank < link.target.rank; rank++) {
      const key = [link.source.asset.number, link.from, link.hops[0].edge.use === "value", rank].join();
      link.lanes.push(entry(lanes, key, () => place({ rank, height: 0 })));
    }
    const chain = link.source.rank < link.target.rank ? [link.source, ...link.lanes, link.target] : [];
    chain.slice(1).forEach((right, at) => {
      const left = chain[at];
      const drop = offset(left, link.from) - offset(right, link.to);
      left.ties.push({ other: right, shift: -drop });
      right.ties.push({ other: left, shift: drop });
    });
  }
  return layers.filter(Boolean);
}

/** Puts nodes as near to where they wish to be as their order allows: those that collide move as one block. */
function settle(layer) {
  const blocks = [];
  let top = 0;
  layer.forEach((node, at) => {
    node.top = top;
    top += node.height + (node.asset || layer[at + 1]?.asset ? GAP.y : GAP.lane);
    let block = { sum: node.wish - node.top, nodes: [node] };
    while (blocks.length && blocks.at(-1).sum / blocks.at(-1).nodes.length > block.sum / block.nodes.length) {
      const above = blocks.pop();
      block = { sum: above.sum + block.sum, nodes: above.nodes.concat(block.nodes) };
    }
    blocks.push(block);
  });
  for (const { sum, nodes } of blocks) for (const node of nodes) node.y = Math.round(node.top + sum / nodes.length);
}

const mean = (numbers) => numbers.reduce((sum, one) => sum + one) / numbers.length;

function sweep(layers, counts, reorder) {
  for (const layer of layers) {
    for (const node of layer) {
      const ties = node.ties.filter((tie) => counts(tie.other, node));
      node.wish = ties.length ? mean(ties.map((tie) => tie.other.y + tie.shift)) : node.y;
      node.middle = ties.length ? mean(ties.map((tie) => tie.other.y + tie.other.height / 2)) : node.y;
    }
    if (reorder) layer.sort((one, other) => one.middle - other.middle);
    settle(layer);
  }
}

/** Gives cards and lanes their `x` and `y`, and the scene its `bounds`. */
function layOut(scene) {
  scene.cards.forEach(measure);
  rankCards(scene);
  const layers = layersOf(scene);
  for (let round = 0; round < 4; round++) {
    sweep(layers, (other, node) => other.rank < node.rank, true);
    sweep(layers.toReversed(), (other, node) => other.rank > node.rank, true);
  }
  sweep(layers, (other, node) => other.rank < node.rank, true);
  for (let round = 0; round < 6; round++) sweep(round % 2 ? layers : layers.toReversed(), () => true, false);
  // Last, all lines up outward from the focus, so that a chain runs level.
  const middle = layers.findIndex((layer) => layer.includes(scene.cards[0]));
  sweep(layers.slice(middle + 1), (other, node) => other.rank < node.rank, false);
  sweep(layers.slice(0, middle).reverse(), (other, node) => other.rank > node.rank, false);
  let x = 0;
  for (const layer of layers) {
    const width = Math.max(...layer.map((node) => node.width ?? 0));
    for (const node of layer) Object.assign(node, { x, width });
    // Links that are many or steep need room to be told apart.
    const rises = layer.flatMap((node) =>
      node.ties
        .filter(({ other }) => other.rank > node.rank)
        .map(({ other, shift }) => Math.abs(other.y + shift - node.y)),
    );
    x += width + GAP.x + Math.min(3 * rises.length + Math.max(0, ...rises) / 8, 90);
  }
  const nodes = layers.flat();
  const top = Math.min(...nodes.map((node) => node.y)) - 12;
  const bottom = Math.max(...nodes.map((node) => node.y + node.height));
  scene.bounds = {
    x: -24,
    y: top,
    width: Math.max(...nodes.map((node) => node.x + node.width)) + 48,
    height: bottom - top,
  };
  return scene;
}
