// The verdict on a change, with its findings.

function findingItem(finding) {
  const asset = catalog.assets[finding.asset];
  const tone = { error: "broken", warning: "affected", note: "plain" }[finding.level];
  const line = (sign, text, mark) =>
    text && h(`pre.${mark}`, null, h("span.number", null, sign), h("code", null, printable(text)));
  const differs = finding.was && finding.was !== finding.code;
  const readers = finding.readers.filter((one) => one.at !== finding.at);
  const reader = (one) =>
    h(
      "div.reader",
      null,
      h(
        "p.lead",
        null,
        catalog.assets[one.asset] ? assetLink(catalog.assets[one.asset]) : h("b", null, printable(one.name)),
        one.effect === "null" && badge("goes wrong in silence", "affected"),
      ),
      source(one.at, finding.field?.split(".").pop(), one.owners),
    );
  const beyond = ([number, how]) => {
    const one = catalog.assets[number];
    return h(
      "p.lead",
      null,
      kindIcon(one.role),
      assetLink(one),
      h("span.meta.grow", null, HOW[how]),
      owners(one.owners),
    );
  };
  return h(
    "div.item.finding",
    null,
    h(
      "p.lead",
      null,
      badge(finding.rule, tone),
      h("span.grow.says", null, prose(finding.message)),
      asset && h("a.button", { href: hrefTo(asset, finding.field ?? "") }, "Follow", icon("arrow")),
    ),
    h(
      "div.source",
      null,
      differs && line("−", finding.was, "cut"),
      line(differs ? "+" : String(finding.at.line), finding.code, differs ? "new" : ""),
      h("div.where", null, placeLink(finding.at), owners(cite(finding.at).owners)),
    ),
    readers.length && [
      h("h3", null, `Reaches ${plural(readers.length, "line")}`),
      paged(h("div.readers"), readers, reader, 4),
    ],
    finding.downstream.length && [h("h3", null, "Downstream"), paged(h("div.beyond"), finding.downstream, beyond, 8)],
    h("p.meta", null, prose(finding.help)),
  );
}

function theChange({ verdict, ok, findings, spots }) {
  const counts = ["broken", "affected", "changed", "added", "removed"].map((mark) => {
    const count = catalog.listed.filter((asset) => asset.mark === mark).length;
    return count && h(`a.badge.${mark}`, { href: hrefOf({ q: facet("is", mark) }) }, `${grouped(count)} ${mark}`);
  });
  const touched = catalog.listed.filter((asset) => asset.mark && asset.mark !== "affected").sort(byImportance);
  return h(
    "section.sheet.change",
    null,
    h(
      "header",
      null,
      h(`span.tile.${ok ? "green" : "red"}`, null, icon(ok ? "check" : "warning")),
      h("h2.grow", null, verdict),
      counts,
    ),
    listOf(findings, findingItem, 3),
    touched.length && h("div.item", null, h("h3", null, "Changed or broken"), chips(touched, 12)),
    spots.length && [
      h("h3.item", null, "Could not read, in this change"),
      listOf(
        spots.map((number) => catalog.spots[number]),
        spotItem,
        3,
      ),
    ],
  );
}
