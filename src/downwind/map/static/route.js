// The view lives in the URL's fragment, and the page is drawn from it alone.

const LISTS = ["more", "less"];
const TEXTS = ["q", "asset", "field", "view", "select", "tab", "hop", "uses", "find", "only", "sort", "panel"];

function route() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries([
    ...TEXTS.map((name) => [name, given.get(name) ?? ""]),
    ...LISTS.map((name) => [name, given.getAll(name)]),
  ]);
}

function hrefOf(view) {
  const pairs = [...TEXTS, ...LISTS].flatMap((name) =>
    [view[name] ?? []]
      .flat()
      .filter(Boolean)
      .map((one) => [name, one]),
  );
  return "#" + String(new URLSearchParams(pairs)).replace(/%(3A|2F|40)/g, decodeURIComponent);
}

const hrefTo = (asset, field = "") => hrefOf({ asset: asset.id, field });

/** Changes the view in place. Only a move to another asset or field is a step for the Back button. */
function change(changes) {
  note(changes);
  return show();
}

/** For what is on the screen already, such as the text of a filter. */
function note(changes) {
  history.replaceState(null, "", hrefOf({ ...route(), ...changes }));
}
