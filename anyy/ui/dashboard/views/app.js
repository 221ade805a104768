// The whole page.

import { gateway } from "../state/gateway.js";
import { page } from "../state/page.js";
import { readProfile } from "../state/profile.js";
import { change } from "../state/redraw.js";
import { unread } from "../state/sessions.js";
import { toast } from "../state/toast.js";
import { titleOf } from "./format.js";
import { icon, iconButton } from "./icons.js";
import { closeDrawer, focusComposer, focusOn } from "./keys.js";
import { html, nothing } from "./lit.js";
import { modelPicker } from "./model-picker.js";
import { newPage } from "./new-page.js";
import { withCommands } from "./notice.js";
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
  document.title = tabTitle();
  if (gateway.status === "signed-out") return signedOutPage();
  if (drawnVisit !== page.visit) {
    drawnVisit = page.visit;
    PAGES[page.name].refresh?.();
    queueMicrotask(focusComposer);
  }
  return html`<div class="app" ?data-drawer=${page.hasDrawer}>
    <button class="skip" @click=${() => focusOn("#message")}>Skip to the message box</button>
    ${sidebar()}
    <div class="scrim" @click=${closeDrawer}></div>
    <main ?inert=${page.hasDrawer}>${PAGES[page.name].draw()}</main>
    ${modelPicker()}
    <div class="toasts" role="alert">${toast.text ? toastBox() : nothing}</div>
  </div>`;
}

function tabTitle() {
  const session = gateway.status !== "signed-out" && page.conversation?.session;
  return `${unread.size ? `(${unread.size}) ` : ""}${session ? `${titleOf(session)} · ` : ""}anyy`;
}

function toastBox() {
  return html`<div class="toast">
    ${icon("alert")}
    <p>${withCommands(toast.text)}</p>
    ${iconButton("close", "Dismiss", () => change(toast, { text: "" }))}
  </div>`;
}
