// Walks up and down from an asset or a field, by the same rules as `link/questions/walks.py`.

const DEEPEST_PATH = 12;

const within = (path, outer) => !outer || path === outer || path.startsWith(outer + ".");
const column = (path) => path.split(".", 1)[0];
const isIdle = (edge) => edge.use === "named" || edge.use === "sort";

/** Where a field that lies inside one end of a copying edge lies at the other end. */
function across(path, near, far, edge) {
  const inner = path.slice(near.length).replace(/^\.+/, "");
  if (edge.skips?.includes(column(inner)) || path.split(".").length > DEEPEST_PATH + 1) return null;
  return far ? `${far}.${inner}` : inner;
}

function stepDown(path, edge) {
  if (!path) return "";
  if (edge.from && within(edge.from, path)) return edge.to;
  if (!within(path, edge.from) || edge.use === "rows") return null;
  return edge.copies ? across(path, edge.from, edge.to, edge) : edge.to;
}

function stepUp(path, edge) {
  if (within(edge.to, path) && (edge.to || !path)) return edge.from;
  if (!within(path, edge.to) || isIdle(edge)) return null;
  return edge.copies ? across(path, edge.to, edge.from, edge) : edge.from;
}

const between = (source, reader) => (reader.bySource ??= Map.groupBy(reader.edges, (edge) => edge.source)).get(source);

/** The edges that leave an asset one way. Its readers must be loaded. */
function edgesOf(asset, way) {
  return way === "up" ? asset.edges : (asset.leaving ??= asset.down.flatMap((reader) => between(asset, reader)));
}

/** Those of them that could bear on a field, so that a wide table is not searched once for each of its columns. */
function edgesNear(asset, path, way) {
  if (!path) return edgesOf(asset, way);
  asset.near ??= {};
  const index = (asset.near[way] ??= Map.groupBy(edgesOf(asset, way), (edge) =>
    column(way === "up" ? edge.to : edge.from),
  ));
  return [...(index.get(column(path)) ?? []), ...(index.get("") ?? [])];
}

const HOWS = ["value", "rows", "build"];
const weaker = (one, other) => HOWS[Math.max(HOWS.indexOf(one), HOWS.indexOf(other))];
const howOf = (edge) => (edge.use === "value" || edge.taken ? "value" : isIdle(edge) ? "build" : "rows");

// A state is a field's path, how it was reached, and `first`, as in `link/questions/walks.py`.
// A move is a hop, with the states that the walk goes on from.

function moveDown([path, how, first], edge, to) {
  how = weaker(how, howOf(edge));
  const namesIt = !edge.unnamed && edge.from && within(edge.from, path);
  let onward = isIdle(edge) ? [] : [[to, how, Boolean(first && edge.copies && !namesIt && to)]];
  if (first && namesIt && !edge.silent && !(edge.target.kind === "semantic" && to)) onward.push(["", "build", false]);
  if (edge.back) onward = onward.filter(([there, way]) => there && way === "value");
  else if (edge.target.own) onward = onward.filter(([, way]) => way !== "build");
  return { edge, from: path, to, path: to, how, onward };
}

function movesOfAnAsset([, was, first], edge) {
  const how = edge.use === "value" && !edge.from ? was : weaker(was, "rows");
  const inPart = edge.to && edge.target.own;
  const to = inPart || how === "value" ? edge.to : "";
  const onward = [[to, how, Boolean(first && edge.copies && how === "value" && !to)]];
  if (to && !inPart) onward.push(["", "rows", false]);
  const whole = { edge, from: "", to, path: to, how, onward: edge.back ? [] : onward };
  return first && edge.from ? [moveDown([edge.from, "value", false], edge, edge.to), whole] : [whole];
}

function movesOf(state, edge, way) {
  const [path, was, first] = state;
  if (way === "down" && !path) return movesOfAnAsset(state, edge);
  const there = (way === "up" ? stepUp : stepDown)(path, edge);
  if (there === null) return [];
  if (way === "down") return [moveDown(state, edge, there)];
  if (!first && howOf(edge) !== "value") return [];
  const how = weaker(was, howOf(edge));
  // A filter or join bears on all of its reader, and is one hop however many of its fields are on the way.
  const to = !edge.to && !edge.copies ? "" : path;
  return [{ edge, from: there, to, path: there, how, onward: [[there, how, first && !edge.back]] }];
}

/** An edge that only the base has is a reader that has moved, unless it shows where something removed came from. */
function stands(edge, way) {
  if (edge.mark !== "removed") return true;
  const isGone = (asset, path) => asset.mark === "removed" || asset.fields.get(path)?.mark === "removed";
  if (way === "up") return isGone(edge.target, edge.to);
  return edge.unnamed && edge.copies && isGone(edge.source, edge.from) && edge.target.mark !== "removed";
}

/**
 * Each asset that is reached, with its depth, the asset that it was first reached from, and its hops.
 * A hop is an edge with the fields at its two ends, which for a star are not the edge's own.
 * `withBase` also follows the edges that a change removes. Returns nothing if `isWanted` has turned false in a pause.
 */
async function walk(start, field, way, { indirect, withBase, isWanted }) {
  const reached = new Map([[start, { asset: start, depth: 0, hops: [], wholes: [] }]]);
  const seen = new Map([[start, new Set([String([field, "value", true])])]]);
  const taken = new Map();
  const pending = [[start, [field, "value", true], 0]];
  for (const [asset, state, depth] of pending) {
    const needed = (way === "up" ? [asset] : [asset, ...asset.down]).filter((one) => !one.edges);
    if (needed.length || isDue()) {
      await load(needed);
      await pause();
      if (!isWanted()) return null;
    }
    for (const edge of edgesNear(asset, state[0], way)) {
      if (isDue()) await pause();
      if (!withBase && !stands(edge, way)) continue;
      const other = way === "up" ? edge.source : edge.target;
      const far = depth + (other !== asset);
      for (const hop of movesOf(state, edge, way)) {
        if (!indirect && hop.how !== "value") continue;
        const known = entry(seen, other, () => new Set());
        for (const next of hop.onward) {
          if (!known.has(String(next)) && known.add(String(next))) pending.push([other, next, far]);
        }
        const { hops } = entry(reached, other, () => ({
          asset: other,
          depth: far,
          parent: asset,
          hops: [],
          wholes: [],
        }));
        const [told, key] = [entry(taken, edge, () => new Set()), [hop.from, hop.to, hop.how].join("\0")];
        if (!told.has(key) && told.add(key)) hops.push(hop);
      }
    }
  }
  return reached;
}

/** For the picture of a whole asset, by the catalog alone: `wholes` has the assets that each was reached from. */
function surroundings(start, way) {
  const reached = new Map([[start, { asset: start, depth: 0, hops: [], wholes: [] }]]);
  for (const { asset, depth } of reached.values()) {
    for (const other of asset[way]) {
      const make = () => ({ asset: other, depth: depth + 1, parent: asset, hops: [], wholes: [] });
      entry(reached, other, make).wholes.push(asset);
    }
  }
  return reached;
}

/** Every hop by which an asset was reached from those that pass `test`. Both ends must be loaded. */
function hopsTo({ asset, hops, wholes }, way, test = () => true) {
  const edges = wholes.filter(test).flatMap((other) => (way === "up" ? between(asset, other) : between(other, asset)));
  const whole = edges.map((edge) => ({ edge, from: "", to: "", path: "" }));
  return hops.filter((hop) => test(originOf(hop, way))).concat(whole);
}

const originOf = (hop, way) => (way === "up" ? hop.edge.target : hop.edge.source);

/** The setting `uses` says on which sides a field's filters and joins are followed. */
function followed(view) {
  const uses = view.field ? view.uses || "down" : "all";
  return { up: uses === "up" || uses === "all", down: uses === "down" || uses === "all" };
}

/** The picture's walks have what a change removes. Those of the tables are what `impact` and `trace` print. */
async function walkBothWays(asset, view, isWanted, { forPicture }) {
  const indirect = followed(view);
  const go = (way) =>
    forPicture && !view.field
      ? surroundings(asset, way)
      : walk(asset, view.field, way, { indirect: indirect[way], withBase: forPicture, isWanted });
  const up = await go("up");
  const down = up && (await go("down"));
  return down && { up, down };
}
