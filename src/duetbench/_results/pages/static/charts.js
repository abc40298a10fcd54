// Drawings of figures that Python has worked out.

import { h, percentOf, svg } from "./dom.js";

const WIDTH = 520,
  HEIGHT = 270,
  LEFT = 44,
  RIGHT = 18,
  TOP = 12,
  BOTTOM = 40;
const MOST_TICKS = 8;

/** A share on a scale from 0 to 100%, with its interval where it has one. */
export function meter({ share, interval }) {
  const [low, high] = interval ?? [0, share];
  return h(
    interval ? "span.meter" : "span.meter.solid",
    { "aria-hidden": "true" },
    h("span.range", { style: { left: percentOf(low), width: percentOf(high - low) } }),
    interval && h("span.point", { style: { left: percentOf(share) } }),
  );
}

export function curve({ series, table }) {
  const description = table.rows.map(({ cells }) => cells.slice(0, 3).join(" ")).join("; ");
  const count = series[0].values.length;
  const x = (i) => LEFT + 14 + ((WIDTH - LEFT - RIGHT - 28) * i) / (count - 1);
  const y = (share) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - share);
  const points = (values) => values.map((value, i) => `${x(i)},${y(value)}`);

  const levels = [0, 25, 50, 75, 100].map((level) => [
    svg("line.level", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(level / 100), y2: y(level / 100) }),
    svg("text", { x: LEFT - 8, y: y(level / 100) + 4, "text-anchor": "end" }, `${level}%`),
  ]);
  const every = Math.ceil(count / MOST_TICKS);
  const ticks = series[0].values.map(
    (_, i) =>
      i % every === 0 && svg("text", { x: x(i), y: y(0) + 18, "text-anchor": "middle" }, i + 1),
  );
  const { band } = series[0];
  const outline = [
    ...points(band.map(([, high]) => high)),
    ...points(band.map(([low]) => low)).reverse(),
  ];
  const lines = series.map(({ values }, n) =>
    svg(`polyline.line.series-${n}`, { points: points(values).join(" ") }),
  );
  const dots = series[0].values.map(
    (value, i) => i % every === 0 && svg("circle.dot", { cx: x(i), cy: y(value), r: 4.5 }),
  );

  const key = (shape, name) =>
    h("li", svg("svg", { viewBox: "0 0 28 12", "aria-hidden": "true" }, shape), name);
  return h(
    "figure.curve",
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": description },
      levels,
      ticks,
      svg(
        "text",
        { x: (LEFT + WIDTH - RIGHT) / 2, y: HEIGHT - 3, "text-anchor": "middle" },
        "k, the trials that must all pass",
      ),
      svg("polygon.band", { points: outline.join(" ") }),
      lines.reverse(),
      dots,
    ),
    h(
      "ul.legend",
      series.map(({ name }, n) =>
        key(svg(`line.line.series-${n}`, { x1: 1, x2: 27, y1: 6, y2: 6 }), name),
      ),
      key(svg("rect.band", { width: 28, height: 12, rx: 2 }), "95% interval"),
    ),
  );
}
