// The first screen: search, the change, what is failing and what matters most.

const section = (title, aside, ...body) =>
  h("section.sheet", null, h("header", null, h("h2", null, title), aside && h("span.meta", null, aside)), body);

function rankedRow(asset, share, figure, more) {
  const bar = h("i");
  bar.style.width = `${Math.max(3, 100 * share)}%`;
  return h(
    "a.row",
    { href: hrefTo(asset) },
    kindIcon(asset.kind),
    h(
      "span.grow",
      null,
      h("span.name", null, asset.label),
      h(
        "span.meta",
        null,
        [whatIs(asset), more ?? (asset.owners.length && subtitle(asset))].filter(Boolean).join(" · "),
      ),
    ),
    badges(asset),
    h("span.reach", null, h("span.meta", null, figure), h("span.bar", null, bar)),
  );
}

function critical() {
  const ranked = catalog.listed.filter((asset) => asset.score).sort((one, other) => other.score - one.score);
  // Twenty sources of one union would fill the list, so those that feed just the same readers share a row.
  const groups = [...Map.groupBy(ranked, (asset) => `${asset.score} ${asset.down.map((one) => one.number)}`).values()];
  const rows = groups.flatMap((group) =>
    group.length > 3 ? [[group[0], group.length - 1]] : group.map((asset) => [asset]),
  );
  const row = ([asset, alike]) =>
    rankedRow(
      asset,
      asset.score / ranked[0].score,
      `${grouped(asset.reach)} downstream`,
      alike && `and ${alike} more with the same readers`,
    );
  return section(
    "Most critical",
    "by all that depends on them",
    rows.length ? listOf(rows, row, 8) : empty("No asset has a reader."),
  );
}

/** What is critical lies far upstream. In a large graph, what people know by name is in the middle. */
function mostRead() {
  const hubs = catalog.listed
    .filter((asset) => asset.down.length > 4)
    .sort((one, other) => other.down.length - one.down.length);
  const row = (asset) => rankedRow(asset, asset.down.length / hubs[0].down.length, plural(asset.down.length, "reader"));
  return hubs.length && section("Most read", "by their direct readers", listOf(hubs, row, 5));
}

/** The first few assets as links, those that people look at first. */
function chips(assets, most) {
  const sorted = assets.toSorted((one, other) => one.group - other.group);
  const chip = (asset) => h("a.chip", { href: hrefTo(asset) }, kindIcon(asset.role), asset.label);
  return paged(h("p.chips"), sorted, chip, most);
}

function causeItem(cause) {
  const asset = catalog.assets[cause.asset];
  const fields = new Set(cause.troubles.map(([field]) => field));
  return h(
    "div.item",
    null,
    h(
      "p.lead",
      null,
      cause.waived ? badge(`${cause.state}, waived`, "affected") : badge(cause.state),
      asset ? assetLink(asset, fields.size === 1 ? [...fields][0] : "") : h("b", null, cause.id),
      cause.shadow && badge("shadow", "plain"),
    ),
    paged(h("div"), cause.troubles, ([, message]) => h("p", null, prose(message)), 3),
    h("p.meta", null, `Since ${moment(cause.since)} · ${plural(cause.affected.length, "asset")} downstream`),
    cause.affected.length &&
      chips(
        cause.affected.map((number) => catalog.assets[number]),
        3,
      ),
  );
}

function faultItem(fault) {
  const asset = catalog.assets[fault.asset];
  return h(
    "div.item",
    null,
    h("p.lead", null, badge("unresolved", "failed"), asset && assetLink(asset)),
    h("p", null, prose(fault.message)),
    placeLink(fault.at),
  );
}

function doubtItem({ asset: number, contract, doubt, last }) {
  const asset = catalog.assets[number];
  const why = doubt === "blind" ? "could not run every check" : "passed, and no test has followed it";
  return h(
    "div.item",
    null,
    h("p.lead", null, badge(doubtOf(doubt), "stale"), asset ? assetLink(asset) : h("b", null, printable(contract))),
    h("p", null, prose(`The last test of \`${contract}\`, on ${moment(last)}, ${why}.`)),
  );
}

function failing() {
  const broken = catalog.listed.filter((asset) => asset.mark === "broken");
  const items = [...catalog.causes, ...catalog.doubts, ...catalog.faults];
  const draw = (one) => (one.state ? causeItem : one.doubt ? doubtItem : faultItem)(one);
  const untested = "No data has been tested yet. The results of `downwind test` will show here.";
  const calm = h(
    "div.calm",
    null,
    h(`span.tile.${catalog.tested ? "green" : "slate"}`, null, icon("check")),
    h(
      "p",
      null,
      h("b", null, catalog.tested ? "Nothing is failing." : "No read is known to be broken."),
      h("span.meta", null, prose(catalog.tested ? "No test failed its last run." : untested)),
    ),
  );
  const counts = [
    broken.length && `${grouped(broken.length)} broken by this change`,
    catalog.causes.length && plural(catalog.causes.length, "root cause"),
    catalog.doubts.length && `${plural(catalog.doubts.length, "contract")} in doubt`,
    catalog.faults.length && plural(catalog.faults.length, "unresolved read"),
  ].filter(Boolean);
  return section(
    "Failing",
    counts.join(", "),
    broken.length &&
      h("div.item", null, h("p.lead", null, badge("broken"), "once this change ships"), chips(broken, 8)),
    items.length ? listOf(items, draw, 3) : !broken.length && calm,
  );
}

function browse() {
  const group = (name, title, label = (value) => value) => {
    const counts = new Map();
    for (const asset of catalog.listed)
      for (const value of FACETS.get(name)(asset)) counts.set(value, (counts.get(value) ?? 0) + 1);
    counts.delete("");
    const chip = ([value, count]) =>
      h(
        "a.chip",
        { href: hrefOf({ q: facet(name, value) }) },
        name === "kind" && kindIcon(value),
        printable(label(value)),
        h("span.meta", null, grouped(count)),
      );
    return (
      counts.size &&
      h(
        "div.item",
        null,
        h("h3", null, title),
        paged(
          h("p.chips"),
          [...counts].sort((one, other) => other[1] - one[1]),
          chip,
          8,
        ),
      )
    );
  };
  return section(
    "Browse",
    "",
    group("kind", "Kinds", (kind) => kindOf(kind).noun),
    group("system", "Systems"),
    group("owner", "Owners"),
  );
}

function nothingYet() {
  if (!catalog.hub) return empty("Downwind found no SQL, dbt project or code to read here.");
  const hub = new URL(".", location.href).href.replace(/\/$/, "");
  return h(
    "div.start",
    null,
    h("h2", null, "No repository has published to this hub yet"),
    h("p", null, "Run this in each repository, after each merge to its default branch:"),
    h("div.source", null, h("pre", null, h("code", null, `downwind publish ${hub}`))),
    h("p.meta", null, prose("Once the hub has tokens, set `DOWNWIND_TOKEN` to one from `downwind token create`.")),
  );
}

function homeScreen(view, notice) {
  const { listed, spots } = catalog;
  const standing = catalog.log.filter((one) => one.active || one.overdue);
  const isRecordLong = standing.length + catalog.causes.length + catalog.faults.length > 1;
  const figure = (count, noun) =>
    h("span", null, h("b", null, grouped(count)), plural(count, noun).replace(/^\S+/, ""));
  const overview = h(
    "div.overview",
    { hidden: view.q ? "" : null },
    catalog.change && theChange(catalog.change),
    h("div.stack", null, critical(), mostRead(), isRecordLong && browse()),
    h(
      "div.stack",
      null,
      failing(),
      standing.length &&
        section(
          "On record",
          "",
          listOf(standing, (one) => logItem(one, true), 3),
        ),
      !isRecordLong && browse(),
    ),
    spots.length && section("Blind spots", `${grouped(spots.length)} could not be read`, listOf(spots, spotItem, 3)),
  );
  const onQuery = (text) => {
    overview.hidden = Boolean(text);
    if (overview.isConnected) note({ q: text });
  };
  return h(
    "main.home",
    null,
    h(
      "div.hero",
      null,
      h("h1", null, printable(catalog.title)),
      h(
        "p.figures",
        null,
        figure(listed.length, "asset"),
        figure(
          listed.reduce((sum, asset) => sum + (asset.width ?? 0), 0),
          "field",
        ),
        figure(listed.filter((asset) => asset.contract).length, "contract"),
        figure(spots.length, "blind spot"),
      ),
      notice && h("p.notice", { role: "alert" }, notice),
      searchBox({ value: view.q, placeholder: "Search assets and fields", onQuery }),
    ),
    listed.length || catalog.change || spots.length ? overview : nothingYet(),
    h("footer.meta", null, `Made by Downwind on ${moment(catalog.made)}`),
  );
}
