// The whole page.

import { gateway } from "../state/gateway.js";
import { page } from "../state/page.js";
import { readProfile } from "../state/profile.js";
import { markOpenChatSeen, wantingAttention } from "../state/sessions.js";
import { closeDrawer, focusComposer, focusOn } from "./focus.js";
import { titleOf } from "./format.js";
import { html } from "./lit.js";
import { modelPicker } from "./model-picker.js";
import { newPage } from "./new-page.js";
import { sessionPage } from "./session-page.js";
import { sidebar } from "./sidebar.js";
import { signedOutPage } from "./signed-out-page.js";
import { loadUsage, usagePage } from "./usage-page.js";

const PAGES = {
  new: { draw: newPage, refresh: readProfile },
  session: { draw: () => sessionPage(page.conversation) },
  usage: { draw: usagePage, refresh: loadUsage },
};

let drawnVisit = 0;

export function app() {
  markOpenChatSeen();
  document.title = tabTitle();
  if (gateway.status === "signed-out") return signedOutPage();
  if (drawnVisit !== page.visit) {
    drawnVisit = page.visit;
    PAGES[page.name].refresh?.();
    queueMicrotask(focusComposer);
  }
  return html`<div class="app" ?data-drawer=${page.hasDrawer}>
    <button class="skip" ?hidden=${page.name === "usage"} @click=${() => focusOn("#message")}>
      Skip to the message box
    </button>
    ${sidebar()}
    <div class="scrim" @click=${closeDrawer}></div>
    <main ?inert=${page.hasDrawer}>${PAGES[page.name].draw()}</main>
    ${modelPicker()}
  </div>`;
}

function tabTitle() {
  const session = gateway.status !== "signed-out" && page.conversation?.session;
  const waiting = wantingAttention().length;
  return `${waiting ? `(${waiting}) ` : ""}${session ? `${titleOf(session)} · ` : ""}anyy`;
}
