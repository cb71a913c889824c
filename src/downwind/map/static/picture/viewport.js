// Pans and zooms the picture, by pointer, wheel and keyboard.

const ZOOM = { least: 0.15, readable: 0.92, most: 2 };
const ARROWS = new Map(Object.entries({ ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }));

/** What the toolbars and a margin take of a canvas. */
const BARS = { width: 16, height: 100 };
const scaleFor = (bounds, width, height) =>
  Math.min((width - BARS.width) / bounds.width, (height - BARS.height) / bounds.height);

function viewport() {
  const stage = s("g");
  const element = s(
    "svg.picture",
    { role: "group", "aria-label": "Lineage", tabindex: 0, "data-key": "picture" },
    stage,
  );
  const camera = { x: 0, y: 0, scale: 1 };
  const pointers = new Map();
  const small = minimap((x, y) =>
    move(element.clientWidth / 2 - x * camera.scale - camera.x, element.clientHeight / 2 - y * camera.scale - camera.y),
  );
  let [scene, dragged] = [null, false];

  function move(dx, dy) {
    camera.x += dx;
    camera.y += dy;
    stage.setAttribute("transform", `translate(${camera.x} ${camera.y}) scale(${camera.scale})`);
    const [x, y, width, height] = [-camera.x, -camera.y, element.clientWidth, element.clientHeight].map(
      (one) => one / camera.scale,
    );
    small.look({ x, y, width, height });
  }

  function zoom(factor, x = element.clientWidth / 2, y = element.clientHeight / 2) {
    const by = Math.min(Math.max(camera.scale * factor, ZOOM.least), ZOOM.most) / camera.scale;
    camera.scale *= by;
    move((x - camera.x) * (1 - by), (y - camera.y) * (1 - by));
  }

  /** What would be too small to read at `least` is centred on the focus, with no space wasted beyond its ends. */
  function fit(least = ZOOM.least) {
    const {
      bounds,
      cards: [focus],
    } = scene;
    const [width, height] = [element.clientWidth - 16, element.clientHeight - 16];
    const scale = Math.max(Math.min(width / bounds.width, height / bounds.height, 1.1), least);
    const along = (room, start, size, middle) =>
      size * scale <= room + 1
        ? (room - size * scale) / 2 - start * scale
        : Math.min(Math.max(room / 2 - middle * scale, room - (start + size) * scale), -start * scale);
    camera.scale = scale;
    camera.x = 8 + along(width, bounds.x, bounds.width, focus.x + focus.width / 2);
    camera.y = 8 + along(height, bounds.y, bounds.height, focus.y + focus.height / 2);
    move(0, 0);
  }

  /** The card of `anchor` stays where it is on the screen, while others come or go. */
  function set(next, drawing, anchor) {
    const [was, now] = [scene, next].map((one) => one?.cards.find((card) => card.asset === anchor));
    scene = next;
    put(stage, drawing);
    small.draw(scene);
    if (!was || !now) return fit(ZOOM.readable);
    move((was.x - now.x) * camera.scale, (was.y - now.y) * camera.scale);
  }

  function reveal(target) {
    const [box, frame] = [target.getBoundingClientRect(), element.getBoundingClientRect()];
    const into = (low, high) => Math.max(low + 24, 0) || Math.min(high - 24, 0);
    move(
      into(frame.left - box.left, frame.right - box.right),
      into(frame.top + 30 - box.top, frame.bottom - 30 - box.bottom),
    );
  }

  /** Moves the keyboard's focus to the nearest card in a direction. */
  function step([dx, dy]) {
    const here = scene.cards.find((card) => card.element.contains(document.activeElement));
    const distance = (card) => Math.abs(card.x - here.x) * 3 + Math.abs(card.y - here.y);
    const ahead = (card) => (dx ? (card.x - here.x) * dx > 0 : card.x === here.x && (card.y - here.y) * dy > 0);
    const next = here
      ? scene.cards.filter(ahead).sort((one, other) => distance(one) - distance(other))[0]
      : scene.cards[0];
    next?.element.querySelector(".top").focus({ preventScroll: true });
  }

  function drag(event) {
    const last = pointers.get(event.pointerId);
    if (!last || !event.buttons) return void pointers.delete(event.pointerId);
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    if (!dragged && Math.hypot(dx, dy) < 4) return;
    dragged = true;
    element.setPointerCapture(event.pointerId);
    const other = [...pointers.values()].find((one) => one !== last);
    const apart = (one) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
    if (other) zoom(apart(event) / apart(last));
    else move(dx, dy);
    pointers.set(event.pointerId, event);
  }

  element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const frame = element.getBoundingClientRect();
      if (!event.ctrlKey && !event.metaKey) return move(-event.deltaX, -event.deltaY);
      zoom(
        Math.exp(-Math.max(-25, Math.min(event.deltaY, 25)) / 100),
        event.clientX - frame.left,
        event.clientY - frame.top,
      );
    },
    { passive: false },
  );
  fill(
    element,
    {
      onpointerdown: (event) => {
        dragged = false;
        pointers.set(event.pointerId, event);
      },
      onpointermove: drag,
      onpointerup: (event) => pointers.delete(event.pointerId),
      onpointercancel: (event) => pointers.delete(event.pointerId),
      onkeydown: (event) => {
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        const arrow = ARROWS.get(event.key);
        if (arrow && event.shiftKey) move(-80 * arrow[0], -80 * arrow[1]);
        else if (arrow) step(arrow);
        else if ("+=-".includes(event.key)) zoom(event.key === "-" ? 0.8 : 1.25);
        else if (event.key === "0") fit();
        else return;
        event.preventDefault();
      },
    },
    [],
  );
  new ResizeObserver(() => scene && move(0, 0)).observe(element);
  // Chromium makes any SVG element focusable that listens for focus, so the HTML around it listens.
  const frame = h(
    "div.frame",
    {
      onfocusin: ({ target }) => target !== element && target.matches(":focus-visible") && reveal(target),
    },
    element,
    small.element,
  );
  return { frame, set, zoom, fit };
}
