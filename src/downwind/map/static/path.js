// The hops in the picture as a list, each with its code, file, line and owner.

function hopItem(hops, view) {
  const [hop] = hops;
  const { edge, from, to } = hop;
  const isSent = edge.source.kind === "producer";
  const end = (asset, path) =>
    h(
      "a.asset",
      { href: hrefTo(asset, path) },
      breakable(asset.label),
      path && h("span.mono", null, ".", breakable(printable(path))),
    );
  const notes = [
    edge.through && `through ${edge.through.join(", ")}`,
    edge.unnamed && edge.copies && "not named",
    edge.guessed && "the name could also be another table's",
    edge.back && "written back, which closes a cycle",
    edge.silent && "null if the field goes",
    { runtime: "seen at run time", declared: "declared" }[edge.origin],
  ].filter(Boolean);
  const isCurrent = hops.some((one) => hopKey(one) === view.hop);
  return h(
    "div.item.hop",
    { "aria-current": isCurrent && "true" },
    h(
      "p.lead",
      null,
      h("span.grow", null, end(edge.target, to)),
      edge.mark && badge(edge.mark),
      view.field && !from ? badge("whole asset", "plain") : [...new Set(hops.map((one) => one.edge.use))].map(useBadge),
    ),
    h(
      "p.meta",
      null,
      isSent ? "written by " : "from ",
      end(edge.source, isSent ? "" : from),
      notes.map((text) => ` · ${printable(text)}`),
    ),
    source(
      edge.at,
      (from || edge.from).split(".").pop(),
      ownersAt(edge.at, edge.target),
      from ? edge.lines : undefined,
    ),
  );
}

/** A field's whole path from left to right. Else the hops into one asset, or out of it if it has none. */
function pathTab(scene, asset, view) {
  const cards = new Map(scene.cards.map((card) => [card.asset, card]));
  const own = ["target", "source"].map((end) => scene.hops.filter((hop) => hop.edge[end] === asset));
  if (!view.field) own[0] = asset.edges.map((edge) => ({ edge, from: edge.from, to: edge.to }));
  const chosen = view.field && !view.select ? scene.hops : own[0].length ? own[0] : own[1];
  // Where a whole asset is passed on, the lines of its single fields add nothing.
  const keyOf = ({ edge, from, to }) =>
    (from
      ? [edge.source.number, from, edge.target.number, to, edge.at.line]
      : [edge.source.number, edge.target.number, to]
    ).join("|");
  const order = ([{ edge }]) => cards.get(edge.target);
  const groups = [...Map.groupBy(chosen, keyOf).values()];
  groups.sort(
    (one, other) =>
      order(one).x - order(other).x || order(one).y - order(other).y || one[0].edge.at.line - other[0].edge.at.line,
  );
  const current = groups.findIndex((hops) => hops.some((hop) => hopKey(hop) === view.hop));
  // One that is far down is brought to the top, so that no long list is drawn to reach it.
  if (current >= 20) groups.unshift(...groups.splice(current, 1));
  const field = view.field && !view.select && asset.fields.get(view.field);
  const isFed = own[0].some((hop) => hop.to === view.field);
  return [
    field &&
      !isFed &&
      h(
        "div.item",
        null,
        h("h3", null, field.implied ? "First read at" : "Defined at"),
        source(field.at, view.field.split(".").pop(), ownersAt(field.at, asset)),
      ),
    groups.length
      ? listOf(groups, (hops) => hopItem(hops, view), 20)
      : empty("Nothing on this map feeds it or reads it."),
  ];
}
