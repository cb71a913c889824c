// Opens the packs that `data.py` wrote. Only the catalog is opened before the first screen.

let catalog;
const assetsById = new Map();
const openedPacks = new Map();

// The script runs as soon as the catalog has arrived. The other packs follow it in the file.
const arrived = new Promise((resume) => addEventListener("DOMContentLoaded", resume));

async function unpack(name) {
  if (name !== "catalog") await arrived;
  const text = document.getElementById(`pack-${name}`).value;
  const bytes = Uint8Array.fromBase64?.(text) ?? bytesOf(atob(text));
  const pack = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
  if (pack.lines) {
    pack.places = pack.lines.map(([file, line, code]) => ({ file: pack.files[file], line, code }));
  }
  return pack;
}

function bytesOf(binary) {
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** A place's text, its owners and its URL. */
function cite({ file: [path, owners, url, atBase], line }) {
  return { label: `${path}:${line}`, path, owners, atBase, url: url.replaceAll("{line}", line) };
}

async function openCatalog() {
  catalog = await unpack("catalog");
  const { assets, places } = catalog;
  let [pack, first] = [0, 0];
  assets.forEach((asset, number) => {
    if (number - first === catalog.packs[pack]) [pack, first] = [pack + 1, number];
    const colon = asset.id.indexOf(":");
    asset.number = number;
    asset.pack = pack;
    asset.system = asset.id.slice(0, colon);
    asset.name = asset.id.slice(colon + 1);
    asset.label = printable(asset.kind === "producer" ? asset.name.split("/").pop() : (asset.title ?? asset.name));
    asset.group ??= 0;
    asset.role ??= asset.kind;
    asset.owners ??= [];
    asset.isEnd = !asset.group;
    asset.up = (asset.sources ?? []).map((other) => assets[other]);
    asset.down = [];
    assetsById.set(asset.id, asset);
  });
  tellNamesakesApart(assets);
  for (const asset of assets) for (const source of asset.up) source.down.push(asset);
  const findings = catalog.change?.findings ?? [];
  const cited = [catalog.faults, catalog.log, catalog.spots, findings, findings.flatMap((one) => one.readers)];
  for (const one of cited.flat()) one.at = places[one.at];
  // A producer is a file, which is drawn but not counted.
  catalog.listed = assets.filter((asset) => asset.kind !== "producer");
}

/** Tables of one name get their system in front. A chart or dataset that is called after its table has another icon. */
function tellNamesakesApart(assets) {
  for (const alike of Map.groupBy(assets, (asset) => `${asset.group === 1 || asset.kind} ${asset.label}`).values()) {
    if (alike.length < 2) continue;
    const inOneSystem = alike.every((asset) => asset.system === alike[0].system);
    for (const asset of alike) asset.label = printable(inOneSystem ? asset.name : asset.id);
  }
}

function openPack(number) {
  return entry(openedPacks, number, async () => {
    const { assets, places } = await unpack(number);
    await pause();
    const first = catalog.packs.slice(0, number).reduce((sum, count) => sum + count, 0);
    assets.forEach((detail, at) => complete(catalog.assets[first + at], detail, places));
  });
}

function complete(asset, detail, places) {
  asset.at = places[detail.at];
  asset.fields = new Map(
    detail.fields.map(([path, type, at, flags, mark]) => [
      path,
      { path, type, at: places[at], required: flags.includes("!"), implied: flags.includes("?"), mark },
    ]),
  );
  asset.edges = detail.edges.map(([source, from, to, use, copies, at, more]) => ({
    source: catalog.assets[source],
    from,
    target: asset,
    to,
    use,
    copies,
    at: places[at],
    ...more,
    lines: more?.lines?.map(([line, indent]) => ({ ...places[line], indent })),
  }));
  asset.contracts = detail.contracts.map((contract) => ({ ...contract, at: places[contract.at] }));
  asset.tests = detail.tests;
}

/** Gives these assets their fields and edges, a pack at a time, so that the page stays alive. */
async function load(assets) {
  for (const number of new Set([...assets].map((asset) => asset.pack))) await openPack(number);
}

/** Each asset's field names, as one text with NUL between them. */
const openNames = () => entry(openedPacks, "names", () => unpack("names"));

/** The order in which things are shown when not all fit. */
function importance(asset) {
  const urgent = { broken: 5, removed: 4, added: 3, changed: 3, affected: 2 }[asset.mark] ?? (asset.state ? 1 : 0);
  return urgent * 1e9 + (asset.score ?? 0) + (asset.weight ?? 0);
}

const byImportance = (one, other) => importance(other) - importance(one) || one.number - other.number;
