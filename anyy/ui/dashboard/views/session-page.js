// One session: its title, its transcript, and all that waits above the message box.

import { draftOf } from "../state/draft.js";
import { sessionPath } from "../state/page.js";
import { change } from "../state/redraw.js";
import { composer } from "./composer.js";
import { focusComposer, focusOn } from "./focus.js";
import { count, dollars, titleOf } from "./format.js";
import { icon } from "./icons.js";
import { onKeys } from "./keys.js";
import { html, keyed, nothing } from "./lit.js";
import { modelButton } from "./model-picker.js";
import { withCommands } from "./notice.js";
import { question } from "./question.js";
import { tray } from "./queue.js";
import { announcement, standing } from "./status.js";
import { topBar } from "./top-bar.js";
import { transcript } from "./transcript.js";

const NEARLY_FULL = 85;

const title = { renaming: null };

export function sessionPage(conversation) {
  const { session, problem } = conversation;
  const draft = draftOf(conversation.id);
  if (problem) return missing(problem, draft);
  function send() {
    draft.send();
    document.querySelector("anyy-scroller")?.toEnd();
  }
  return html`${topBar(session ? heading(conversation) : nothing)}
    ${session ? keyed(conversation, transcript(conversation, draft)) : html`<div class="viewport"></div>`}
    <div class="dock">
      <div class="waiting">
        ${session ? [standing(conversation), question(conversation, draft)] : nothing}
        ${tray(conversation, draft)}
      </div>
      ${composer(draft, {
        placeholder: session?.execution_id ? "Add a follow-up" : "Message anyy",
        send,
        settings:
          session &&
          modelButton(
            () => conversation.session,
            (chosen) => conversation.call("model.set", chosen),
          ),
        stop: session?.execution_id && stopButton(conversation, session.execution_id),
      })}
    </div>
    <p class="spoken" role="status">${session ? announcement(session) : nothing}</p>`;
}

function missing(problem, draft) {
  const unsent = draft.message.text;
  return html`${topBar()}
    <div class="centered">
      <h1>Session unavailable</h1>
      <p>${withCommands(problem)}</p>
      ${
        unsent
          ? html`<p class="fine">Your unsent draft:</p>
              <div class="bubble">${unsent}</div>`
          : nothing
      }
      <a class="button" href="/">Start a new session</a>
    </div>`;
}

function heading(conversation) {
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
    class="context ${percent >= NEARLY_FULL ? "warning" : ""}"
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

function stopButton(conversation, execution_id) {
  return html`<button
    id="stop"
    type="button"
    class="round"
    aria-label="Stop"
    title="Stop (Esc)"
    @click=${() => conversation.act("abort", { execution_id })}
  >
    ${icon("stop")}
  </button>`;
}
