"""How fast a map of 100,000 fields opens in Chromium, against the demo's, and how long a click can block.

    python benchmarks/map_speed.py [--fields N] [--keep FILE] [CHECKOUT]

The graph is made up, unless CHECKOUT names a repository. Exits 1 if the map opens in more than 3 times the demo's time,
or if any action blocks the page for over 200 ms.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from downwind.demo.story import build

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from peers import chromium

WIDTH, LAYERS, ROUNDS = 40, 10, 9
NOUNS = "order user item cart refund plan seat visit lead quote stock route claim payout coupon review".split()
MEASURES = "id count total rate state name code day score rank".split()

# Runs before the page does. A task counts with the drawing that follows it. Chromium reports none under 50 ms.
WATCH = """
window.longest = 0;
const watch = new PerformanceObserver((list) => note(list.getEntries()));
const note = (entries) => entries.forEach((one) => {
  const frame = one.blockingDuration && one.blockingDuration + 50;
  longest = Math.max(longest, one.entryType === "longtask" ? one.duration : frame);
});
for (const type of ["longtask", "long-animation-frame"]) watch.observe({ type });
const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
window.settled = async () => {
  do await frame(); while (document.readyState !== "complete" || document.body.ariaBusy !== "false");
  await frame();
  note(watch.takeRecords());
  return performance.now();
};
window.opened = settled();
"""


def warehouse(root, fields):
    """Layers of views that each join two below. A few wide hubs feed many, so most walks cross most of the graph."""
    chance, below = random.Random(1), []
    columns = [f"{noun}_{measure}" for noun in NOUNS for measure in MEASURES]
    for layer in range(LAYERS):
        made = []
        for number in range(fields // WIDTH // LAYERS):
            name = f"l{layer}_{chance.choice(NOUNS)}_{number}"
            own = ["id", *chance.sample(columns, WIDTH - 1)]
            if not layer:
                own += [f"extra_{extra}" for extra in range(2000)] if number == 0 else []
                text = f"create table {name} (\n" + ",\n".join(f"  {column} bigint" for column in own) + "\n);\n"
            else:
                (left, lefts), (right, rights) = below[number % 5 if number % 2 else number], chance.choice(below)
                values = [f"  a.{chance.choice(lefts)} + b.{chance.choice(rights)} as {column}" for column in own[1:]]
                text = f"create view {name} as select\n  a.id,\n" + ",\n".join(values)
                text += f"\nfrom {left} a\njoin {right} b on a.id = b.id\nwhere a.{chance.choice(lefts)} > 0;\n"
            (root / f"layer{layer}").mkdir(parents=True, exist_ok=True)
            (root / f"layer{layer}" / f"{name}.sql").write_text(text)
            made.append((name, own))
        below = made
    return root


def write_map(root, path):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "downwind", "map", "-C", root, "-o", path], check=True)
    print(f"  {path.stat().st_size / 1e6:.1f} MB in {time.perf_counter() - start:.1f} s")
    return path


def visit(browser, path):
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(120_000)
    page.add_init_script(WATCH)
    page.goto(path.as_uri())
    return page, page.evaluate("opened")


def opening_times(browser, paths):
    """From navigation until the first screen is painted, in turns, each in a new context."""
    times = {path: [] for path in paths}
    for _ in range(ROUNDS):
        for path in paths:
            page, took = visit(browser, path)
            times[path].append(took)
            page.context.close()
    return [statistics.median(times[path]) for path in paths]


def actions(page):
    def click(selector):
        return lambda: page.evaluate(
            "(selector) => document.querySelector(selector).dispatchEvent(new MouseEvent('click', {bubbles: true}))",
            selector,
        )

    def search(text):
        page.fill("#search", text)
        page.wait_for_function("() => !document.querySelector('.results').hidden")

    yield "open the most critical asset", click(".stack a.row")
    for _ in range(6):
        yield "expand readers", click(".handle.closed[data-key^=down]")
    yield "select a card", click(".card:not(.focus) .top")
    yield "show its code", click("[data-tab=Code]")
    yield "export the picture", click("[data-key='Export as SVG']")
    yield "follow a field", click(".card.focus .field")
    yield "list its impact", click("[data-tab=Impact]")
    yield "sort the list", click("th button")
    yield "export the list", click("[data-key='Export as CSV']")
    yield "go back to the picture", click("[data-tab=Lineage]")
    yield "go home", click(".brand")
    yield "search for one letter", lambda: search("e")
    yield "go home", click(".brand")
    yield "search for a field", lambda: search("_total")
    yield "follow a field far downstream", click(".options a:last-child")
    yield "follow its filters and joins", click("[data-key=up]")
    yield "list its sources", click("[data-tab=Sources]")


def longest_task(trace):
    """In milliseconds of the page's own thread, which a busy machine does not inflate."""
    events = json.loads(trace)["traceEvents"]
    main = {(one["pid"], one["tid"]) for one in events if one.get("args", {}).get("name") == "CrRendererMain"}
    return max(one.get("tdur", 0) for one in events if (one["pid"], one["tid"]) in main) / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", nargs="?", type=Path)
    parser.add_argument("--fields", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, metavar="FILE", help="where to leave the large map")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        demo = write_map(build(folder, "shop"), Path(folder, "demo.html"))
        root = options.checkout or warehouse(Path(folder, "large"), options.fields)
        return measure(demo, write_map(root, (options.keep or Path(folder, "large.html")).resolve()))


def measure(demo, large):
    with chromium() as browser:
        small, big = opening_times(browser, [demo, large])
        page, _ = visit(browser, large)
        print(", ".join(page.locator(".figures > span").all_text_contents()))
        print(f"Opens in {big:.0f} ms, and the demo in {small:.0f} ms: {big / small:.2f} times\n")
        print(f"{'':32} {'blocks':>8} {'its CPU':>9} {'done in':>9}")
        worst = 0
        for name, act in actions(page):
            browser.start_tracing(page=page, categories=["toplevel"])
            start = page.evaluate("longest = 0, performance.now()")
            act()
            took, blocked = page.evaluate("settled()") - start, page.evaluate("longest")
            worst, cpu = max(worst, blocked), longest_task(browser.stop_tracing())
            print(f"{name:32} {f'{blocked:.0f}' if blocked else '< 50':>5} ms {cpu:6.0f} ms {took:6.0f} ms")
    return int(big > 3 * small or worst > 200)


if __name__ == "__main__":
    sys.exit(main())
