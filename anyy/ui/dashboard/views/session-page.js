// One session: its transcript, the message box, and all that waits above that.

import { draftOf } from "../state/draft.js";
import { composer } from "./composer.js";
import { icon } from "./icons.js";
import { html, keyed, nothing } from "./lit.js";
import { modelButton } from "./model-picker.js";
import { withCommands } from "./notice.js";
import { question } from "./question.js";
import { tray } from "./queue.js";
import { sessionHeading } from "./session-heading.js";
import { announcement, statusNotices } from "./status.js";
import { topBar } from "./top-bar.js";
import { transcript } from "./transcript.js";

export function sessionPage(conversation) {
  const { session, problem } = conversation;
  const draft = draftOf(conversation.id);
  if (problem) return missing(problem, draft);
  function send() {
    draft.send();
    document.querySelector("anyy-scroller")?.toEnd();
  }
  return html`${topBar(session ? sessionHeading(conversation) : nothing)}
    ${session ? keyed(conversation, transcript(conversation, draft)) : html`<div class="viewport"></div>`}
    <div class="dock">
      <div class="waiting">
        ${session ? [statusNotices(conversation), question(conversation, draft)] : nothing}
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
