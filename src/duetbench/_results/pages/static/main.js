// Ties the views to the address, the keyboard and the data.

import { byId, fill, grouped, h } from "./dom.js";
import { find, list, narrow, openRow } from "./finder.js";
import { showOverview } from "./overview.js";
import { backToList, nextFinding, read, showMessage, toggleResults } from "./reader.js";
import { go, onRoute, route } from "./route.js";
import { source } from "./source.js";

let run = null;
let overviewScroll = 0;

function receive(next) {
  run = next;
  run.episodes.forEach((row, place) => (row.place = place));
  list.current = run.episodes.find((row) => row.key === list.current?.key);
  document.title = run.title;
  fill(byId("total"), grouped(run.episodes.length));
  showOverview(run);
  showRoute({ update: true });
}

function showRoute({ update = false } = {}) {
  if (!run) return;
  const { view, task, trial = "0" } = route();
  const digging = view === "episodes" || task !== undefined;
  const switching = byId("overview").hidden !== digging;
  if (switching && digging) overviewScroll = scrollY;
  byId("overview").hidden = digging;
  byId("episodes").hidden = !digging;
  byId("to-overview").ariaCurrent = digging ? null : "page";
  byId("to-episodes").ariaCurrent = digging ? "page" : null;
  byId("episodes").classList.toggle("reading", task !== undefined);
  if (digging) showEpisodes(task, trial, update);
  else showMessage("");
  if (!switching) return;
  scrollTo(0, digging ? 0 : overviewScroll);
  byId(!digging ? "overview" : task === undefined ? "list" : "reader").focus({
    preventScroll: true,
  });
}

function showEpisodes(task, trial, update) {
  find(run, () => showRoute({ update: true }));
  const stays = (update || narrow.matches) && list.rows.includes(list.current);
  const fallback = stays ? list.current : list.rows[0];
  const row =
    task === undefined
      ? fallback
      : run.episodes.find((one) => one.task === task && String(one.trial) === trial);
  if (!update || row !== list.current) list.select(row);
  if (row && (task !== undefined || !narrow.matches)) read(row);
  else if (task !== undefined) showMessage(`This run has no trial ${trial} of the task ${task}.`);
  else
    showMessage(
      run.episodes.length ? "No episode matches." : "There are no episodes yet.",
    );
}

function showProblem(text) {
  const state = text || (run?.unfinished ? "Watching" : "");
  byId("live").className = text ? "problem" : "";
  if (byId("live").textContent !== state) fill(byId("live"), state);
  byId("live").title = text;
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}

const SHORTCUTS = {
  o: () => byId("to-overview").click(),
  l: () => go({ view: "episodes" }),
  "/": () => {
    go(
      { view: "episodes", ...(narrow.matches && { task: null, trial: null, step: null }) },
      { replace: !byId("episodes").hidden },
    );
    byId("search").select();
  },
  j: () => openRow(list.neighbour(1), { replace: true }),
  k: () => openRow(list.neighbour(-1), { replace: true }),
  f: nextFinding,
  e: toggleResults,
  p: () => {
    const audio = document.querySelector("audio");
    if (audio?.paused) audio.play();
    else audio?.pause();
  },
  t: switchTheme,
  "?": () => byId("keys").showModal(),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
  if (event.key === "Escape" && !byId("episodes").hidden) return backToList();
  const typing = event.target.matches("input[type=search], select");
  if (typing || !byId("letters").checked || !Object.hasOwn(SHORTCUTS, event.key)) return;
  event.preventDefault();
  SHORTCUTS[event.key]();
});

// Paper has nothing to click, so what is folded away is opened for it.
addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("details:not([open], .tool)")];
  for (const fold of closed) fold.open = true;
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), {
    once: true,
  });
});

byId("theme").addEventListener("click", switchTheme);
byId("to-keys").addEventListener("click", SHORTCUTS["?"]);
narrow.addEventListener("change", () => showRoute({ update: true }));
onRoute(() => showRoute());
source
  .watch(receive, showProblem)
  .catch((error) => byId("overview").append(h("p.lead", error.message)));
