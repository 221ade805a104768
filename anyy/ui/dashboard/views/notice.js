// A line from the gateway for the user's attention.

import { redraw } from "../state/redraw.js";
import { focusComposer } from "./focus.js";
import { icon, iconButton } from "./icons.js";
import { html, nothing } from "./lit.js";

const ICONS = { info: "info", warning: "clock", error: "alert" };
const DISMISSED = "dismissed ";

export function notice(tone, text, action = nothing) {
  return html`<div class="notice ${tone}" role=${tone === "error" ? "alert" : "note"}>
    ${icon(ICONS[tone])}
    <p>${withCommands(text)}</p>
    ${action}
  </div>`;
}

/** Notices that stay true for long. One that is dismissed stays away until this tab is closed. */
export function dismissibleNotices(tone, texts) {
  const dismissButton = (text) =>
    iconButton("close", "Dismiss", () => {
      sessionStorage.setItem(DISMISSED + text, "yes");
      redraw().then(focusComposer);
    });
  return texts
    .filter((text) => !sessionStorage.getItem(DISMISSED + text))
    .map((text) => notice(tone, text, dismissButton(text)));
}

/** The gateway's messages put commands and settings between backticks. */
export function withCommands(text) {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));
}
