// What is on show is kept in the address, so every view can be linked to.

const listeners = [];

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function link(fields) {
  const given = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
  return `#${new URLSearchParams(given)}`;
}

export const linkToList = (filters) => link({ view: "episodes", ...filters });

/** Change some fields of the address. With `replace`, the back button skips this change. */
export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link({ ...route(), ...changes }));
  for (const listener of listeners) listener();
}

export function onRoute(listener) {
  listeners.push(listener);
  addEventListener("hashchange", listener);
}
