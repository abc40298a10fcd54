// Where the data comes from: compressed blocks in this very file, or `duet view`.

import { byId } from "./dom.js";

const PACKS_KEPT = 8;
const POLL_MS = 1500;

function embedded() {
  const packs = new Map();
  const parsed = new Promise((resolve) => {
    if (document.readyState === "loading") addEventListener("DOMContentLoaded", resolve);
    else resolve();
  });

  function unpack(id) {
    if (!byId(id)) throw new Error("This file is cut off. Write the report again.");
    const text = atob(byId(id).textContent);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip")));
  }

  function pack(number) {
    if (!packs.has(number)) {
      if (packs.size === PACKS_KEPT) packs.delete(packs.keys().next().value);
      packs.set(number, unpack(`pack-${number}`).json());
    }
    return packs.get(number);
  }

  const size = Number(byId("data").dataset.packSize);
  return {
    watch: async (show) => show(await unpack("data").json()),
    async episodes(rows) {
      await parsed;
      const one = async ({ place }) => (await pack(Math.floor(place / size)))[place % size];
      return Promise.all(rows.map(one));
    },
    async recording({ key }) {
      const sound = await unpack(`sound-${key}`).arrayBuffer();
      return URL.createObjectURL(new Blob([sound], { type: "audio/wav" }));
    },
  };
}

function served() {
  async function get(address) {
    const response = await fetch(address).catch(() => {
      throw new Error("duet view has stopped. Start it again to go on.");
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  return {
    async watch(show, showProblem) {
      for (let version = ""; ;) {
        const began = performance.now();
        try {
          const answer = await get(`overview?since=${version}`);
          if (answer.overview) show(answer.overview);
          version = answer.version;
          showProblem("");
        } catch (error) {
          showProblem(error.message);
        }
        // A large run is asked less often, which leaves the processor to the run itself.
        const pause = Math.max(POLL_MS, 3 * (performance.now() - began));
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    },
    episodes: (rows) => get(`episodes?keys=${rows.map((row) => row.key)}`),
    recording: async ({ key }) => `recording?key=${key}`,
  };
}

export const source = byId("data") ? embedded() : served();
