// A phone call: who spoke when, with the tool calls, over its recording.

import { h, percentOf } from "./dom.js";
import { source } from "./source.js";

const LANES = { agent: "Agent", customer: "Customer" };
const KEYS = { pin: "Tool call", sound: "Other sound", faulty: "Where it went wrong" };
const PIXELS_A_SECOND = 4;

/** `reveal(step)` brings a step of the transcript into sight. */
export function timeline(call, row, reveal) {
  const audio =
    call.recorded && h("audio", { controls: true, preload: "metadata", "aria-label": "Recording" });
  const head = h("span.head");
  const at = (seconds) => percentOf(seconds / call.seconds);

  function moveHead(seconds) {
    head.style.left = at(Math.min(seconds, call.seconds));
    const offset = head.offsetLeft - scroller.scrollLeft;
    if (offset < 0 || offset > scroller.clientWidth)
      scroller.scrollLeft = head.offsetLeft - scroller.clientWidth / 4;
  }

  function seek(seconds) {
    moveHead(seconds);
    if (audio) audio.currentTime = seconds;
  }

  function piece({ kind, start, end, step, label, faulty }) {
    const onclick = (event) => {
      event.stopPropagation();
      seek(start);
      reveal(step);
    };
    const style = { left: at(start), width: kind === "pin" ? "" : at(end - start) };
    return h(`button.${kind}.${faulty ? "faulty" : ""}`, {
      style,
      title: label,
      "aria-label": label,
      onclick,
    });
  }

  const track = h(
    "div.track",
    { style: { minWidth: `${call.seconds * PIXELS_A_SECOND}px` } },
    Object.keys(LANES).map((side) =>
      h(`div.lane.${side}`, call.pieces.filter((one) => one.side === side).map(piece)),
    ),
    h(
      "div.ruler",
      call.ticks.map(([seconds, text]) => h("span", { style: { left: at(seconds) } }, text)),
    ),
    head,
  );
  track.addEventListener("click", ({ clientX }) => {
    const { left, width } = track.getBoundingClientRect();
    const seconds = (call.seconds * (clientX - left)) / width;
    seek(seconds);
    const last = call.pieces.findLast(({ kind, start }) => kind !== "sound" && start <= seconds);
    if (last) reveal(last.step);
  });
  const scroller = h("div.scroller", track);

  if (audio) {
    source.recording(row).then(
      (address) => (audio.src = address),
      (error) => audio.replaceWith(h("p.about", error.message)),
    );
    audio.addEventListener("timeupdate", () => {
      moveHead(audio.currentTime);
      for (const { kind, start, end, step } of call.pieces) {
        const sounding = start <= audio.currentTime && audio.currentTime < end;
        if (kind === "span")
          document.getElementById(`step-${step}`)?.classList.toggle("sounding", sounding);
      }
    });
  }
  // A failed call is cued to where it went wrong, once the timeline is on the page.
  const fault = call.pieces.find(({ faulty }) => faulty);
  if (fault) queueMicrotask(() => seek(fault.start));

  const kinds = new Set(call.pieces.map(({ kind, faulty }) => (faulty ? "faulty" : kind)));
  const legend = h(
    "ul.legend",
    Object.entries(KEYS).map(([kind, name]) => kinds.has(kind) && h("li", h(`i.${kind}`), name)),
  );
  const names = h(
    "div.names",
    Object.values(LANES).map((name) => h("span", name)),
  );
  return h(
    "section.phone",
    { "aria-label": "The call" },
    h("div.timeline", names, scroller),
    h("div.player", audio || h("p.about", call.silence), legend),
  );
}

/** Call this before removing an episode from the page, to stop its sound and free its memory. */
export function hangUp(reader) {
  const audio = reader.querySelector("audio");
  audio?.pause();
  if (audio?.src.startsWith("blob:")) {
    const address = audio.src;
    audio.removeAttribute("src");
    audio.load();
    URL.revokeObjectURL(address);
  }
}
