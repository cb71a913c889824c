// Finds assets and fields by name. `system:`, `kind:`, `owner:` and `is:` narrow the search.

const FACETS = new Map(
  Object.entries({
    system: (asset) => [asset.system],
    kind: (asset) => [asset.role],
    owner: (asset) => asset.owners,
    is: (asset) => [
      ...(asset.states ?? []),
      ...(asset.doubts ?? []),
      asset.waived && "waived",
      asset.mark,
      asset.contract && "contracted",
      asset.spots && "blind",
    ],
  }),
);

const facet = (name, value) => `${name}:${/\s/.test(value) ? `"${value}"` : value}`;

/** An owner may be given without its `@`, its organisation or its domain. */
const spellings = (owner) => [owner, owner.replace(/^@/, ""), owner.split("/").pop(), owner.split("@")[0]];

function has(asset, name, value) {
  const values = FACETS.get(name)(asset).filter(Boolean);
  const all = { owner: values.flatMap(spellings), kind: [...values, asset.kind] }[name] ?? values;
  return all.some((one) => one.toLowerCase() === value || (name === "owner" && `@${one.toLowerCase()}` === value));
}

function parseQuery(text) {
  const [terms, facets] = [[], []];
  for (const quoted of text.toLowerCase().match(/(?:"[^"]*"|\S)+/g) ?? []) {
    const [, name, value] = /^(\w+):"?(.+?)"?$/.exec(quoted) ?? [];
    if (FACETS.has(name)) facets.push([name, value]);
    else terms.push(quoted);
  }
  return { terms, facets };
}

/** 0 for the very name, and more the looser the match. */
function looseness(name, term) {
  if (name === term || name.endsWith("." + term)) return 0;
  if (name.startsWith(term) || name.includes("." + term)) return 1;
  return name.includes(term) ? 2 : 3;
}

/** Matches as `{asset, field}`, the best first. */
async function search(text) {
  const { terms, facets } = parseQuery(text);
  const names = terms.length ? await openNames() : [];
  const last = terms.at(-1) ?? "";
  // An asset comes before a field that matches as well, and importance decides among equals.
  const ranks = Array.from({ length: 8 }, () => []);
  for (const asset of (catalog.ranked ??= catalog.assets.toSorted(byImportance))) {
    if (isDue()) await pause();
    if (asset.kind === "producer" && !terms.length) continue;
    const missed = facets.filter(([name, value]) => !has(asset, name, value));
    // A field has a mark of its own, whatever became of its asset.
    for (const [field, mark] of asset.fieldMarks ?? []) {
      const isMark = ([name, value]) => name === "is" && value === mark;
      const isNamed = terms.every((term) => `${asset.id}.${field}`.toLowerCase().includes(term));
      if (facets.some(isMark) && missed.every(isMark) && isNamed && asset.mark !== mark)
        ranks[1].push({ asset, field });
    }
    if (missed.length) continue;
    const own = (asset.words ??= [
      asset.id,
      `${asset.system}.${asset.name}`,
      asset.label,
      ...(asset.aliases ?? []),
      ...asset.owners,
    ].map((word) => word.toLowerCase()));
    const rest = terms.filter((term) => !own.some((word) => word.includes(term)));
    if (!rest.length) ranks[last ? 2 * looseness(asset.name.toLowerCase(), last) : 0].push({ asset, field: "" });
    if (!last) continue;
    const tails = (rest.length ? rest : [last]).map((term) => fieldPart(term, own));
    const lower = (asset.fieldWords ??= names[asset.number].toLowerCase());
    if (!lower || !tails.every((tail) => lower.includes(tail))) continue;
    const paths = names[asset.number].split("\0");
    lower.split("\0").forEach((path, at) => {
      if (tails.every((tail) => path.includes(tail))) {
        ranks[2 * looseness(path, tails.at(-1)) + 1].push({ asset, field: paths[at] });
      }
    });
  }
  await pause();
  return { terms, matches: [].concat(...ranks) };
}

/** Of `orders.user_id`, what is left once the asset's own name is taken off. */
function fieldPart(term, names) {
  for (let dot = term.lastIndexOf("."); dot > 0; dot = term.lastIndexOf(".", dot - 1)) {
    if (names.some((name) => name.endsWith(term.slice(0, dot)))) return term.slice(dot + 1);
  }
  return term;
}

function marked(text, terms) {
  const lower = text.toLowerCase();
  const term = terms.flatMap((one) => [one, one.split(".").pop()]).findLast((one) => one && lower.includes(one));
  if (!term) return text;
  const at = lower.indexOf(term);
  return [text.slice(0, at), h("mark", null, text.slice(at, at + term.length)), text.slice(at + term.length)];
}

function resultRow({ asset, field }, terms) {
  const name = field
    ? [h("span.dim", null, asset.label + "."), marked(printable(field), terms)]
    : marked(asset.label, terms);
  return h(
    "a.row",
    { href: hrefTo(asset, field), role: "option", tabindex: -1 },
    field ? h("span.tile.slate", null, icon("field")) : kindIcon(asset.kind),
    h("span.grow", null, h("span.name", null, name), h("span.meta", null, field && "field · ", whatIs(asset))),
    field && asset.fieldMarks?.some(([path]) => path === field)
      ? badge(asset.fieldMarks.find(([path]) => path === field)[1])
      : badges(asset),
    owners(asset.owners),
  );
}

/** An input and its results. Arrow keys move through them, and Enter opens one. */
function searchBox({ value = "", placeholder, onQuery = () => {} }) {
  const list = h("div.options", { role: "listbox", id: "options", "aria-label": "Results" });
  const count = h("p.count", { role: "status" });
  const results = h("div.results", { hidden: "" }, count, list);
  const input = h("input", {
    type: "search",
    id: "search",
    placeholder,
    value,
    autocomplete: "off",
    spellcheck: "false",
    role: "combobox",
    "aria-label": "Search assets and fields",
    "aria-controls": "options",
    "aria-expanded": "false",
    oninput: () => (pending = update()),
    onkeydown: press,
  });
  let [active, pending, more] = [0, null, () => {}];

  async function update() {
    const text = input.value;
    const found = text.trim() ? await search(text) : null;
    if (text !== input.value) return;
    onQuery(found ? text : "");
    results.hidden = !found;
    input.setAttribute("aria-expanded", String(Boolean(found)));
    list.replaceChildren();
    if (!found) return;
    const { matches, terms } = found;
    count.textContent = matches.length ? plural(matches.length, "result") : `Nothing is called “${text.trim()}”.`;
    more = () =>
      add(
        list,
        matches.slice(list.children.length, list.children.length + 25).map((one) => resultRow(one, terms)),
      );
    more();
    activate(0);
  }

  function activate(index) {
    if (index >= list.children.length - 1) more();
    list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    active = Math.max(0, Math.min(index, list.children.length - 1));
    const option = list.children[active];
    if (!option) return input.removeAttribute("aria-activedescendant");
    fill(option, { id: `option-${active}`, "aria-selected": "true" }, []);
    input.setAttribute("aria-activedescendant", option.id);
    if (index) option.scrollIntoView({ block: "nearest" });
    else list.scrollTop = 0;
  }

  function clear() {
    input.value = "";
    pending = update();
  }

  async function press(event) {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      activate(active + (event.key === "ArrowDown" ? 1 : -1));
    } else if (event.key === "Enter" && !event.isComposing) {
      await pending;
      list.children[active]?.click();
    } else if (event.key === "Escape") {
      if (!input.value) input.blur();
      clear();
    }
  }

  // A result may be what is on the screen already, and then nothing else would close the list.
  list.addEventListener("click", () => list.closest(".slot") && setTimeout(clear));
  list.addEventListener("scroll", () => list.scrollTop + 2 * list.clientHeight > list.scrollHeight && more());
  if (value) pending = update();
  return h("div.search", { role: "search" }, h("label.box", null, icon("search"), input, h("kbd", null, "/")), results);
}
