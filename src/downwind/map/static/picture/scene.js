// Chooses what is drawn: a neighbourhood, or a field's path. All else waits behind a button.

const WAYS = ["up", "down"];
const LAYER = 7;
const NEIGHBOURHOOD = 2;
const PATH = 22;
const STEP = 12;
const ROWS = 8;
const FOCUS_ROWS = 12;

/** For each asset, those that the walk goes on to. */
function onward(reached, way) {
  const next = new Map();
  for (const { asset, hops, wholes } of reached.values()) {
    for (const origin of new Set(hops.map((hop) => originOf(hop, way)).concat(wholes))) {
      if (origin !== asset) entry(next, origin, () => new Set()).add(asset);
    }
  }
  return next;
}

function neighbourhood(focus, next) {
  const chosen = new Set([focus]);
  let layer = [focus];
  for (let depth = 0; depth < NEIGHBOURHOOD; depth++) {
    const all = [...new Set(layer.flatMap((asset) => [...(next.get(asset) ?? [])]))].filter((one) => !chosen.has(one));
    if (depth && all.length > LAYER) break;
    layer = all.sort(byImportance).slice(0, LAYER);
    for (const asset of layer) chosen.add(asset);
  }
  return chosen;
}

/** A path that is too large keeps whole ways to its ends: those that the value reaches, and then the most critical. */
function pathOf(focus, reached) {
  const chosen = new Set([focus]);
  const crowd = [];
  const flows = (one) => one.hops.some((hop) => hop.from && hop.edge.use === "value");
  const worth = (one) => (one.asset.mark === "broken") * 4 + (one.asset.isEnd || !one.asset.up.length) + 2 * flows(one);
  const wanted = [...reached.values()];
  for (const one of wanted) one.worth = worth(one);
  wanted.sort(
    (one, other) => other.worth - one.worth || one.depth - other.depth || byImportance(one.asset, other.asset),
  );
  for (const end of wanted) {
    const way = [];
    for (let at = end; !chosen.has(at.asset); at = reached.get(at.parent)) way.push(at);
    const fits = chosen.size + way.length <= PATH || (chosen.size === 1 && way.length <= 2 * PATH);
    if (!fits || way.some((one) => crowd[one.depth] >= LAYER)) continue;
    for (const one of way) {
      chosen.add(one.asset);
      crowd[one.depth] = (crowd[one.depth] ?? 0) + 1;
    }
  }
  return chosen;
}

/** The cards of one side, after the reader's own opening and closing. */
function sideOf(focus, reached, way, view) {
  const next = (reached.onward ??= onward(reached, way));
  const chosen = new Set((reached.usual ??= view.field ? pathOf(focus, reached) : neighbourhood(focus, next)));
  const keyOf = (asset) => `${way}:${asset.id}`;
  for (const key of view.more.filter((one) => one.startsWith(way))) {
    const hidden = [...(next.get(assetsById.get(key.slice(way.length + 1))) ?? [])].filter((one) => !chosen.has(one));
    for (const asset of hidden.sort(byImportance).slice(0, STEP)) chosen.add(asset);
  }
  const shown = new Set([focus]);
  for (const asset of shown) {
    if (view.less.includes(keyOf(asset))) continue;
    for (const other of next.get(asset) ?? []) if (chosen.has(other)) shown.add(other);
  }
  return [...shown].map((asset) => {
    const all = [...(next.get(asset) ?? [])];
    return { asset, handle: all.length && { key: keyOf(asset), hidden: all.filter((one) => !shown.has(one)).length } };
  });
}

/** Cards with their rows, and the links between them. A link is all the hops between two rows that look alike. */
async function sceneOf(focus, walks, view) {
  const cards = new Map();
  for (const way of WAYS) {
    await pause();
    for (const { asset, handle } of sideOf(focus, walks[way], way, view)) {
      const card = entry(cards, asset, () => ({ asset, way, isFocus: asset === focus, handles: {}, paths: new Set() }));
      if (handle) card.handles[way] = handle;
    }
  }
  await load(cards.keys());
  await pause();
  if (view.field) cards.get(focus).paths.add(view.field);
  const hops = new Map();
  for (const way of WAYS) {
    for (const asset of [...cards.keys()].filter((one) => walks[way].has(one))) {
      for (const hop of hopsTo(walks[way].get(asset), way, (other) => cards.has(other))) {
        const { source, target } = hop.edge;
        const ends = view.field ? hop : { ...hop, from: hop.edge.from, to: hop.edge.to };
        // Of a whole asset that is passed on, one edge to each reader says enough.
        entry(
          hops,
          view.field && !hop.from && way === "down" ? `${source.number} ${target.number}` : hopKey(ends),
          () => ends,
        );
        if (view.field && hop.from) cards.get(source).paths.add(hop.from);
        if (view.field && hop.to) cards.get(target).paths.add(hop.to);
      }
    }
  }
  for (const card of cards.values()) giveRows(card, view);
  // Where a field's own hop joins two cards, a second link for the whole asset would say nothing more.
  const pairOf = ({ edge }) => `${edge.source.number} ${edge.target.number}`;
  const joined = new Set([...hops.values()].filter((hop) => hop.from).map(pairOf));
  const isWhole = (hop) => Boolean(view.field) && !hop.from;
  const drawn = [...hops.values()].filter((hop) => !isWhole(hop) || !joined.has(pairOf(hop)));
  const links = new Map();
  for (const hop of drawn) {
    const [source, target] = [cards.get(hop.edge.source), cards.get(hop.edge.target)];
    if (source === target) continue;
    const [from, to] = view.field ? [rowOf(source, hop.from), rowOf(target, hop.to)] : [-1, -1];
    const style = view.field && hop.from ? hop.edge.use === "value" : "";
    const key = [source.asset.number, from, target.asset.number, to, style].join();
    entry(links, key, () => ({ source, target, from, to, isWhole: isWhole(hop), hops: [] })).hops.push(hop);
  }
  const total = new Set([...walks.up.keys(), ...walks.down.keys()]).size;
  return { cards: [...cards.values()], links: [...links.values()], hops: drawn, total };
}

/** -1 is the card's head. A field that has no row of its own is in the last, which says how many more there are. */
function rowOf(card, path) {
  const at = card.rows.findIndex((row) => row.path === path);
  return path && at < 0 ? card.rows.length : at;
}

const hopKey = ({ edge, from, to }) => `${edge.source.id}|${from}|${edge.target.id}|${to}|${edge.use}|${edge.at.line}`;

function giveRows(card, view) {
  const { fields } = card.asset;
  let paths = [...card.paths];
  if (!view.field) {
    const changed = [...fields.values()].filter((field) => field.mark).map((field) => field.path);
    paths = card.isFocus ? [...fields.keys()] : card.asset.mark === "changed" ? changed : [];
    if (paths.length > FOCUS_ROWS) paths = [...new Set([...changed, ...paths])];
  }
  const most = card.isFocus ? FOCUS_ROWS : ROWS;
  card.rows = paths.slice(0, paths.length > most ? most - 1 : most).map((path) => ({
    path,
    label: printable(card.asset.kind === "producer" ? producedName(path) : path),
    type: fields.get(path)?.type ?? "",
    mark: fields.get(path)?.mark,
  }));
  card.left = paths.length - card.rows.length;
}

/** A producer's rows are named after the asset and the field that they write. */
const producedName = (path) => path.slice(path.indexOf(".") + 1);
