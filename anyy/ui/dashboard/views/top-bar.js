// The strip above every page, and the word that the connection is down.

import { gateway } from "../state/gateway.js";
import { profile } from "../state/profile.js";
import { unread } from "../state/sessions.js";
import { icon, spinner } from "./icons.js";
import { openDrawer } from "./keys.js";
import { html, nothing } from "./lit.js";

export function topBar(content = nothing) {
  return html`<header class="top-bar">
      <button
        id="menu"
        class="square"
        aria-label="Sessions"
        @click=${() => openDrawer(".new-session")}
      >
        ${icon("menu")}${unread.size ? html`<span class="dot"></span>` : nothing}
      </button>
      ${content}
    </header>
    <div role="status">${gateway.status === "offline" ? offline() : nothing}</div>`;
}

function offline() {
  const option = ["", "default"].includes(profile.name) ? "" : `--profile ${profile.name} `;
  return html`<div class="offline">
    ${spinner()}
    <p>Reconnecting. If the gateway has stopped, run <code>anyy ${option}gateway start</code>.</p>
  </div>`;
}
