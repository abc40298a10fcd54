// Every task's trials, a page at a time.

import { fill, grouped, h, sign, taskName } from "./dom.js";
import { linkToList } from "./route.js";

const CELLS_A_PAGE = 480;
const TASKS_A_PAGE = 120;
const LONGEST_NAME = 36;
const OUTCOMES = { pass: "Passed", fail: "Failed", ungraded: "Ungraded" };

/** Kept between live updates. */
let gridPage = 0;

export function grid({ tasks, episodes }) {
  const trials = Map.groupBy(episodes, (row) => row.task);
  const widest = tasks.reduce((most, task) => Math.max(most, task.planned), 1);
  const size = Math.max(1, Math.min(TASKS_A_PAGE, Math.floor(CELLS_A_PAGE / widest)));
  const letters = tasks.reduce((most, task) => Math.max(most, taskName(task.id).length), 0);
  const width = 22 * widest + 12 + 6.7 * Math.min(letters, LONGEST_NAME);
  const columns = `repeat(auto-fill, minmax(min(100%, ${width}px), 1fr))`;
  const board = h("div.board", { style: { gridTemplateColumns: columns }, onkeydown: moveInGrid });
  const range = h("span", { "aria-live": "polite" });
  const pages = Math.ceil(tasks.length / size);

  function turn(step) {
    gridPage = (gridPage + step + pages) % pages;
    const shown = tasks.slice(gridPage * size, (gridPage + 1) * size);
    fill(
      board,
      shown.map((task) => gridRow(task, trials.get(task.id) ?? [])),
    );
    board.querySelector("a")?.setAttribute("tabindex", 0);
    fill(
      range,
      `${grouped(gridPage * size + 1)} to ${grouped(gridPage * size + shown.length)} of ${grouped(tasks.length)} tasks`,
    );
  }

  turn(0);
  const pager = h(
    "div.pager",
    range,
    h("button", { onclick: () => turn(-1) }, "Previous"),
    h("button", { onclick: () => turn(1) }, "Next"),
  );
  return [board, h("div.under", gridLegend(tasks, episodes), pages > 1 && pager)];
}

function gridRow(task, rows) {
  const cells = rows.map((row) => {
    const about = [
      `${taskName(task.id)}, trial ${row.trial}: ${OUTCOMES[row.outcome]}`,
      row.cause,
      row.broke && "A rule was broken",
      row.overruled && "Overruled",
    ];
    const label = about.filter(Boolean).join(". ");
    const href = linkToList({ task: task.id, trial: row.trial });
    return h(
      cellSpec("a", row),
      { href, title: label, "aria-label": label, tabindex: -1 },
      sign(row.outcome),
    );
  });
  const missing = Array.from({ length: Math.max(0, task.planned - rows.length) }, () =>
    h("span.cell.missing", { title: "Not run" }),
  );
  return h(
    "div.task",
    { role: "group", "aria-label": task.id },
    h("span.cells", cells, missing),
    h("span.name", { title: task.id }, taskName(task.id)),
  );
}

const cellSpec = (tag, { broke, overruled }) =>
  `${tag}.cell.${broke ? "broke" : ""}.${overruled ? "overruled" : ""}`;

function gridLegend(tasks, episodes) {
  const key = (row, name) => h("li", h(cellSpec("span", row), sign(row.outcome)), name);
  const planned = tasks.reduce((sum, task) => sum + task.planned, 0);
  const present = new Set(episodes.map((row) => row.outcome));
  return h(
    "ul.legend",
    Object.entries(OUTCOMES).map(
      ([outcome, name]) => present.has(outcome) && key({ outcome }, name),
    ),
    episodes.some((row) => row.broke) && key({ outcome: "pass", broke: true }, "Broke a rule"),
    episodes.some((row) => row.overruled) && key({ outcome: "pass", overruled: true }, "Overruled"),
    planned > episodes.length && h("li", h("span.cell.missing"), "Not run"),
  );
}

/** The grid is one stop for Tab. Arrows move to the nearest cell in their direction. */
function moveInGrid(event) {
  const cells = [...event.currentTarget.querySelectorAll("a")];
  const at = cells.indexOf(event.target);
  const from = event.target.getBoundingClientRect();
  const nearest = (candidates) => {
    const distance = (cell) => {
      const box = cell.getBoundingClientRect();
      return box.top === from.top
        ? Infinity
        : Math.abs(box.top - from.top) + 4 * Math.abs(box.left - from.left);
    };
    return candidates
      .filter((cell) => distance(cell) < Infinity)
      .sort((a, b) => distance(a) - distance(b))[0];
  };
  const next = {
    ArrowLeft: () => cells[at - 1],
    ArrowRight: () => cells[at + 1],
    ArrowUp: () => nearest(cells.slice(0, at)),
    ArrowDown: () => nearest(cells.slice(at + 1)),
    Home: () => cells[0],
    End: () => cells.at(-1),
  }[event.key]?.();
  if (!next || event.altKey) return;
  event.preventDefault();
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}
