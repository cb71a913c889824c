// Draws a scene that has been laid out, as SVG.

const MARKS = ["broken", "removed", "added"];

function looksOf(link) {
  const edges = link.hops.map((hop) => hop.edge);
  const uses = [...new Set(edges.map((edge) => edge.use))];
  const isValue = uses.includes("value");
  const all = (mark) =>
    mark === "broken" ? edges.some((one) => one.mark === mark) : edges.every((one) => one.mark === mark);
  return {
    style: !isValue ? "indirect" : link.isWhole ? "whole" : "value",
    words: isValue ? "" : uses.join(", "),
    mark: MARKS.find(all) ?? "",
  };
}

function curve(link) {
  const { source, target } = link;
  let [x, y] = [source.x + source.width, rowY(source, link.from)];
  const end = [target.x - 7, rowY(target, link.to)];
  if (target.rank <= source.rank) {
    const below = Math.max(source.y + source.height, target.y + target.height) + 12;
    return `M${x} ${y}C${x + 40} ${y} ${x + 40} ${below} ${x} ${below}H${end[0]}C${end[0] - 40} ${below} ${end[0] - 40} ${end[1]} ${end.join(" ")}`;
  }
  let path = `M${x} ${y}`;
  for (const stop of [...link.lanes, { x: end[0], y: end[1], width: 0 }]) {
    const middle = (x + stop.x) / 2;
    path += `C${middle} ${y} ${middle} ${stop.y} ${stop.x} ${stop.y}h${stop.width}`;
    [x, y] = [stop.x + stop.width, stop.y];
  }
  return path;
}

function drawLink(link, on, labelled) {
  const { style, words, mark } = looksOf(link);
  const [d, x, y] = [curve(link), link.target.x, rowY(link.target, link.to)];
  const isCovered = link.to < 0 && link.target.handles.up?.hidden;
  const spot = `${x} ${y}`;
  const label = words && !labelled.has(spot) && labelled.add(spot);
  return (link.element = s(
    `g.link.${style}.${mark}`,
    { onclick: () => on.link(link) },
    s("title", null, `${link.source.asset.label} → ${link.target.asset.label}${words && ` (${words})`}`),
    s("path.reach", { d }),
    s("path.line", { d }),
    s("path.head", { d: `M${x - 1} ${y}l-7 -4v8z` }),
    label && s("text.use", { x: x - 5, y: isCovered ? y + 16 : y - 9, "text-anchor": "end" }, words.split(",")[0]),
  ));
}

/** Something in the picture that can be reached with Tab and pressed with Enter or Space. */
function pressable(key, label, act) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    act(event);
  };
  return { role: "button", tabindex: 0, "aria-label": label, "data-key": key, onclick: act, onkeydown };
}

function drawRow(card, row, index, on, view) {
  const { asset, width } = card;
  const y = rowY(card, index) - card.y;
  // A type is shown only where the name leaves room for it.
  const short = fitted(printable(row.type), "small", 70);
  const type = textWidth(row.label, "code") + textWidth(short, "small") + 35 <= width && short;
  const chosen = card.isFocus && row.path === view.field ? "chosen" : "";
  const press = pressable(`row:${asset.id}.${row.path}`, `${asset.label}.${row.label}`, () => on.row(card, row));
  return s(
    `g.field.${chosen}.${row.mark ?? ""}`,
    press,
    s("title", null, `${row.label} ${printable(row.type)}`),
    s("rect", { x: 5, y: y - ROW / 2 + 1, width: width - 10, height: ROW - 2, rx: 5 }),
    s("text.path", { x: 12, y: y + 4 }, fitted(row.label, "code", width - 24)),
    type && s("text.type", { x: width - 12, y: y + 4, "text-anchor": "end" }, type),
  );
}

function drawHandle(card, way, on) {
  const handle = card.handles[way];
  const text = handle.hidden ? `+${handle.hidden}` : "−";
  const width = handle.hidden ? 12 + 6.5 * text.length : 16;
  const x = way === "up" ? 6 - width / 2 : card.width - 6 + width / 2;
  const side = way === "up" ? "source" : "reader";
  const label = `${handle.hidden ? `Show ${plural(handle.hidden, `more ${side}`)}` : `Hide the ${side}s`} of ${card.asset.label}`;
  return s(
    `g.handle.${handle.hidden ? "closed" : "open"}`,
    pressable(handle.key, label, () => on.handle(card, handle)),
    s("title", null, label),
    s("rect", { x: x - width / 2, y: 2, width, height: 16, rx: 8 }),
    s("text", { x, y: 14, "text-anchor": "middle" }, text),
  );
}

/** The one thing that most needs saying of an asset, and its tone. */
function flagOf(asset) {
  if (asset.mark) return [asset.mark, asset.mark];
  if (asset.state) return stateOf(asset);
  if (asset.doubts) return [doubtOf(asset.doubts[0]), "stale"];
  return asset.spots ? ["blind spot", "blind"] : asset.contract ? ["contract", "contract"] : [];
}

function drawFlag(card) {
  const [word, tone] = flagOf(card.asset);
  if (!word) return null;
  const width = textWidth(word, "small") + 12;
  const x = card.width - width - 12;
  return s(
    `g.flag.${tone}`,
    null,
    s("rect", { x, y: -8, width, height: 16, rx: 8 }),
    s("text", { x: x + width / 2, y: 3.5, "text-anchor": "middle" }, word),
  );
}

function drawCard(card, on, view) {
  const { asset, width, height, head } = card;
  const { drawing, colour } = kindOf(asset.role);
  const classes = [card.isFocus && "focus", asset.outside && "outside", flagOf(asset)[1]].filter(Boolean);
  const press = pressable(`card:${asset.id}`, `${asset.label}, ${whatIs(asset)}`, (event) => on.card(card, event));
  const leftY = rowY(card, card.rows.length) - card.y;
  return (card.element = s(
    `g.card.${classes.join(".")}`,
    { transform: `translate(${card.x} ${card.y})`, "data-asset": asset.id },
    s("rect.shade", { y: 2, width, height, rx: 10 }),
    s("rect.frame", { width, height, rx: 10 }),
    s(
      `g.top.${colour}`,
      press,
      s("title", null, `${asset.label}, ${whatIs(asset)}`),
      s("rect.hit", { width, height: head, rx: 10 }),
      card.lines.map((line, at) => s("text.title", { x: 12, y: 22 + at * LINE }, fitted(line, "title", width - 24))),
      s("rect.plate", { x: 11, y: head - 24, width: 18, height: 18, rx: 5 }),
      s("path.sign", { d: ICONS[drawing], transform: `translate(13.6 ${head - 21.4}) scale(.8)` }),
      s("text.subtitle", { x: 34, y: head - 11 }, fitted(subtitle(asset), "small", width - 44)),
    ),
    height > head && s("path.rule", { d: `M1 ${head}h${width - 2}` }),
    card.rows.map((row, index) => drawRow(card, row, index, on, view)),
    card.left &&
      s(
        "g.field",
        pressable(`left:${asset.id}`, `All fields of ${asset.label}`, () => on.fields(card)),
        s("rect", { x: 5, y: leftY - ROW / 2 + 1, width: width - 10, height: ROW - 2, rx: 5 }),
        s("text.rest", { x: 12, y: leftY + 4 }, `${grouped(card.left)} more…`),
      ),
    drawFlag(card),
    Object.keys(card.handles).map((way) => drawHandle(card, way, on)),
  ));
}

/** `on` says what a press on a card, a row, a link or a handle does. */
function drawScene(scene, on, view) {
  const labelled = new Set();
  const light = (card) => {
    for (const link of scene.links) link.element.classList.toggle("lit", link.source === card || link.target === card);
  };
  const cards = scene.cards
    .toSorted((one, other) => one.x - other.x || one.y - other.y)
    .map((card) => {
      const [enter, leave] = [() => light(card), () => light(null)];
      return fill(drawCard(card, on, view), { onpointerenter: enter, onpointerleave: leave }, []);
    });
  return s(
    `g.scene.${view.field ? "following" : ""}`,
    null,
    scene.links.map((link) => drawLink(link, on, labelled)),
    cards,
  );
}
