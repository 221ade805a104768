// What the top bar says of a session: its title, which can be changed, its folder and its meters.

import { sessionPath } from "../state/page.js";
import { change } from "../state/redraw.js";
import { focusComposer, focusOn } from "./focus.js";
import { count, dollars, titleOf } from "./format.js";
import { icon } from "./icons.js";
import { onKeys } from "./keys.js";
import { html, nothing } from "./lit.js";

const NEARLY_FULL_PERCENT = 85;

const title = { renaming: null };

export function sessionHeading(conversation) {
  const { session } = conversation;
  return html`<h1>
      ${title.renaming === conversation ? titleBox(conversation) : titleButton(conversation)}
    </h1>
    ${session.role === "default" ? nothing : html`<span class="tag" title="Role">${session.role}</span>`}
    ${session.parent_id ? html`<a class="tag" href=${sessionPath(session.parent_id)}>Parent session</a>` : nothing}
    <div class="meters">
      <span class="folder wide" title="Works in ${session.cwd}">
        ${icon("folder")}${session.cwd.split("/").findLast(Boolean)}
      </span>
      ${contextMeter(session)}
      ${session.cost ? html`<span title="Cost of this session">${dollars(session.cost)}</span>` : nothing}
    </div>`;
}

function titleButton(conversation) {
  function rename() {
    change(title, { renaming: conversation });
    focusOn("#title");
  }
  return html`<button class="quiet" title="Rename" @click=${rename}>
    <span dir="auto">${titleOf(conversation.session)}</span>
  </button>`;
}

function titleBox(conversation) {
  const leave = () => change(title, { renaming: null });
  function save({ target: { value } }) {
    if (title.renaming && value.trim()) conversation.act("rename", { title: value });
    return leave();
  }
  const keys = onKeys({
    enter: (event) => save(event).then(focusComposer),
    escape: () => leave().then(focusComposer),
  });
  return html`<input
    id="title"
    aria-label="Title"
    .value=${conversation.session.title}
    @keydown=${keys}
    @blur=${save}
  />`;
}

function contextMeter({ context_tokens: used, context_window: window }) {
  if (!used) return nothing;
  if (!window) return html`<span title="Context used">${count(used)} tokens</span>`;
  const percent = Math.min(100, Math.round((100 * used) / window));
  return html`<span
    class="context ${percent >= NEARLY_FULL_PERCENT ? "warning" : ""}"
    role="meter"
    aria-label="Context used"
    aria-valuenow=${percent}
    title="Context used: ${percent}%"
  >
    <svg viewBox="0 0 20 20" aria-hidden="true">
      <circle cx="10" cy="10" r="8" />
      <circle cx="10" cy="10" r="8" pathLength="100" stroke-dasharray="${percent} 100" />
    </svg>
    ${count(used)}<span class="wide"> / ${count(window)}</span>
  </span>`;
}
