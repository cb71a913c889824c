// All that a walk reached, as a table that can be filtered, sorted and saved.

const COLUMNS = ["Asset", "Kind", "Depth", "Fields", "Use", "Owners", "Place"];

async function tableRows(reached, way, view) {
  await load(reached.keys());
  const rows = [];
  for (const one of reached.values()) {
    if (isDue()) await pause();
    if (one.depth) rows.push(tableRow(one, hopsTo(one, way), view));
  }
  await pause();
  return rows;
}

function tableRow({ asset, depth }, hops, view) {
  const fields = view.field ? [...new Set(hops.map((hop) => hop.path).filter(Boolean))] : [];
  // Past a filter, every row may differ, whatever the edges that follow are.
  const useOf = (hop) => (view.field && !hop.from && view.view === "impact" ? "rows" : hop.edge.use);
  const uses = [...new Set(hops.map(useOf))].sort((one, other) => (other === "value") - (one === "value"));
  const { at } = hops[0].edge;
  const shown = (asset.kind === "producer" ? fields.map(producedName) : fields).join(" ");
  const cells = [
    asset.name,
    kindOf(asset.kind).noun,
    depth,
    shown,
    uses.join(" "),
    asset.owners.join(" "),
    cite(at).label,
  ];
  return { asset, depth, fields, uses, at, cells };
}

function drawTableRow({ asset, depth, fields, uses, at, cells }, view) {
  return h(
    "tr",
    null,
    h("td", null, h("span.lead", null, kindIcon(asset.kind), assetLink(asset), badges(asset))),
    h("td.dim", null, cells[1]),
    h("td.dim", null, String(depth)),
    view.field &&
      h(
        "td",
        null,
        h(
          "span.lead",
          null,
          fields
            .slice(0, 1)
            .map((path) =>
              h(
                "a.mono",
                { href: hrefTo(asset, path), title: path },
                printable(asset.kind === "producer" ? producedName(path) : path),
              ),
            ),
          fields.length > 1 && h("span.owner", { title: cells[3] }, `+${fields.length - 1}`),
        ),
      ),
    h("td", null, h("span.chips", null, uses.map(useBadge))),
    h("td", null, h("span.lead", null, owners(asset.owners))),
    h("td", { title: at.code }, placeLink(at)),
  );
}

const useBadge = (use) => badge(use, use === "value" ? "value" : "indirect");

function tableScreen(rows, reached, view, subject) {
  const [name, descending] = [view.sort.replace(/^-/, ""), view.sort.startsWith("-")];
  const by = COLUMNS.indexOf(COLUMNS.includes(name) ? name : "Depth");
  rows.sort(
    (one, other) =>
      (descending ? -1 : 1) * byName(one.cells[by], other.cells[by]) || byImportance(one.asset, other.asset),
  );
  const heads = COLUMNS.map(
    (title, index) =>
      (view.field || title !== "Fields") &&
      h(
        `th.${title.toLowerCase()}-column`,
        { scope: "col", "aria-sort": index === by && (descending ? "descending" : "ascending") },
        h(
          "button",
          {
            type: "button",
            "data-key": title,
            onclick: () => change({ sort: (index === by && !descending ? "-" : "") + title }),
          },
          title,
        ),
      ),
  );
  const [body, count] = [h("div.scroll"), h("span.meta.grow", { role: "status" })];
  let kept = rows;
  const filter = filterBox("only", "Filter by name, kind or owner", (matches) => {
    kept = rows.filter((row) => matches(row.cells.join(" ")));
    const kinds = [...Map.groupBy(kept, (row) => row.cells[1])].sort((one, other) => other[1].length - one[1].length);
    count.textContent = kinds.map(([kind, own]) => plural(own.length, kind)).join(", ");
    const [lines, more] = paged(h("tbody"), kept, (row) => drawTableRow(row, view), 40);
    const none = rows.length
      ? "No asset matches."
      : `Nothing on this map ${view.view === "impact" ? "reads" : "feeds"} ${subject}.`;
    put(body, kept.length ? [h("table", null, h("thead", null, h("tr", null, heads)), lines), more] : empty(none));
  });
  const records = () => [
    [...COLUMNS, "Code", "System", "State", "Link"],
    ...kept.map(({ asset, at, cells }) => [
      ...cells,
      at.code,
      asset.system,
      asset.mark ?? asset.state ?? "",
      cite(at).url,
    ]),
  ];
  const file = `${subject}-${view.view}`;
  const saveMarkdown = () =>
    download(`${file}.md`, "text/markdown", asMarkdown(records().map((row) => row.slice(0, COLUMNS.length + 1))));
  return h(
    "div.listing",
    null,
    h(
      "div.tools",
      null,
      filter,
      count,
      spotsOnTheWay(reached.keys()),
      view.field && usesControl(view),
      button("save", "Export as CSV", () => download(`${file}.csv`, "text/csv", asCsv(records())), { text: "CSV" }),
      button("save", "Export as Markdown", saveMarkdown, { text: "Markdown" }),
    ),
    body,
  );
}

/** On which sides of a field its filters and joins are followed. */
function usesControl(view) {
  const now = followed(view);
  const box = (way) => {
    const { up, down } = { ...now, [way]: !now[way] };
    const onchange = () => change({ uses: up && down ? "all" : up ? "up" : down ? "" : "values", more: [], less: [] });
    return h(
      "label",
      null,
      h("input", { type: "checkbox", checked: now[way] && "", "data-key": way, onchange }),
      `${way}stream`,
    );
  };
  return h(
    "div.uses",
    { role: "group", "aria-label": "Filters and joins" },
    h("span.meta", null, "Filters and joins"),
    WAYS.map(box),
  );
}
