// Line drawings on a grid of 16, and what each kind of asset is called and coloured.

const ICONS = {
  table: "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13",
  view: "M8 2.5l6 3-6 3-6-3zM2 8.2l6 3 6-3M2 10.9l6 3 6-3",
  query: "M3 4.5l3.5 3.5L3 11.5M8.5 12H13",
  topic: "M2 4.5h8M4 8h10M2 11.5h8M11.5 5.5L14 8l-2.5 2.5",
  file: "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
  job: "M8 2a6 6 0 100 12A6 6 0 008 2zM6.7 5.7v4.6L10.3 8z",
  code: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  chart: "M3.5 13V8.5M8 13V3M12.5 13V6",
  metric: "M2 11.5l4-4 2.5 2.5L14 4.5M10.5 4.5H14V8",
  cube: "M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5L8 8l5.5-3M8 8v6",
  person: "M8 2.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5zM3 13.5c.5-2.5 2.3-3.7 5-3.7s4.5 1.2 5 3.7",
  shield: "M8 2l5 1.8V8c0 3-2.2 5-5 6-2.8-1-5-3-5-6V3.8zM5.8 8l1.6 1.6 2.8-3",
  field: "M6.5 2.5l-1.5 11M11 2.5l-1.5 11M3 6h10.5M2.5 10H13",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5L14 14",
  warning: "M8 2.5l6 10.5H2zM8 6.5v3M8 11.2v.1",
  blind: "M2 8c1.5-2.7 3.5-4 6-4s4.5 1.3 6 4c-1.5 2.7-3.5 4-6 4s-4.5-1.3-6-4zM3 13.5l10-11",
  check: "M3 8.5l3.3 3.3L13 5",
  close: "M4 4l8 8M12 4l-8 8",
  out: "M6.5 3.5h-3v9h9v-3M9 3h4v4M13 3L7.5 8.5",
  save: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
  arrow: "M3 8h10M9.5 4.5L13 8l-3.5 3.5",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  panel: "M2.5 3h11v10h-11zM10 3v10",
  theme: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM8 2.5v11M8 6l3-2.5M8 9l5-3.5M8 12l5.4-3.5",
  wind: "M2.5 4.5h7.5M5 8h8.5M2.5 11.5H9",
};

/** Its icon, its colour and its name. */
const KINDS = new Map(
  Object.entries({
    table: ["table", "blue"],
    view: ["view", "teal"],
    query: ["query", "slate"],
    topic: ["topic", "orange"],
    file: ["file", "slate"],
    schema: ["file", "slate"],
    job: ["job", "slate"],
    module: ["job", "slate"],
    vendor: ["topic", "pink"],
    producer: ["code", "orange"],
    application: ["code", "pink"],
    dashboard: ["chart", "pink"],
    chart: ["chart", "pink"],
    metric: ["metric", "violet"],
    semantic: ["cube", "violet", "semantic model"],
    dataset: ["cube", "violet"],
    explore: ["cube", "violet"],
    ml: ["cube", "pink", "ML model"],
    role: ["person", "slate"],
    consumer: ["person", "pink"],
    contract: ["shield", "pink"],
  }),
);

function kindOf(kind) {
  const [drawing, colour, noun = kind] = KINDS.get(kind) ?? ["file", "pink"];
  return { drawing, colour, noun };
}

const icon = (name) => s("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, s("path", { d: ICONS[name] }));
const kindIcon = (kind) => h(`span.tile.${kindOf(kind).colour}`, null, icon(kindOf(kind).drawing));
