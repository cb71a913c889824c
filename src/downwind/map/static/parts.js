// Small pieces that every screen uses.

const badge = (word, tone = word) => h(`span.badge.${tone}`, null, word);
const empty = (...text) => h("p.empty", null, text);
const whatIs = (asset) =>
  printable(
    kindOf(asset.kind).noun + (asset.kind === "producer" ? ` · ${asset.name}` : asset.system && ` in ${asset.system}`),
  );

function owners(names, most = 1) {
  const chip = (text, title) => h("span.owner", { title }, text);
  return [
    names.slice(0, most).map((name) => chip(printable(name), name)),
    names.length > most && chip(`+${names.length - most}`, names.slice(most).join("\n")),
  ];
}

/** A long name may wrap between its words. */
const breakable = (text) => text.split(/(?<=[._/])(?![._/])/).map((word) => [word, h("wbr")]);

/** Its words and its tone. What only inherits a trouble looks milder than its cause. */
const stateOf = (asset) => (asset.spoilt ? [`${asset.state} upstream`, "affected"] : [asset.state, asset.state]);

function badges(asset) {
  return [
    asset.mark && badge(asset.mark),
    asset.state && badge(...stateOf(asset)),
    asset.contract && badge(asset.contract === "shadow" ? "shadow contract" : "contract", "contract"),
  ];
}

function button(drawing, label, onclick, { text = "", ...attributes } = {}) {
  const named = { type: "button", title: label, "aria-label": label, "data-key": label, onclick, ...attributes };
  return h("button.button", named, drawing && icon(drawing), text);
}

function assetLink(asset, field = "") {
  return h("a.asset", { href: hrefTo(asset, field) }, breakable(asset.label + (field && "." + printable(field))));
}

/** A file and line, as a link to the repository where one is known. A long path loses its start. */
function placeLink(place) {
  const { label, url, atBase } = cite(place);
  const text = h("span.clip", null, h("bdi", null, printable(label) + (atBase ? " (base)" : "")));
  if (!url) return h("span.place", { title: label }, text);
  return h("a.place", { href: url, target: "_blank", rel: "noreferrer", title: `Open ${label}` }, text, icon("out"));
}

/** A line of code with `name` picked out, and its file and owners. */
function source(place, name = "", fallbackOwners = []) {
  const own = cite(place).owners;
  return h(
    "div.source",
    null,
    place.code &&
      h("pre", null, h("span.number", null, String(place.line)), h("code", null, named(printable(place.code), name))),
    h("div.where", null, placeLink(place), owners(own.length ? own : fallbackOwners)),
  );
}

function named(code, name) {
  if (!name) return code;
  const pattern = new RegExp(`(?<!\\w)(${name.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")})(?!\\w)`, "i");
  const found = pattern.exec(code);
  return found
    ? [code.slice(0, found.index), h("mark", null, found[0]), code.slice(found.index + found[0].length)]
    : code;
}

/** Fills `into` with the first items, and returns it with a button for more. No list is ever drawn whole. */
function paged(into, items, draw, first = 50) {
  let shown = 0;
  const more = h("button.more", { type: "button", onclick: () => extend(Math.max(first, 50)) });
  function extend(count) {
    add(into, items.slice(shown, (shown += count)).map(draw));
    more.textContent = `Show more (${grouped(Math.max(items.length - shown, 0))} left)`;
    more.hidden = shown >= items.length;
  }
  extend(first);
  return [into, more];
}

const listOf = (items, draw, first) => paged(h("div.list"), items, draw, first);

/** `choices` are a value, a label and perhaps a count. Arrow keys move between them. */
function tabs(label, choices, current, choose) {
  const onkeydown = (event) => {
    const at = choices.findIndex(([value]) => value === current);
    const by = { ArrowLeft: choices.length - 1, ArrowRight: 1 }[event.key];
    if (by) choose(choices[(at + by) % choices.length][0]);
  };
  return h(
    "div.tabs",
    { role: "tablist", "aria-label": label, onkeydown },
    choices.map(([value, text, count]) => {
      const chosen = value === current;
      const state = { "aria-selected": String(chosen), tabindex: chosen ? 0 : -1, "data-key": label, "data-tab": text };
      return h(
        "button",
        { type: "button", role: "tab", onclick: () => choose(value), ...state },
        text,
        count !== undefined && h("span.tally", null, grouped(count)),
      );
    }),
  );
}

/** An input whose text is kept in the URL as `name`. `apply` gets a test for texts, at once and on each key. */
function filterBox(name, label, apply) {
  const run = (text) => {
    const terms = text.toLowerCase().split(/\s+/).filter(Boolean);
    apply((words) => terms.every((term) => words.toLowerCase().includes(term)));
  };
  const oninput = ({ target }) => {
    note({ [name]: target.value });
    run(target.value);
  };
  const value = route()[name];
  run(value);
  const input = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    "data-key": name,
    value,
    oninput,
  });
  return h("label.box.filter", null, icon("search"), input);
}

const spotItem = (spot) => h("div.item", null, h("p", null, prose(spot.reason)), source(spot.at));

/** What could not be read around these assets. Each may hide a reader or a source. */
function spotsOnTheWay(assets) {
  const numbers = [...new Set([...assets].flatMap((asset) => asset.spots ?? []))];
  const list = h("div.popup");
  const ontoggle = () =>
    put(
      list,
      listOf(
        numbers.map((number) => catalog.spots[number]),
        spotItem,
        10,
      ),
    );
  return (
    numbers.length &&
    h(
      "details.spots",
      { ontoggle },
      h(
        "summary.button",
        { title: "More may be connected than is shown" },
        icon("blind"),
        plural(numbers.length, "blind spot"),
      ),
      list,
    )
  );
}

/** A waiver, deprecation, incident or decision. */
function logItem(one, withAsset) {
  const asset = catalog.assets[one.assets[0]];
  const ends =
    { waiver: one.overdue ? "expired on" : "expires on", deprecation: "may go from" }[one.kind] ?? "review on";
  const subject = withAsset && (asset ? assetLink(asset, one.field) : h("b", null, printable(one.id)));
  const dates = [one.on && `since ${one.on}`, one.review && `${ends} ${one.review}`, one.owner];
  return h(
    "div.item",
    null,
    h(
      "p.lead",
      null,
      badge(one.kind, one.active ? "changed" : "plain"),
      subject || (one.field && h("code", null, printable(one.field))),
      one.overdue && badge("overdue", "failed"),
    ),
    h("p", null, prose(one.what)),
    h("p.meta", null, printable([...dates, ...one.evidence].filter(Boolean).join(" · "))),
    one.at && placeLink(one.at),
  );
}
