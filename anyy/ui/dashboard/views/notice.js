// A line from the gateway for the user's attention.

import { icon } from "./icons.js";
import { html, nothing } from "./lit.js";

const ICONS = { info: "info", warning: "clock", error: "alert" };

export function notice(tone, text, action = nothing) {
  return html`<div class="notice ${tone}" role=${tone === "error" ? "alert" : "note"}>
    ${icon(ICONS[tone])}
    <p>${withCommands(text)}</p>
    ${action}
  </div>`;
}

/** The gateway's messages put commands and settings between backticks. */
export function withCommands(text) {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));
}
