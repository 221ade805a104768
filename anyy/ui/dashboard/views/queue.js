// Inputs that wait: follow-ups above the message box, and steering at the transcript's end.

import { isBlank } from "../state/draft.js";
import { gateway } from "../state/gateway.js";
import { beginEdit, endEdit, findWaiting, saveEdit, sendEditAsNew } from "../state/queue.js";
import { asTyped } from "../state/skills.js";
import { attachmentList } from "./attachments.js";
import { attachButton, messageBox } from "./composer.js";
import { focusComposer, focusOn } from "./focus.js";
import { icon, spinner } from "./icons.js";
import { onSingleClick } from "./keys.js";
import { html, nothing, repeat } from "./lit.js";
import { notice } from "./notice.js";

const PREVIEW_CHARACTERS = 1_000;

const idOf = (input) => input.submission_id;
const opening = (text) => asTyped(text).slice(0, PREVIEW_CHARACTERS);

export function tray(conversation, draft) {
  const followUps = conversation.session?.queue.follow_up ?? [];
  return html`<ul class="tray" aria-label="Follow-ups">
      ${repeat(followUps, idOf, (input) => followUp(conversation, draft, input))}
      ${draft.outbox.map(unsent)}
    </ul>
    ${draft.edit && conversation.session ? editor(conversation, draft) : nothing}`;
}

export function steering(conversation, draft) {
  const inputs = conversation.session.queue.steering;
  if (!inputs.length) return nothing;
  return html`<ul class="steering" aria-label="Steering">
    ${repeat(
      inputs,
      idOf,
      (input) =>
        html`<li class="row user">
          ${attachmentList(input.attachments)}
          ${input.text ? html`<div class="bubble" dir="auto">${opening(input.text)}</div>` : nothing}
          <div class="actions">
            <span>${input.held ? "Held" : "Joins at the next step"}</span>
            ${editAndDelete(conversation, draft, input)}
          </div>
        </li>`,
    )}
  </ul>`;
}

function followUp(conversation, draft, input) {
  const steer = () =>
    conversation.act("queue.steer", { submission_id: idOf(input) }).then(focusComposer);
  return html`<li class=${draft.edit?.submission_id === idOf(input) ? "editing" : ""}>
    ${icon("clock")} ${preview(input.text, input.attachments)}
    <div class="actions">
      <button
        class="quiet steer"
        title="Have it read at the next step"
        @click=${onSingleClick(steer)}
      >
        ${icon("steer")}Steer
      </button>
      ${editAndDelete(conversation, draft, input)}
    </div>
  </li>`;
}

function unsent({ text, files }) {
  return html`<li class="unsent">
    ${spinner()} ${preview(text, files)}
    <span class="fine">${gateway.status === "open" ? "Sending" : "Sends once connected"}</span>
  </li>`;
}

function preview(text, files) {
  const names = files.map((file) => file.name).join(", ");
  return html`<span class="preview" dir="auto">${opening(text) || names}</span>
    ${files.length ? html`<span class="tag" title=${names}>${icon("attach")}${files.length}</span>` : nothing}`;
}

function editAndDelete(conversation, draft, input) {
  function edit() {
    beginEdit(draft, input);
    focusOn("#edit");
  }
  const remove = () =>
    conversation.act("queue.cancel", { submission_id: idOf(input) }).then(focusComposer);
  return html`<button
      class="quiet"
      aria-label="Edit"
      ?disabled=${Boolean(draft.edit)}
      @click=${edit}
    >
      ${icon("edit")}<span class="wide">Edit</span>
    </button>
    <button class="quiet" aria-label="Delete" @click=${onSingleClick(remove)}>
      ${icon("trash")}<span class="wide">Delete</span>
    </button>`;
}

function editor(conversation, draft) {
  const waiting = findWaiting(conversation.session, draft.edit.submission_id);
  const save = () => saveEdit(conversation, draft).then(() => draft.edit || focusComposer());
  const sendAsNew = () => sendEditAsNew(draft).then(focusComposer);
  const cancel = () => endEdit(draft).then(focusComposer);
  return html`<div class="composer editor" role="group" aria-label="Edit a waiting message">
    ${editWarning(waiting, draft.edit)}
    ${messageBox(draft, "edit", { label: "Edited message", keys: { enter: save } })}
    <div class="controls">
      ${attachButton(draft, "edit")}
      <span class="spring"></span>
      <button id="cancel-edit" class="quiet" @click=${cancel}>Cancel</button>
      <button class="primary" ?disabled=${isBlank(draft.edit)} @click=${waiting ? save : sendAsNew}>
        ${waiting ? "Save" : "Queue as new"}
      </button>
    </div>
  </div>`;
}

function editWarning(waiting, edit) {
  if (!waiting)
    return notice("warning", "That message no longer waits, so your edit was not applied.");
  if (!edit.wasOvertaken) return nothing;
  return notice(
    "warning",
    "That message was changed elsewhere. Save again to replace it with yours.",
  );
}
