// The first page: the verdict, then the evidence.

import { curve, meter } from "./charts.js";
import { badge, byId, facts, fill, folded, grouped, h, sign, table, taskName } from "./dom.js";
import { grid } from "./grid.js";
import { linkToList } from "./route.js";

const ROWS_SHOWN = 8;
const TASKS_SHOWN = 24;
const BREAKDOWNS_SHOWN = 4;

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
    run.causes.map(({ title, about, groups }) => section(title, about, groups.map(causes))),
    run.breakdowns.length > 0 &&
      section(
        "Breakdowns",
        "pass^1 with its 95% interval. Where intervals overlap, a gap may be chance.",
        breakdowns(run.breakdowns),
      ),
    run.doubts.length > 0 &&
      section(
        "Suspect tasks and errata",
        "Read these before holding a failure against the agent.",
        folded(run.doubts.map(doubt), ROWS_SHOWN, "doubts"),
      ),
    run.tables.map(({ title, about, parts }) =>
      section(title, about, h("div.tables", parts.map(table))),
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

function causes({ title, about, filter, rows }) {
  const row = (cause) =>
    h(
      "a.cause",
      { href: linkToList(cause.link) },
      h(
        "span.what",
        h("span.title", cause.title),
        h("span.about", cause.meaning),
        h("span.example", cause.example && ["For example: ", cause.example]),
      ),
      meter(cause),
      h("span.count", grouped(cause.count)),
    );
  return h(
    "div.causes",
    title && h("h3", h("a", { href: linkToList(filter) }, title), h("span.about", about)),
    folded(rows.map(row), ROWS_SHOWN, title ?? rows[0]?.title),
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
  const row = (group) =>
    h(
      "a.group",
      {
        href: linkToList(group.link),
        title: group.about,
        "aria-label": `${group.name}: ${group.value}. ${group.about}`,
      },
      h("span.name", group.name),
      h("span.about", group.tasks),
      meter(group),
      h("span.count", group.value),
    );
  return h("div.breakdown", h("h3", title), folded(rows.map(row), ROWS_SHOWN, `by ${title}`));
}

function doubt({ label, text, tasks }) {
  const links = tasks.map((task) =>
    h("a.chip", { href: linkToList(task.link), title: task.id }, taskName(task.id)),
  );
  return h(
    "div.doubt",
    badge(label),
    h("div", h("p", text), h("div.chips", folded(links, TASKS_SHOWN, text))),
  );
}
