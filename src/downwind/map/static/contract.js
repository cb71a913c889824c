// A contract's six parts and its versions.

const block = (title, ...body) => h("section.block", null, h("h3", null, title), body);
const lacking = (text) => h("p.lack", null, icon("warning"), text);
const pair = (term, ...value) => h("div.pair", null, h("span.dim", null, term), h("span", null, value));
const mono = (text) => h("span.mono", null, printable(text));

function semantics({ purpose, grain, fields, rules }) {
  const told = fields.filter((field) => field.description || field.rules.length);
  const meaning = (field) =>
    h(
      "div.meaning",
      null,
      mono(field.path),
      h("p", null, printable(field.description)),
      field.rules.length && h("p.meta", null, prose(field.rules.join(" · "))),
    );
  return block(
    "Semantics",
    purpose.map((text) => h("p", null, text)),
    grain && pair("One row is", grain),
    rules.map((rule) => pair("Rule", prose(rule))),
    listOf(told, meaning, 6),
    !fields.some((field) => field.description) && lacking("No field is described."),
  );
}

function ownership({ team, support, lacks, consumers }) {
  const channel = (name, url) =>
    /^(https?:\/\/|mailto:)/i.test(url)
      ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, name || url)
      : name;
  return block(
    "Ownership",
    team.map(([name, role]) => pair(role || "member", owners([name]))),
    support.map(([name, tool, url]) => pair(tool || "support", channel(name, url))),
    consumers.map(([name, owner]) => pair("consumer", name, " ", owner && owners([owner]))),
    lacks.length && lacking(`It lacks ${lacks.join(" and ")}.`),
  );
}

function classes({ fields, regions }) {
  const groups = [
    ...Map.groupBy(
      fields.filter((field) => field.class),
      (field) => field.class,
    ),
  ];
  return block(
    "Classification",
    groups.map(([name, own]) =>
      pair(
        badge(printable(name), classTone(name)),
        paged(h("span.chips"), own, (field) => mono(field.path), 8),
      ),
    ),
    regions.length && pair("Regions", regions.join(", ")),
    !groups.length && lacking("No field is classified."),
  );
}

const classTone = (name) => (["public", "internal"].includes(name) ? "plain" : "private");

function versionItem(one) {
  if (one.gap) return h("li", null, h("p.meta", null, prose(`Earlier versions are not shown: ${one.gap}.`)));
  const change = (text) => h("span", null, prose(text), text !== one.changes.at(-1) && ", ");
  return h(
    "li",
    null,
    h(
      "p.lead",
      null,
      h("b", null, printable(one.version)),
      h("span.meta", null, one.commit ? `${one.on} · ${one.by} · ${one.commit}` : "not committed"),
    ),
    one.subject && h("p", null, printable(one.subject)),
    one.changes.length && h("p.meta", null, firstOf(one.changes, 8, change)),
  );
}

function contractSheet(contract) {
  const { fields, levels, versions } = contract;
  const shape = (field) =>
    h(
      "div.pair.wide",
      null,
      mono(field.path),
      h("span.meta", null, printable([field.type, ...field.flags].filter(Boolean).join(" · "))),
    );
  return [
    h(
      "section.block",
      null,
      h(
        "p.lead",
        null,
        h("b.grow", null, printable(contract.title)),
        badge(printable(contract.version), "plain"),
        badge(printable(contract.status), "plain"),
        badge(contract.blocking ? "blocking" : "shadow", "contract"),
      ),
      placeLink(contract.at),
    ),
    block("Structure", fields.length ? listOf(fields, shape, 10) : lacking("It declares no fields.")),
    contract.relationships.length &&
      block(
        "Relationships",
        listOf(contract.relationships, ([from, to]) => pair(mono(from), "refers to ", mono(to)), 10),
      ),
    semantics(contract),
    block(
      "Service levels",
      levels.length
        ? levels.map(([name, value, element]) => pair(name, h("b", null, value), element && [" on ", mono(element)]))
        : lacking("It promises none."),
    ),
    ownership(contract),
    classes(contract),
    block(
      "Evolution",
      pair("Compatibility", mono(contract.mode)),
      pair("Notice", plural(contract.notice, "day")),
      pair("Tier", String(contract.tier)),
      contract.closed && pair("Other fields", "are errors"),
      contract.reserved.length && pair("Reserved", mono(contract.reserved.join(", "))),
    ),
    contract.custom.length &&
      block(
        "Custom properties",
        listOf(contract.custom, ([key, value]) => pair(printable(key), printable(value)), 10),
      ),
    versions.length && block("Version history", paged(h("ol.versions"), versions, versionItem, 6)),
  ];
}

function contractTab(asset) {
  const record = catalog.log.filter((one) => one.assets.includes(asset.number));
  const kept = (kind, title) => {
    const own = record.filter((one) => one.kind === kind);
    return (
      (own.length || asset.contracts.length) &&
      block(title, own.length ? listOf(own, (one) => logItem(one, false), 5) : h("p.meta", null, "None."))
    );
  };
  return [
    asset.contracts.length
      ? asset.contracts.map(contractSheet)
      : empty(prose("It has no contract. `downwind infer` drafts one.")),
    kept("deprecation", "Deprecations"),
    kept("waiver", "Waivers"),
  ];
}
