// Walks up and down from an asset or a field, by the same rules as `graph/walks.py`.

const DEEPEST_PATH = 12;
const SLICE_MS = 25;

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

/** The edges that leave an asset one way. Its readers must be loaded. */
function edgesOf(asset, way) {
  if (way === "up") return asset.edges;
  return (asset.leaving ??= asset.down.flatMap((reader) => {
    reader.bySource ??= Map.groupBy(reader.edges, (edge) => edge.source);
    return reader.bySource.get(asset);
  }));
}

/** Those of them that could bear on a field, so that a wide table is not searched once for each of its columns. */
function edgesNear(asset, path, way) {
  if (!path) return edgesOf(asset, way);
  asset.near ??= {};
  const index = (asset.near[way] ??= Map.groupBy(edgesOf(asset, way), (edge) => column(way === "up" ? edge.to : edge.from)));
  return [...(index.get(column(path)) ?? []), ...(index.get("") ?? [])];
}

/**
 * Each asset that is reached, with its depth, the asset that it was first reached from, and its hops.
 * A hop is an edge with the fields at its two ends, which for a star are not the edge's own.
 * Returns nothing if `isWanted` has turned false during a pause.
 */
async function walk(start, field, way, { indirect, isWanted }) {
  const reached = new Map([[start, { asset: start, depth: 0, hops: [] }]]);
  const seen = new Map([[start, new Set([field])]]);
  const pending = [[start, field, 0]];
  let due = performance.now() + SLICE_MS;
  for (const [asset, path, depth] of pending) {
    const needed = (way === "up" ? [asset] : asset.down).filter((one) => !one.edges);
    if (needed.length || performance.now() > due) {
      await load(needed);
      await pause();
      if (!isWanted()) return null;
      due = performance.now() + SLICE_MS;
    }
    for (const edge of edgesNear(asset, path, way)) {
      const there = !indirect && edge.use !== "value" ? null : (way === "up" ? stepUp : stepDown)(path, edge);
      if (there === null) continue;
      const other = way === "up" ? edge.source : edge.target;
      const far = depth + (other !== asset);
      const [from, to] = way === "up" ? [there, path] : [path, there];
      const found = entry(reached, other, () => ({ asset: other, depth: far, parent: asset, hops: [] }));
      found.hops.push({ edge, from, to, path: there });
      // A walk from a whole asset is about assets. Its edges already say which fields.
      const next = field ? there : "";
      const paths = entry(seen, other, () => new Set());
      if (!paths.has(next) && (way === "up" || !path || !isIdle(edge))) {
        paths.add(next);
        pending.push([other, next, far]);
      }
    }
  }
  await load(reached.keys());
  return reached;
}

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
