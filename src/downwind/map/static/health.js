// How an asset is doing: its troubles, its violation rate over time, its incidents and its blind spots.

const CHART = { width: 340, height: 120, left: 44, top: 10, bottom: 22, right: 8 };

function rateChart(runs) {
  const { width, height, left, top, bottom, right } = CHART;
  const times = runs.map(([time]) => Date.parse(time));
  const highest = Math.max(...runs.map(([, rate]) => rate)) || 0.01;
  const span = times.at(-1) - times[0];
  const x = (at) => left + (span ? (times[at] - times[0]) / span : 0.5) * (width - left - right);
  const y = (rate) => top + (1 - rate / highest) * (height - top - bottom);
  const line = runs.map(([, rate], at) => `${at ? "L" : "M"}${x(at)} ${y(rate)}`).join("");
  const label = `Violation rate over ${plural(runs.length, "run")}, last ${percent(runs.at(-1)[1])}`;
  return s(
    "svg.chart",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    [0, highest / 2, highest].map((rate) => [
      s("path.grid", { d: `M${left} ${y(rate)}H${width - right}` }),
      s("text", { x: left - 8, y: y(rate) + 3, "text-anchor": "end" }, percent(rate)),
    ]),
    s("path.area", { d: `${line}V${y(0)}H${x(0)}z` }),
    s("path.trend", { d: line }),
    runs.map(([time, rate, rows, failed], at) =>
      s(
        `circle.${failed ? "bad" : ""}`,
        { cx: x(at), cy: y(rate), r: failed || runs.length < 40 ? 3 : 1.5 },
        s(
          "title",
          null,
          `${moment(time)}: ${percent(rate)} of ${plural(rows, "row")}, ${plural(failed, "check")} failed`,
        ),
      ),
    ),
    s("text", { x: left, y: height - 4 }, moment(times[0]).slice(0, 10)),
    span && s("text", { x: width - right, y: height - 4, "text-anchor": "end" }, moment(times.at(-1)).slice(0, 10)),
  );
}

function testSheet(test, isOneOfSeveral) {
  const [time, rate, rows] = test.runs.at(-1);
  const tone = { passing: "added", failing: "failed" }[test.state] ?? "stale";
  return [
    h(
      "p.lead",
      null,
      h("b.figure", null, percent(rate)),
      h("span.meta.grow", null, `of ${plural(rows, "row")}`, test.trend && `, ${test.trend}`),
      test.ready && badge("ready to block", "contract"),
      badge(test.state, tone),
    ),
    rateChart(test.runs),
    h("p.meta", null, isOneOfSeveral && `${test.contract} · `, `Last tested on ${moment(time)}`),
    listOf(test.failures, (message) => h("p.failure", null, prose(message)), 5),
  ];
}

function healthTab(asset) {
  const tests = asset.tests.filter((test) => test.runs.length);
  const causes = catalog.causes.filter((one) => one.asset === asset.number || one.affected.includes(asset.number));
  const faults = catalog.faults.filter((one) => one.asset === asset.number);
  const incidents = catalog.log.filter(
    (one) => ["incident", "decision"].includes(one.kind) && one.assets.includes(asset.number),
  );
  const spots = (asset.spots ?? []).map((number) => catalog.spots[number]);
  return [
    block(
      "Violation rate",
      tests.length
        ? tests.map((test) => testSheet(test, tests.length > 1))
        : h("p.meta", null, "Its data has not been tested."),
    ),
    causes.length && block("Root causes", listOf(causes, causeItem, 5)),
    faults.length && block("Does not resolve", listOf(faults, faultItem, 5)),
    incidents.length &&
      block(
        "Incidents",
        listOf(incidents, (one) => logItem(one, false), 5),
      ),
    block(
      "Blind spots",
      spots.length ? listOf(spots, spotItem, 10) : h("p.meta", null, "None in what defines or uses it."),
    ),
  ];
}
