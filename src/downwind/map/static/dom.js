// Builds elements. Users' text only ever becomes a text node or an attribute's value, never markup.

const SVG = "http://www.w3.org/2000/svg";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  return add(element, children);
}

/** Children may be nested lists. What is falsy is left out, so `count && node` works. */
function add(element, ...children) {
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function put(element, ...children) {
  element.replaceChildren();
  return add(element, children);
}

function create(make, selector, attributes, children) {
  const [tag, ...classes] = selector.split(".");
  const element = make(tag);
  if (classes.length) element.setAttribute("class", classes.join(" ").trim());
  return fill(element, attributes, children);
}

/** `h("a.chip", {href}, "text")` */
const h = (selector, attributes, ...children) =>
  create((tag) => document.createElement(tag), selector, attributes, children);
const s = (selector, attributes, ...children) =>
  create((tag) => document.createElementNS(SVG, tag), selector, attributes, children);

/** Control characters, and those that reorder text, would hide what a name or a line really is. */
const printable = (text) =>
  String(text)
    .toWellFormed()
    .replace(/[\t\r\n]/g, " ")
    .replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu, "\ufffd");

/** One of our sentences, in which names stand between backticks. */
const prose = (text) =>
  printable(text)
    .split(/`([^`]+)`/)
    .map((part, at) => (at % 2 ? h("code", null, part) : part));

const grouped = (count) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");
const plural = (count, noun, many = noun.replace(/(?<![aeiou])y$/, "ie") + "s") =>
  `${grouped(count)} ${count === 1 ? noun : many}`;
const moment = (time) => new Date(time).toISOString().slice(0, 16).replace("T", " ") + " UTC";
const percent = (rate) => `${Number((rate * 100).toPrecision(2))}%`;
const byName = (one, other) => (one < other ? -1 : one > other ? 1 : 0);

const SLICE_MS = 20;
let rested = 0;

/** Long work asks `isDue` as it goes, and then lets the browser draw and listen. */
const isDue = () => performance.now() > rested + SLICE_MS;

async function pause() {
  await new Promise((resume) => {
    // A timer would be held back in a tab that is not in front.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resume(port1.close());
    port2.postMessage(null);
  });
  rested = performance.now();
}

/** What `map` holds for `key`, made first if need be. */
function entry(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}
