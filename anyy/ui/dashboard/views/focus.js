// Moving the focus, and with it the drawer that holds the sidebar on a narrow screen.

import { page } from "../state/page.js";
import { change, redrawNow } from "../state/redraw.js";

export const touchScreen = matchMedia("(pointer: coarse)");
const narrowScreen = matchMedia("(width < 48rem)");

narrowScreen.addEventListener("change", () => change(page, { hasDrawer: false }));

/** The element may be one that the latest change adds, and the very next key is meant for it. */
export function focusOn(selector) {
  redrawNow();
  const element = document.querySelector(selector);
  element?.focus();
  if (element?.matches("input")) element.select();
}

/** Not on a touch screen, where its keyboard would cover the conversation. */
export function focusTextBox(selector) {
  if (!touchScreen.matches) focusOn(selector);
}

export function focusComposer() {
  focusTextBox("#message");
}

export function openDrawer(focused) {
  change(page, { hasDrawer: narrowScreen.matches });
  focusOn(focused);
}

export function closeDrawer() {
  change(page, { hasDrawer: false });
  focusOn("#menu");
}
