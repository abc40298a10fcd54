// The first page: the verdict, then the evidence.

import { curve, meter } from "./charts.js";
import { badge, byId, facts, fill, folded, h, sign, table, taskName } from "./dom.js";
import { grid } from "./grid.js";
import { linkToList } from "./route.js";

const ROWS_SHOWN = 8;
const TASKS_SHOWN = 24;
const TASKS_LINKED = 200;
const BREAKDOWNS_SHOWN = 4;

/** By a section's `drawn_as`. Each takes the notes and tables of writers/sections.py. */
const LAYOUTS = { tables, causes: (parts) => parts.map(causes), breakdowns, doubts };

export function showOverview(run) {
  const page = byId("overview");
  // A live update keeps what the reader has opened and where the keyboard is.
  const opened = new Set(
    [...page.querySelectorAll("details[open]")].map((fold) => fold.dataset.name),
  );
  const stops = () => [...page.querySelectorAll("a, button, summary, [tabindex]")];
  const focused = stops().indexOf(document.activeElement);
  fill(
    page,
    verdict(run),
    h("div.pair", basis(run), run.curve && reliability(run.curve)),
    run.tasks.length > 0 &&
      section(
        "Every task, every trial",
        "The tasks that passed least come first. A square opens its episode.",
        grid(run),
      ),
    run.sections.map(({ title, about, parts, drawn_as }) =>
      section(title, about, LAYOUTS[drawn_as](parts, run)),
    ),
    h("footer", run.footer),
  );
  for (const fold of page.querySelectorAll("details")) fold.open = opened.has(fold.dataset.name);
  stops()[focused]?.focus({ preventScroll: true });
}

function section(title, about, ...content) {
  return h("section.card", h("h2", title), about && h("p.about", about), content);
}

function verdict({ subject, labels, headline, lead, gate, figures }) {
  return h(
    "section.verdict",
    h("p.subject", h("span", subject), labels.map(badge)),
    h("h1", headline),
    h("p.lead", lead),
    gate &&
      h(
        `div.gate.${gate.tone}`,
        h("h2", sign(gate.tone), gate.title),
        h(
          "div",
          h(
            "ul",
            gate.requirements.map((text) => h("li", text)),
          ),
          h("p", gate.evidence),
        ),
      ),
    h("div.figures", figures.map(figure)),
  );
}

function figure(one) {
  return h(
    one.filter ? "a.figure" : "div.figure",
    { href: one.filter && linkToList(one.filter) },
    h("span.meaning", one.meaning),
    h("span.name", one.name),
    h("strong", one.value, one.of && h("span.about", ` of ${one.of}`)),
    meter(one),
    h("span.about", one.about),
  );
}

function basis({ setup, settings, notes }) {
  return section(
    "What this rests on",
    null,
    facts(setup),
    h("details.rest", { "data-name": "settings" }, h("summary", "All settings"), facts(settings)),
    notes.length > 0 &&
      h(
        "div.notes",
        folded(
          notes.map((note) => h("p", sign("note"), h("span", note))),
          ROWS_SHOWN,
          "notes",
        ),
      ),
  );
}

function reliability(drawn) {
  return section(
    "Reliability",
    "pass^k is the chance that k tries at the same task all pass.",
    curve(drawn),
    h("details.rest", { "data-name": "curve" }, h("summary", "As a table"), table(drawn.table)),
  );
}

function tables(parts) {
  return h(
    "div.tables",
    parts.map((part) => (part.rows ? table(part) : h("p", part.text))),
  );
}

function causes({ title, about, link, rows }) {
  const row = ({ cells: [name, count, example], ...cause }) =>
    h(
      "a.cause",
      { href: linkToList(cause.link) },
      h(
        "span.what",
        h("span.title", name),
        h("span.about", cause.meaning),
        h("span.example", example && ["For example: ", example]),
      ),
      meter(cause),
      h("span.count", count),
    );
  return h(
    "div.causes",
    title && h("h3", h("a", { href: linkToList(link) }, title), h("span.about", about)),
    folded(rows.map(row), ROWS_SHOWN, title || rows[0].cells[0]),
  );
}

function breakdowns(all) {
  const columns = (some) => h("div.columns", some.map(breakdown));
  const rest = all.slice(BREAKDOWNS_SHOWN);
  const names = rest.map(({ title }) => title.toLowerCase()).join(", ");
  return [
    columns(all.slice(0, BREAKDOWNS_SHOWN)),
    rest.length > 0 &&
      h("details.rest", { "data-name": "by" }, h("summary", `By ${names}`), columns(rest)),
  ];
}

function breakdown({ title, rows }) {
  const row = ({ cells: [name, tasks, score, interval], ...group }) =>
    h(
      "a.group",
      {
        href: linkToList(group.link),
        title: `95% interval: ${interval}`,
        "aria-label": `${name}: ${score}. 95% interval: ${interval}`,
      },
      h("span.name", name),
      h("span.about", tasks),
      meter(group),
      h("span.count", score),
    );
  return h("div.breakdown", h("h3", title), folded(rows.map(row), ROWS_SHOWN, `by ${title}`));
}

function doubts(notes, { episodes }) {
  const firstTrials = new Map(episodes.toReversed().map(({ task, trial }) => [task, trial]));
  const chip = (task) => {
    const href = linkToList({ task, trial: firstTrials.get(task) ?? 0 });
    return h("a.chip", { href, title: task }, taskName(task));
  };
  const doubt = ({ tone, label, text, tasks }) =>
    h(
      "div.doubt",
      badge({ tone, text: label }),
      h(
        "div",
        h("p", text, tasks.length > TASKS_LINKED && ` These are the first ${TASKS_LINKED}.`),
        h("div.chips", folded(tasks.slice(0, TASKS_LINKED).map(chip), TASKS_SHOWN, text)),
      ),
    );
  return folded(notes.map(doubt), ROWS_SHOWN, "doubts");
}
