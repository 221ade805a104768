// Moving the focus, and with it the drawer that holds the sidebar on a narrow screen.

import { page } from "../state/page.js";
import { change } from "../state/redraw.js";

export const touchScreen = matchMedia("(pointer: coarse)");
const narrowScreen = matchMedia("(width < 48rem)");

narrowScreen.addEventListener("change", () => change(page, { hasDrawer: false }));

export function focusOn(selector) {
  document.querySelector(selector)?.focus();
}

/** Not on a touch screen, where its keyboard would cover the conversation. */
export function focusComposer() {
  if (!touchScreen.matches) focusOn("#message");
}

export async function openDrawer(focused) {
  await change(page, { hasDrawer: narrowScreen.matches });
  focusOn(focused);
}

export async function closeDrawer() {
  await change(page, { hasDrawer: false });
  focusOn("#menu");
}
