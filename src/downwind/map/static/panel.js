// The panel beside the picture, about the asset that is selected.

function fieldsTab(asset, view) {
  const promised = new Map(
    asset.contracts.flatMap((contract) => contract.fields.map((one) => [one.path.toLowerCase(), one])),
  );
  const terms = (field) => promised.get(field.path.toLowerCase());
  const row = (field) => {
    const own = terms(field);
    const isChosen = asset.id === view.asset && field.path === view.field;
    const hint = field.implied ? "Read here, but defined in no file that was read" : cite(field.at).label;
    return h(
      "a.row.column",
      { href: hrefTo(asset, field.path), title: hint, "aria-current": isChosen && "true" },
      h(
        "span.grow",
        null,
        h(`span.mono.${field.implied ? "implied" : ""}`, null, printable(field.path)),
        own?.description && h("span.meta", null, own.description),
      ),
      field.mark && badge(field.mark),
      own?.flags.includes("deprecated") && badge("deprecated", "stale"),
      own?.class && classTone(own.class) === "private" && badge(printable(own.class), "private"),
      h("span.meta.type", null, printable(field.type || own?.type || ""), field.required && " not null"),
    );
  };
  const fields = [...asset.fields.values()];
  const list = h("div");
  const filter = filterBox("find", `Search ${plural(fields.length, "field")}`, (matches) => {
    const kept = fields.filter((field) =>
      matches(`${field.path} ${field.type} ${terms(field)?.description ?? ""} ${terms(field)?.class ?? ""}`),
    );
    put(
      list,
      kept.length ? listOf(kept, row, 50) : empty(fields.length ? "No field matches." : "No field of it is known."),
    );
  });
  const isOpen = asset.open && !asset.isEnd;
  return [
    fields.length && h("div.pinned", null, filter),
    list,
    isOpen && h("p.item.meta", null, "It may have other fields that no file shows."),
  ];
}

function panelOf(focus, scene, view) {
  const asset = scene.cards.find((card) => card.asset.id === view.select)?.asset ?? focus;
  const troubles =
    (asset.spots?.length ?? 0) +
    catalog.faults.filter((one) => one.asset === asset.number).length +
    Boolean(asset.state);
  const choices = [
    ["fields", "Fields", asset.fields.size],
    ["code", view.field ? "Path" : "Code"],
    ["contract", "Contract"],
    ["health", "Health", troubles || undefined],
  ];
  const usual = view.field || !asset.fields.size ? "code" : "fields";
  const tab = choices.some(([value]) => value === view.tab) ? view.tab : usual;
  const body = { fields: fieldsTab, code: () => pathTab(scene, asset, view), contract: contractTab, health: healthTab }[
    tab
  ];
  const about = [
    whatIs(asset),
    asset.built && (asset.built === asset.kind ? "dbt" : `dbt ${asset.built}`),
    asset.outside && "defined elsewhere",
  ];
  return h(
    "aside.panel",
    { "aria-label": `About ${asset.label}` },
    h(
      "header",
      null,
      h(
        "div.lead",
        null,
        kindIcon(asset.kind),
        h(
          "div.grow",
          null,
          h("h2", null, breakable(asset.label)),
          h("p.meta", null, about.filter(Boolean).join(" · ")),
        ),
        asset !== focus && h("a.button", { href: hrefTo(asset), title: "Show its own lineage" }, "Focus"),
        view.select && button("close", "Clear the selection", () => change({ select: "", hop: "", find: "" })),
      ),
      h("p.chips", null, badges(asset), owners(asset.owners, 2)),
      placeLink(asset.at),
      asset.url &&
        h("a.place", { href: asset.url, target: "_blank", rel: "noreferrer" }, `Open the ${asset.kind}`, icon("out")),
    ),
    tabs("Details", choices, tab, (value) => change({ tab: value })),
    h("div.scroll", { role: "tabpanel" }, body(asset, view)),
  );
}
