// Searching every session while the user types.

import { call } from "./gateway.js";
import { change } from "./redraw.js";

const PAUSE_MS = 150;
const HITS = 50;

/** `hits` is null until the first answer. */
export const search = { query: "", hits: null, problem: "" };
let timer;

export function searchFor(query) {
  clearTimeout(timer);
  change(search, { query });
  if (query.trim()) timer = setTimeout(ask, PAUSE_MS, query);
  else change(search, { hits: null, problem: "" });
}

async function ask(query) {
  const found = await call("session.search", { query, limit: HITS }).then(
    ({ hits }) => ({ hits, problem: "" }),
    (error) => ({ hits: [], problem: error.message }),
  );
  if (query === search.query) change(search, found);
}
