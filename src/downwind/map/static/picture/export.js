// Saves the table as CSV or Markdown, and the picture as SVG.

function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: name.replace(/[^\p{L}\p{N}._-]+/gu, "_").slice(-150) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A spreadsheet would run a cell that begins like a formula, so it gets an apostrophe. */
function csvCell(value) {
  const text = printable(value);
  return `"${(/^\s*[=+\-@＝＋－＠]/.test(text) ? "'" + text : text).replaceAll('"', '""')}"`;
}

/** With the `@` of a handle, a spreadsheet would take the cell for a formula. */
const withoutAt = (owner) => owner.replace(/^@/, "");

/** The byte order mark tells Excel that it is UTF-8. */
const asCsv = (rows) => "\ufeff" + rows.map((row) => row.map(csvCell).join(",") + "\r\n").join("");

function markdownCell(value) {
  const escaped = printable(value).replace(/[\\`*_[\]#|~!$]/g, "\\$&");
  return escaped.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function asMarkdown([head, ...rows]) {
  const cells = [head.map(markdownCell), head.map(() => "---"), ...rows.map((row) => row.map(markdownCell))];
  return cells.map((row) => `| ${row.join(" | ")} |\n`).join("");
}

const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap", "stroke-linejoin", "opacity"];
const TYPE = ["font-family", "font-size", "font-weight", "text-decoration", "paint-order"];

/** Styles become attributes, which drawing programs read too. */
function plainCopy(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.matches(".reach, .hit, .handle.open")) return null;
  const copy = s(node.localName, null, [...node.childNodes].map(plainCopy));
  for (const { name, value } of node.attributes) {
    if (!/^(class|role|tabindex|aria-|data-)/.test(name)) copy.setAttribute(name, value);
  }
  if (node.localName === "g" || node.localName === "title") return copy;
  const style = getComputedStyle(node);
  for (const name of node.localName === "text" ? [...PAINT, ...TYPE] : PAINT) {
    copy.setAttribute(name, style.getPropertyValue(name).replace(/^rgba\(0, 0, 0, 0\)$/, "none"));
  }
  return copy;
}

/** The key to the lines, and `notice` if it is not all there. It is drawn for a moment, to learn its colours. */
function caption(drawing, { x, y }, key, notice) {
  let left = 0;
  const items = key.map(([style, text]) => {
    const item = s(
      `g.link.${style}`,
      { transform: `translate(${left} 0)` },
      s("path.line", { d: "M0 -4h24" }),
      s("text.caption", { x: 30 }, text),
    );
    left += 50 + textWidth(text, "small");
    return item;
  });
  const attributes = { class: drawing.getAttribute("class"), transform: `translate(${x} ${y})` };
  const drawn = s("g", attributes, items, notice && s("text.caption", { y: 22 }, notice));
  drawing.after(drawn);
  const [copy, { width }] = [plainCopy(drawn), drawn.getBBox()];
  drawn.remove();
  return { copy, width };
}

function asSvg(drawing, title, key, notice) {
  const box = drawing.getBBox();
  const below = caption(drawing, { x: box.x, y: box.y + box.height + 40 }, key, notice);
  const sizes = [box.x - 32, box.y - 32, Math.max(box.width, below.width) + 64, box.height + 120];
  const [x, y, width, height] = sizes.map(Math.round);
  const paper = getComputedStyle(drawing.ownerSVGElement).backgroundColor;
  const picture = s(
    "svg",
    { viewBox: `${x} ${y} ${width} ${height}`, width, height },
    s("title", null, title),
    s("rect", { x, y, width, height, fill: paper }),
    plainCopy(drawing),
    below.copy,
  );
  return new XMLSerializer().serializeToString(picture);
}
