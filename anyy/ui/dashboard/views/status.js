// How the session stands: what it is doing, what went wrong, and how to go on.

import { redraw } from "../state/redraw.js";
import { focusComposer } from "./focus.js";
import { icon, spinner } from "./icons.js";
import { html, nothing } from "./lit.js";
import { dismissibleNotices, notice } from "./notice.js";

const DOING = {
  idle: "Ready",
  running: "Working",
  retrying: "Waiting to retry",
  summarizing: "Summarising the conversation",
  needs_input: "Waiting for your answer",
};

let tick;

/** For screen readers. */
export function announcement(session) {
  return DOING[session.status];
}

/** The transcript's last line. */
export function activity({ session, progress }) {
  if (session.status !== "running" && session.status !== "summarizing") return nothing;
  return html`<div class="activity">
    ${spinner()}<span>${progress || DOING[session.status]}</span>
    <span class="hint"><kbd>Esc</kbd> to stop</span>
  </div>`;
}

export function statusNotices(conversation) {
  const { notices, retry } = conversation.session;
  return html`${dismissibleNotices("info", notices)}
  ${retry ? countdown(retry, conversation.retryAt) : nothing} ${outcome(conversation)}`;
}

function countdown({ cause, attempt, max_retries }, retryAt) {
  const leftMs = retryAt - Date.now();
  clearTimeout(tick);
  if (leftMs > 0) tick = setTimeout(redraw, leftMs % 1000);
  const seconds = Math.max(0, Math.ceil(leftMs / 1000));
  const timer = html`<strong role="timer"
    >Retry ${attempt} of ${max_retries} in ${seconds} s</strong
  >`;
  return notice("warning", cause, timer);
}

function outcome(conversation) {
  const { status, error, can_continue, queue } = conversation.session;
  if (status !== "idle" || !(error || can_continue)) return nothing;
  const goOn = () => conversation.act("continue").then(focusComposer);
  const button = can_continue
    ? html`<button @click=${goOn}>${icon("play")}Continue</button>`
    : nothing;
  if (error) return notice("error", error, button);
  const held = queue.steering.length + queue.follow_up.length;
  const waiting = held === 1 ? "One message is held." : `${held} messages are held.`;
  return notice("info", held ? `Stopped. ${waiting}` : "Stopped.", button);
}
