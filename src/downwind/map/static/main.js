// Starts the page, and draws whatever view the URL names.

const slot = h("div.slot");
const screen = h("div.screen");
let turn = 0;

function setScreen(main, searcher) {
  put(screen, main);
  put(slot, searcher);
}

async function show() {
  const [view, mine] = [route(), ++turn];
  const focused = document.activeElement?.dataset?.key;
  const asset = assetsById.get(view.asset);
  const before = current;
  document.body.setAttribute("aria-busy", "true");
  if (asset) {
    await showAsset(asset, view, () => mine === turn);
  } else {
    current = null;
    document.title = `${catalog.title} · Downwind`;
    setScreen(homeScreen(view, view.asset && `This map has no asset called ${printable(view.asset)}.`));
    document.getElementById("search").focus();
  }
  if (mine !== turn) return;
  document.body.setAttribute("aria-busy", "false");
  // What had the keyboard's focus has been drawn anew. Of a row of tabs, it is the chosen one.
  if (document.activeElement === document.body) {
    const again = focused && screen.querySelector(`[data-key="${CSS.escape(focused)}"]:not([tabindex="-1"])`);
    (again || (current !== before && screen.querySelector("h1")) || null)?.focus({ preventScroll: true });
  }
}

/** Follows the system until the reader chooses. Some browsers give a local file no storage. */
function setTheme(chosen) {
  const root = document.documentElement;
  if (chosen) root.dataset.theme = chosen;
  try {
    if (chosen) localStorage.setItem("downwind-theme", chosen);
    else root.dataset.theme = localStorage.getItem("downwind-theme") ?? "";
  } catch {
    root.dataset.theme ??= "";
  }
}

function switchTheme() {
  const { theme } = document.documentElement.dataset;
  setTheme((theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches) ? "light" : "dark");
}

function pressAnywhere(event) {
  if (event.target.matches("input[type=search]") || event.altKey) return;
  const view = route();
  if (event.ctrlKey || event.metaKey ? event.key === "k" : event.key === "/") {
    event.preventDefault();
    document.getElementById("search").select();
  } else if (event.key === "Escape" && view.select) change({ select: "", hop: "" });
  else if (event.key === "Escape" && view.field) location.hash = hrefOf({ asset: view.asset });
}

async function start() {
  setTheme();
  await openCatalog();
  const { change: compared } = catalog;
  add(
    document.body,
    h(
      "header.bar",
      null,
      h(
        "a.brand",
        { href: "#" },
        h("span.logo", null, icon("wind")),
        h("b", null, "Downwind"),
        h("span.dim", null, printable(catalog.title)),
      ),
      slot,
      h(
        "div.corner",
        null,
        compared && h(`a.badge.${compared.ok ? "added" : "broken"}`, { href: "#" }, `against ${compared.base}`),
        button("theme", "Switch between light and dark", switchTheme),
      ),
    ),
    screen,
  );
  addEventListener("hashchange", show);
  addEventListener("keydown", pressAnywhere);
  await show();
}

function giveUp(error) {
  const advice = "It needs a browser from 2024 or later, and the whole file.";
  add(document.body, screen).setAttribute("aria-busy", "false");
  put(screen, h("p.empty", { role: "alert" }, `This view cannot be shown (${error.message}). ${advice}`));
  current = null;
}

addEventListener("unhandledrejection", ({ reason }) => giveUp(reason));
start();
