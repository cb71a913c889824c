// All that a walk reached, as a table that can be filtered, sorted and saved.

const COLUMNS = ["Asset", "Kind", "Depth", "Fields", "How", "Owners", "Place"];

async function tableRows(reached, view) {
  await load(reached.keys());
  const rows = [];
  for (const one of reached.values()) {
    if (isDue()) await pause();
    if (one.depth) rows.push(tableRow(one, view));
  }
  await pause();
  return rows;
}

/** It shows the strongest way in which the asset is reached. */
function tableRow({ asset, depth, hops: all }, view) {
  const how = HOWS.find((one) => all.some((hop) => hop.how === one));
  const hops = all.filter((hop) => hop.how === how);
  const fields = view.field ? [...new Set(hops.map((hop) => hop.path).filter(Boolean))] : [];
  const { at } = hops[0].edge;
  const shown = (asset.kind === "producer" ? fields.map(producedName) : fields).join(" ");
  const cells = [asset.name, kindOf(asset.role).noun, depth, shown, how, asset.owners.join(" "), cite(at).label];
  return { asset, depth, fields, how, at, cells };
}

const HOW_UP = { value: "gives the value", rows: "decides rows", build: "is only named" };

function drawTableRow({ asset, depth, fields, how, at, cells }, view) {
  const field = (path) =>
    h(
      "a.mono",
      { href: hrefTo(asset, path), title: path },
      printable(asset.kind === "producer" ? producedName(path) : path),
    );
  const words = (view.view === "impact" ? HOW : HOW_UP)[how];
  return h(
    "tr",
    null,
    h("td", null, h("span.lead", null, kindIcon(asset.role), assetLink(asset), badges(asset))),
    h("td.dim", null, cells[1]),
    h("td.dim", null, String(depth)),
    view.field && h("td", null, h("span.lead", null, firstOf(fields, 1, field))),
    h("td", null, badge(words, { value: "value", rows: "indirect", build: "plain" }[how])),
    h("td", null, h("span.lead", null, owners(asset.owners))),
    h("td", { title: at.code }, placeLink(at)),
  );
}

const useBadge = (use) => badge(use, use === "value" ? "value" : "indirect");

/** As the commands list them: what people look at first, then models, then the rest. */
const byAudience = (one, other) =>
  one.asset.group - other.asset.group || HOWS.indexOf(one.how) - HOWS.indexOf(other.how) || one.depth - other.depth;

function tableScreen(rows, reached, view, subject) {
  const [name, descending] = [view.sort.replace(/^-/, ""), view.sort.startsWith("-")];
  const by = COLUMNS.indexOf(name);
  rows.sort(
    (one, other) =>
      (descending ? -1 : 1) * byName(one.cells[by], other.cells[by]) ||
      byAudience(one, other) ||
      byImportance(one.asset, other.asset),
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
    kept = rows.filter((row) => matches([row.asset.label, ...row.cells].join(" ")));
    const kinds = [...Map.groupBy(kept, (row) => row.cells[1])].sort((one, other) => other[1].length - one[1].length);
    count.textContent = kinds.map(([kind, own]) => plural(own.length, kind)).join(", ");
    const [lines, more] = paged(h("tbody"), kept, (row) => drawTableRow(row, view), 40);
    const none = rows.length
      ? "No asset matches."
      : `Nothing on this map ${view.view === "impact" ? "reads" : "feeds"} ${subject}.`;
    put(body, kept.length ? [h("table", null, h("thead", null, h("tr", null, heads)), lines), more] : empty(none));
  });
  const records = (spell = (name) => name) => [
    [...COLUMNS, "Code", "System", "State", "Link", "Title", "URL"],
    ...kept.map(({ asset, at, cells }) => [
      ...cells.with(COLUMNS.indexOf("Owners"), asset.owners.map(spell).join(" ")),
      at.code,
      asset.system,
      asset.mark ?? asset.state ?? "",
      cite(at).url,
      asset.title ?? asset.name,
      asset.url ?? "",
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
      button("save", "Export as CSV", () => download(`${file}.csv`, "text/csv", asCsv(records(withoutAt))), {
        text: "CSV",
      }),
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
