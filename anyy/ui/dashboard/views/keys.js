// Keys that work everywhere, and the rules that text boxes and buttons share.

import { page } from "../state/page.js";
import { closeDrawer, openDrawer, touchScreen } from "./focus.js";

const IME_KEY_CODE = 229; // Safari ends a composition before it sends the key that ended it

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

/**
 * A key handler for a text box. On a touch screen, Enter is the only way to start a line.
 * `escapeText` takes the place of `escape` while the box has text.
 */
export function onKeys({ enter, escape, escapeText = escape }) {
  return (event) => {
    const leave = event.target.value ? escapeText : escape;
    const isEnter = event.key === "Enter" && !event.shiftKey;
    const startsLine = touchScreen.matches && event.target.matches("textarea");
    const action = event.key === "Escape" ? leave : isEnter && !startsLine && enter;
    if (!action) return;
    event.preventDefault();
    if (!event.repeat) action(event);
  };
}

/** For a button that goes when it is pressed: a double click's second half would hit the next. */
export function onSingleClick(action) {
  return (click) => click.detail < 2 && action();
}

function leaveToInputMethod(event) {
  if (event.isComposing || event.keyCode === IME_KEY_CODE) event.stopImmediatePropagation();
}

// The buttons are what is shown: Stop names the execution that was last drawn.
function escape() {
  if (page.hasDrawer) closeDrawer();
  else (document.querySelector("#cancel-edit") ?? document.querySelector("#stop"))?.click();
}
