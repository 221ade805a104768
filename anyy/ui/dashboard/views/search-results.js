// Sessions whose title matches the search, then the messages that do.

import { sessionPath } from "../state/page.js";
import { search } from "../state/search.js";
import { lists } from "../state/sessions.js";
import { titleOf } from "./format.js";
import { html, nothing } from "./lit.js";

export function searchResults() {
  const words = search.query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const hits = search.hits ?? [];
  const byTitle = Object.values(lists)
    .flatMap((list) => list.sessions)
    .filter(
      ({ title }) => words.length && words.every((word) => title.toLowerCase().includes(word)),
    )
    .filter(({ session_id }) => !hits.some((hit) => hit.session_id === session_id));
  const found = [...byTitle, ...hits];
  return html`<div class="list results" role="region" aria-label="Search results">
    ${found.map(
      (hit) =>
        html`<a href=${sessionPath(hit.session_id, hit.entry_id)}>
          <span class="title" dir="auto">${titleOf(hit)}</span>
          ${hit.kind === "background" ? html`<span class="tag">Background</span>` : nothing}
          ${hit.snippet ? html`<span class="snippet" dir="auto">${withWordsMarked(hit.snippet, words)}</span>` : nothing}
        </a>`,
    )}
    ${search.hits && !found.length ? html`<p class="empty">${search.problem || "Nothing found."}</p>` : nothing}
  </div>`;
}

function withWordsMarked(snippet, words) {
  if (!words.length) return snippet;
  return snippet
    .split(new RegExp(`(${words.join("|")})`, "iu"))
    .map((part, index) => (index % 2 ? html`<mark>${part}</mark>` : part));
}
