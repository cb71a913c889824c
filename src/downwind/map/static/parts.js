// Small pieces that every screen uses.

const badge = (word, tone = word) => h(`span.badge.${tone}`, null, word);
const empty = (...text) => h("p.empty", null, text);
const whatIs = (asset) =>
  printable(
    kindOf(asset.role).noun + (asset.kind === "producer" ? ` · ${asset.name}` : asset.system && ` in ${asset.system}`),
  );

/** The first few of `items`, and a button that shows the others in its place. */
function firstOf(items, most, draw, label = (count) => `+${count}`) {
  const onclick = (event) => {
    event.preventDefault();
    more.parentNode.classList.add("opened");
    more.replaceWith(...items.slice(most).map(draw));
  };
  const more = h("button.owner.others", { type: "button", title: "Show all", onclick }, label(items.length - most));
  return [items.slice(0, most).map(draw), items.length > most && more];
}

const owners = (names, most = 1) => firstOf(names, most, (name) => h("span.owner", { title: name }, printable(name)));

/** A long name may wrap between its words. */
const breakable = (text) => text.split(/(?<=[._/])(?![._/])/).map((word) => [word, h("wbr")]);

/** Its words and its tone. What only inherits a trouble looks milder than its cause. */
function stateOf({ state, spoilt, waived }) {
  const words = `${state}${spoilt ? " upstream" : ""}${waived ? ", waived" : ""}`;
  return [words, spoilt || waived ? "affected" : state];
}

const HOW = { value: "gets the value", rows: "rows depend on it", build: "only fails to build" };
const doubtOf = (doubt) => ({ overdue: "tests overdue", blind: "tests blind" })[doubt];

function badges(asset) {
  return [
    asset.mark && badge(asset.mark),
    asset.state && badge(...stateOf(asset)),
    asset.states?.slice(1).map((state) => badge(state, "affected")),
    asset.doubts?.map((doubt) => badge(doubtOf(doubt), "stale")),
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

/** A line of code with `name` picked out, or all the `lines` of its expression, with its file and who answers for it. */
function source(place, name = "", who = cite(place).owners, lines = [place]) {
  const line = (one, at) =>
    h(
      `pre.${at && one.line !== lines[at - 1].line + 1 ? "apart" : ""}`,
      null,
      h("span.number", null, String(one.line)),
      h("code", null, " ".repeat(one.indent ?? 0), named(printable(one.code), name)),
    );
  return h(
    "div.source",
    null,
    lines.map((one, at) => one.code && line(one, at)),
    h("div.where", null, placeLink(place), owners(who)),
  );
}

/** As `check` has it: the owners of a table are not those of a script that writes it. */
const ownersAt = (place, asset) => (asset.at.file[0] === place.file[0] ? asset.owners : cite(place).owners);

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
