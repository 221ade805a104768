// The strip above every page, and under it the word of what does not work.

import { gateway } from "../state/gateway.js";
import { page } from "../state/page.js";
import { profile } from "../state/profile.js";
import { wantingAttention } from "../state/sessions.js";
import { dismissToast, toast } from "../state/toast.js";
import { openDrawer } from "./focus.js";
import { icon, iconButton, spinner } from "./icons.js";
import { html, nothing } from "./lit.js";
import { withCommands } from "./notice.js";

export function topBar(content = nothing) {
  const hasNews = wantingAttention().some((id) => id !== page.conversation?.id);
  return html`<header class="top-bar">
      <button
        id="menu"
        class="square"
        aria-label="Sessions"
        @click=${() => openDrawer(".new-session")}
      >
        ${icon("menu")}${hasNews ? html`<span class="dot"></span>` : nothing}
      </button>
      ${content}
    </header>
    <div role="status">${gateway.status === "offline" ? offline() : nothing}</div>
    <div class="toasts" role="alert">${toast.text ? toastBox() : nothing}</div>`;
}

function toastBox() {
  return html`<div class="toast">
    ${icon("alert")}
    <p>${withCommands(toast.text)}</p>
    ${iconButton("close", "Dismiss", dismissToast)}
  </div>`;
}

function offline() {
  const option = profile.name && `--profile ${profile.name} `;
  return html`<div class="offline">
    ${spinner()}
    <p>Reconnecting. If the gateway has stopped, run <code>anyy ${option}gateway start</code>.</p>
  </div>`;
}
