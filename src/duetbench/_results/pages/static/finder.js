// Search and filters over the episodes.

import { byId, fill, grouped, h, taskName } from "./dom.js";
import { List } from "./list.js";
import { go, route } from "./route.js";
import { source } from "./source.js";

const BATCH = 32;
const UNSELECTED = { task: null, trial: null, step: null };
/** On a narrow screen the list and the episode take turns. */
export const narrow = matchMedia("(max-width: 820px)");

export const list = new List((row, enter) => {
  if (narrow.matches && !enter) return list.select(row);
  openRow(row, { replace: !enter });
  if (enter) byId("reader").focus();
});

export function openRow(row, options) {
  if (row) go({ view: "episodes", task: row.task, trial: row.trial, step: null }, options);
}

let listed = {};
/** Whether each episode holds the phrase, as far as they have been read. */
let deepSearch = { phrase: null, holds: new Map() };

const refine = (changes) => go({ ...UNSELECTED, ...changes }, { replace: true });
byId("search").addEventListener("input", ({ target }) => refine({ q: target.value || null }));
byId("search").addEventListener("keydown", (event) => {
  if (event.key !== "ArrowDown" && event.key !== "Enter") return;
  event.preventDefault();
  byId("list").focus();
});
byId("deep").addEventListener("change", ({ target }) =>
  refine({ inside: target.checked ? 1 : null }),
);

/** Bring the list into line with the address. `onMore` is called as a slow search finds rows. */
export function find(run, onMore) {
  const address = route();
  const chosen = run.facets.filter((facet) => facet.name in address);
  const wanted = JSON.stringify([
    address.q,
    address.inside,
    chosen.map(({ name }) => [name, address[name]]),
  ]);
  if (listed.run === run && listed.wanted === wanted) return;
  if (listed.wanted !== wanted) byId("list").scrollTop = 0;
  const search = (listed = { run, wanted });

  byId("search").value = address.q ?? "";
  byId("deep").checked = "inside" in address;
  showFilters(run.facets, chosen, address);

  const marks = chosen.map((facet) => optionOf(facet, address)?.mark);
  const rows = run.episodes.filter((row) => marks.every((mark) => row.marks.includes(mark)));
  const phrase = (address.q ?? "").trim().toLowerCase();
  const words = phrase.split(/\s+/);
  const named = (row) => !phrase || words.every((word) => textOf(row, run).includes(word));
  if (phrase && "inside" in address) searchInside(search, rows, phrase, named, onMore);
  else showRows(rows.filter(named), run);
}

const optionOf = (facet, address) =>
  facet.options.find(({ value }) => value === address[facet.name]);

function textOf(row, run) {
  run.titles ??= new Map(
    run.facets.flatMap((facet) => facet.options.map(({ mark, title }) => [mark, title])),
  );
  return (row.text ??= [
    taskName(row.task),
    row.id,
    row.details,
    ...row.marks.map((mark) => run.titles.get(mark)),
  ]
    .join("\n")
    .toLowerCase());
}

function showRows(rows, run, progress = "") {
  list.show(rows);
  const all = run.episodes.length;
  const count = rows.length === all ? grouped(all) : `${grouped(rows.length)} of ${grouped(all)}`;
  fill(byId("found"), `${count} episode${all === 1 ? "" : "s"}${progress}`);
}

async function searchInside(search, rows, phrase, named, onMore) {
  if (deepSearch.phrase !== phrase) deepSearch = { phrase, holds: new Map() };
  const { holds } = deepSearch;
  const unread = rows.filter((row) => !holds.has(row.key) && !named(row));
  const show = (progress) => {
    showRows(
      rows.filter((row) => holds.get(row.key) ?? named(row)),
      search.run,
      progress,
    );
    queueMicrotask(onMore);
  };
  for (let done = 0, shownAt = -Infinity; done < unread.length; done += BATCH) {
    if (performance.now() - shownAt > 200) {
      show(`, still searching (${Math.floor((100 * done) / unread.length)}%)`);
      shownAt = performance.now();
      await new Promise((resolve) => setTimeout(resolve));
    }
    const batch = unread.slice(done, done + BATCH);
    const episodes = await source.episodes(batch).catch((error) => error);
    if (listed !== search) return;
    if (episodes instanceof Error)
      return show(`, before the search failed: ${episodes.message}`);
    batch.forEach((row, i) =>
      holds.set(
        row.key,
        episodes[i].steps.some((step) => mentions(step, phrase)),
      ),
    );
  }
  show();
}

export function mentions({ text, heard, name, args }, phrase) {
  return [text, heard, name, args].some((part) => part?.toLowerCase().includes(phrase));
}

function showFilters(facets, chosen, address) {
  const option = (facet, { value, title, count }) =>
    h("option", { value: JSON.stringify([facet.name, value]) }, `${title} (${grouped(count)})`);
  const add = ({ target }) => {
    const [name, value] = JSON.parse(target.value);
    target.value = "";
    refine({ [name]: value });
  };
  const groups = facets
    .filter(({ options }) => options.length)
    .map((facet) =>
      h(
        "optgroup",
        { label: facet.title },
        facet.options.map((one) => option(facet, one)),
      ),
    );
  const menu = byId("filters").querySelector("select");
  if (!menu) {
    const quick = (title, outcome) =>
      h("button", { "data-outcome": outcome ?? "", onclick: () => refine({ outcome }) }, title);
    const outcomes = h(
      "div.segments",
      { role: "group", "aria-label": "Outcome" },
      quick("All", null),
      quick("Failed", "fail"),
      quick("Passed", "pass"),
    );
    fill(
      byId("filters"),
      outcomes,
      h(
        "select",
        { "aria-label": "Add a filter", onchange: add },
        h("option", { value: "" }, "Filter…"),
        groups,
      ),
    );
  } else if (menu !== document.activeElement) fill(menu, menu.firstChild, groups);

  const outcome = address.outcome ?? "";
  for (const button of byId("filters").querySelectorAll("button"))
    button.ariaPressed = button.dataset.outcome === outcome;
  const chip = (facet) => {
    const text = `${facet.title}: ${optionOf(facet, address)?.title ?? address[facet.name]}`;
    const remove = () => {
      refine({ [facet.name]: null });
      byId("list").focus();
    };
    return h(
      "button.chip",
      { "aria-label": `Remove the filter ${text}`, title: text, onclick: remove },
      h("span", text),
      "✕",
    );
  };
  fill(
    byId("chosen"),
    chosen
      .filter(({ name }) => name !== "outcome" || !["pass", "fail"].includes(outcome))
      .map(chip),
  );
}
