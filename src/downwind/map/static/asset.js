// The screen of one asset or field: its picture with the panel, or one of its two tables.

/** What is on the screen, so that a change of the view redraws only what it touches. */
let current = null;

const keyOf = (view, ...names) => JSON.stringify(names.map((name) => view[name]));

function actions(scene, view) {
  const inspect = (card, hop) =>
    change({ select: card.asset.id, hop: hop ? hopKey(hop) : "", tab: "code", find: "", panel: "" });
  const go = (asset, field) => (location.hash = hrefTo(asset, field));
  return {
    card: ({ asset }, event) => {
      const isAgain = event.detail > 1 || (event.key && route().select === asset.id);
      return isAgain ? go(asset) : change({ select: asset.id, hop: "", find: "", panel: "" });
    },
    row: (card, { path }) => {
      if (!view.field) return go(card.asset, path);
      const into = scene.hops.find((hop) => hop.edge.target === card.asset && hop.to === path);
      return inspect(card, into ?? scene.hops.find((hop) => hop.edge.source === card.asset && hop.from === path));
    },
    fields: (card) => change({ select: card.asset.id, tab: view.field ? "code" : "fields", panel: "" }),
    link: (link) => inspect(link.target, link.hops[0]),
    handle: (card, { key, hidden }) => {
      const { more, less } = route();
      current.anchor = card.asset;
      if (!hidden) return change({ less: [...less, key] });
      const opens = !less.includes(key) || !more.includes(key);
      return change({ more: opens ? [...more, key] : more, less: less.filter((one) => one !== key) });
    },
  };
}

/** Each style of line, with its meaning. */
const keyToLines = (view) => [
  ["value", "value"],
  ["indirect", "filter or join"],
  ...(view.field ? [["whole", "whole asset"]] : []),
  ...(catalog.change ? MARKS.map((mark) => [mark, mark]) : []),
];

function legend(view) {
  const item = ([style, text]) =>
    h(
      "span",
      null,
      s("svg", { width: 24, height: 8 }, s(`g.link.${style}`, null, s("path.line", { d: "M1 4h22" }))),
      text,
    );
  return h(`div.legend.${view.field ? "following" : ""}`, null, keyToLines(view).map(item));
}

function canvasOf(view, subject) {
  const port = viewport();
  const count = h("span.count", { role: "status" });
  const save = () => {
    const notice =
      count.textContent && `${count.textContent}. The tables Impact and Sources of the map list the others.`;
    download(`${subject}.svg`, "image/svg+xml", asSvg(current.drawing, subject, keyToLines(view), notice));
  };
  const toggle = async () => {
    await change({ panel: route().panel ? "" : "closed" });
    port.fit(ZOOM.readable);
  };
  const element = h(
    "div.canvas",
    null,
    h(
      "div.tools.above",
      null,
      view.field && usesControl(view),
      count,
      spotsOnTheWay(WAYS.flatMap((way) => [...current.walks[way].keys()])),
      h("span.grow"),
      button("save", "Export as SVG", save, { text: "SVG" }),
      button("panel", "Show or hide the panel", toggle),
    ),
    port.frame,
    h(
      "div.tools.below",
      null,
      legend(view),
      h("span.grow"),
      button("minus", "Zoom out", () => port.zoom(0.8)),
      button("plus", "Zoom in", () => port.zoom(1.25)),
      button("fit", "Fit to the window", () => port.fit()),
    ),
  );
  return { port, count, element };
}

const PANEL = { width: 380, share: 0.36 };

/** A picture that is wide and low would be too small to read beside the panel, which then goes below it. */
function fitsBetterStacked({ bounds }, { clientWidth: width, clientHeight: height }) {
  const beside = scaleFor(bounds, width - PANEL.width, height);
  return beside < ZOOM.readable && scaleFor(bounds, width, height * (1 - PANEL.share)) > beside;
}

async function showPicture(asset, view, subject, isWanted) {
  const key = keyOf(view, "more", "less");
  const differs = key !== current.sceneKey;
  if (differs) {
    const scene = layOut(await sceneOf(asset, current.walks, view));
    await pause();
    const drawing = drawScene(scene, actions(scene, view), view);
    await pause();
    if (!isWanted()) return;
    Object.assign(current, { sceneKey: key, scene, drawing });
  }
  const { scene, drawing, body } = current;
  const { port, count, element } = (current.canvas ??= canvasOf(view, subject));
  if (element.parentNode !== body) put(body, element);
  element.nextSibling?.remove();
  add(body, !view.panel && panelOf(asset, scene, view));
  if (differs && !current.anchor) body.classList.toggle("stacked", fitsBetterStacked(scene, body));
  if (differs) port.set(scene, drawing, current.anchor);
  count.textContent =
    scene.cards.length < scene.total ? `${scene.cards.length} of ${plural(scene.total, "asset")} shown` : "";
  for (const card of scene.cards) card.element.classList.toggle("selected", card.asset.id === view.select);
  for (const link of scene.links)
    link.element.classList.toggle("selected", Boolean(view.hop) && link.hops.some((hop) => hopKey(hop) === view.hop));
  body.querySelector(".hop[aria-current]")?.scrollIntoView({ block: "nearest" });
}

function heading(asset, view) {
  const field = asset.fields.get(view.field);
  const choices = [
    ["", "Lineage"],
    ["impact", "Impact", "…"],
    ["sources", "Sources", "…"],
  ];
  return [
    kindIcon(asset.kind),
    h("h1", { tabindex: -1 }, view.field ? h("a", { href: hrefTo(asset) }, asset.label) : asset.label),
    view.field &&
      h(
        "span.following",
        null,
        mono(view.field),
        field?.type && h("span.meta", null, printable(field.type)),
        h(
          "a",
          { href: hrefTo(asset), title: "Stop following this field", "aria-label": "Stop following this field" },
          icon("close"),
        ),
      ),
    view.field
      ? [field?.mark && badge(field.mark), !current.isKnown && badge("no such field", "failed")]
      : badges(asset),
    h("span.grow"),
    current.isKnown && tabs("View", choices, view.view, (value) => change({ view: value })),
  ];
}

/** As the commands have it: some file shows the field, here or where a star copies it from. */
function isKnown(asset, field, { up }) {
  if (!field || asset.kind === "producer" || asset.fields.has(field)) return true;
  const hops = [...up.values()].flatMap((one) => one.hops);
  return hops.some(({ edge, from }) => edge.copies && from !== edge.from && edge.source.fields.has(from));
}

function noSuchField(asset, field) {
  const wanted = [...field.toLowerCase()];
  const shared = (path) => wanted.filter((letter, at) => path.includes(letter + (wanted[at + 1] ?? ""))).length;
  const paths = [...asset.fields.keys()].sort((one, other) => shared(other.toLowerCase()) - shared(one.toLowerCase()));
  return h(
    "div.start",
    null,
    h(
      "p",
      { role: "alert" },
      `${asset.label} has no field called ${printable(field)}.`,
      paths.length && " It has these:",
    ),
    paged(h("p.chips"), paths, (path) => h("a.chip", { href: hrefTo(asset, path) }, mono(path)), 12),
  );
}

async function showAsset(asset, view, isWanted) {
  const key = keyOf(view, "asset", "field", "uses");
  if (current?.key !== key) {
    await load([asset]);
    const walks = await walkBothWays(asset, view, isWanted, { forPicture: true });
    if (walks && view.field) await load(walks.up.keys());
    if (!walks || !isWanted()) return;
    current = { key, walks, rows: {}, top: h("div.heading"), body: h("div.body") };
    current.isKnown = isKnown(asset, view.field, walks);
    current.tables = view.field && !catalog.change ? walks : null;
    setScreen(
      h("main.explore", null, current.top, current.body),
      searchBox({ placeholder: "Search assets and fields" }),
    );
  }
  const subject = asset.label + (view.field && "." + printable(view.field));
  const way = new Map([
    ["impact", "down"],
    ["sources", "up"],
  ]).get(view.view);
  document.title = `${subject} · ${catalog.title}`;
  const shown = current;
  put(shown.top, heading(asset, way ? view : { ...view, view: "" }));
  if (!shown.isKnown) return void put(shown.body, noSuchField(asset, view.field));
  if (!way) await showPicture(asset, view, subject, isWanted);
  const tally = async () => {
    shown.tables ??= await walkBothWays(asset, view, isWanted, { forPicture: false });
    // Drawing the heading anew would take the keyboard's focus from its tabs.
    for (const [tab, side] of shown.tables
      ? [
          ["Impact", "down"],
          ["Sources", "up"],
        ]
      : []) {
      shown.top.querySelector(`[data-tab=${tab}] .tally`).textContent = grouped(shown.tables[side].size - 1);
    }
  };
  // The counts in the tabs take the longer walks, which the picture does not wait for.
  if (!way) return void tally();
  await tally();
  if (!shown.tables) return;
  shown.rows[way] ??= await tableRows(shown.tables[way], view);
  if (isWanted()) put(shown.body, tableScreen(shown.rows[way], shown.tables[way], view, subject));
}
