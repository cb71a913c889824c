// The whole picture in small, while only part of it is on the screen.

const MINIMAP = { width: 190, height: 110 };

/** `goTo` centres the view on a point of the picture. */
function minimap(goTo) {
  const lens = s("rect.lens");
  const element = s("svg.minimap", { "aria-hidden": "true" });
  let bounds;
  const follow = (event) => {
    if (!event.buttons) return;
    element.setPointerCapture(event.pointerId);
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM().inverse());
    goTo(x, y);
  };
  fill(element, { onpointerdown: follow, onpointermove: follow }, []);

  function draw(scene) {
    bounds = scene.bounds;
    const scale = Math.min(MINIMAP.width / bounds.width, MINIMAP.height / bounds.height);
    const [width, height] = [bounds.width * scale + 14, bounds.height * scale + 14];
    fill(element, { width, height, viewBox: `${bounds.x} ${bounds.y} ${bounds.width} ${bounds.height}` }, []);
    put(
      element,
      lens,
      scene.cards.map(({ x, y, width, height, isFocus, asset }) =>
        s(`rect.${isFocus ? "value" : (flagOf(asset)[1] ?? "slate")}`, { x, y, width, height, rx: 16 }),
      ),
    );
  }

  /** Takes the part of the picture that is on the screen. */
  function look(seen) {
    const isWhole =
      seen.x <= bounds.x + 24 &&
      seen.x + seen.width >= bounds.x + bounds.width - 24 &&
      seen.y <= bounds.y + 12 &&
      seen.y + seen.height >= bounds.y + bounds.height;
    element.toggleAttribute("hidden", isWhole);
    fill(lens, seen, []);
  }

  return { element, draw, look };
}
