// Walks up and down from an asset or a field, by the same rules as `graph/walks.py`.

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

/**
 * Each asset that is reached, with its depth, the asset that it was first reached from, and its hops.
 * A hop is an edge with the fields at its two ends, which for a star are not the edge's own.
 * A whole asset is passed on by the catalog alone, with no pack opened: `wholes` has the assets that it came from.
 * Returns nothing if `isWanted` has turned false during a pause.
 */
async function walk(start, field, way, { indirect, isWanted }) {
  const reached = new Map([[start, { asset: start, depth: 0, hops: [], wholes: [] }]]);
  const seen = new Map([[start, new Set([field])]]);
  const taken = new Set();
  const pending = [[start, field, 0]];
  for (const [asset, path, depth] of pending) {
    const isWhole = !path && indirect && (way === "down" || !field);
    const needed = isWhole ? [] : (way === "up" ? [asset] : asset.down).filter((one) => !one.edges);
    if (needed.length || isDue()) {
      await load(needed);
      await pause();
      if (!isWanted()) return null;
    }
    const reach = (other, there, goesOn) => {
      const far = depth + (other !== asset);
      const paths = entry(seen, other, () => new Set());
      if (goesOn && !paths.has(there)) {
        paths.add(there);
        pending.push([other, there, far]);
      }
      return entry(reached, other, () => ({ asset: other, depth: far, parent: asset, hops: [], wholes: [] }));
    };
    if (isWhole) {
      for (const other of asset[way]) reach(other, "", true).wholes.push(asset);
      continue;
    }
    for (const edge of edgesNear(asset, path, way)) {
      const there = !indirect && edge.use !== "value" ? null : (way === "up" ? stepUp : stepDown)(path, edge);
      if (there === null) continue;
      // A filter or join bears on all of its reader, and is one hop however many of its fields are on the way.
      const isOfRows = way === "up" && !edge.to && !edge.copies;
      if (isOfRows && taken.has(edge)) continue;
      if (isOfRows) taken.add(edge);
      const [from, to] = way === "up" ? [there, isOfRows ? "" : path] : [path, there];
      const goesOn = way === "up" || !path || !isIdle(edge);
      reach(way === "up" ? edge.source : edge.target, there, goesOn).hops.push({ edge, from, to, path: there });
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

async function walkBothWays(asset, view, isWanted) {
  const indirect = followed(view);
  const up = await walk(asset, view.field, "up", { indirect: indirect.up, isWanted });
  const down = up && (await walk(asset, view.field, "down", { indirect: indirect.down, isWanted }));
  return down && { up, down };
}
