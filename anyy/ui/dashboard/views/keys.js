// Keys that work everywhere, and the rules that all text boxes share.

import { page } from "../state/page.js";
import { change } from "../state/redraw.js";

const IME_KEY_CODE = 229; // Safari ends a composition before it sends the key that ended it
const touchScreen = matchMedia("(pointer: coarse)");

export function listenForKeys() {
  addEventListener("keydown", leaveToInputMethod, { capture: true });
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
    if (event.key === "Escape" && !event.repeat) escape();
    if (event.key === "k" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      openDrawer("#search");
    }
  });
}

/** A key handler for a text box. On a touch screen, Enter is the only way to start a line. */
export function onKeys({ enter, escape }) {
  return (event) => {
    const isEnter = event.key === "Enter" && !event.shiftKey;
    const startsLine = touchScreen.matches && event.target.matches("textarea");
    const action = event.key === "Escape" ? escape : isEnter && !startsLine && enter;
    if (!action) return;
    event.preventDefault();
    if (!event.repeat) action(event);
  };
}

export function focusOn(selector) {
  document.querySelector(selector)?.focus();
}

/** Not on a touch screen, where its keyboard would cover the conversation. */
export function focusComposer() {
  if (!touchScreen.matches) focusOn("#message");
}

export async function openDrawer(focused) {
  const isHidden = document.querySelector("#menu").checkVisibility();
  await change(page, { hasDrawer: isHidden });
  focusOn(focused);
}

export async function closeDrawer() {
  await change(page, { hasDrawer: false });
  focusOn("#menu");
}

function leaveToInputMethod(event) {
  if (event.isComposing || event.keyCode === IME_KEY_CODE) event.stopImmediatePropagation();
}

// The buttons are what is shown: Stop names the execution that was last drawn.
function escape() {
  if (page.hasDrawer) closeDrawer();
  else (document.querySelector("#cancel-edit") ?? document.querySelector("#stop"))?.click();
}
