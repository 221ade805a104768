// Keys that work everywhere, and the rules that text boxes and buttons share.

import { page } from "../state/page.js";
import { closeDrawer, focusOn, openDrawer, touchScreen } from "./focus.js";

const IME_KEY_CODE = 229; // Safari ends a composition before it sends the key that ended it
const PAGE_STEPS = { PageUp: -1, PageDown: 1 };
export const ARROW_STEPS = { ArrowUp: -1, ArrowDown: 1 };

export function listenForKeys() {
  addEventListener("keydown", leaveToInputMethod, { capture: true });
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
    if (event.key === "Escape" && !event.repeat) escape();
    if (event.key === "k" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      openDrawer("#search");
    }
    if (event.key in PAGE_STEPS && event.target.id === "message") {
      event.preventDefault();
      document.querySelector("anyy-scroller")?.turnPage(PAGE_STEPS[event.key]);
    }
    if (isStrayLetter(event)) focusOn("#answer, #edit, #message");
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

/** A key handler with which Up and Down move the focus among the elements that match. */
export function moveByArrow(selector) {
  return (event) => {
    if (!(event.key in ARROW_STEPS) || !event.target.matches(selector)) return;
    event.preventDefault();
    const stops = [...event.currentTarget.querySelectorAll(selector)];
    stops[stops.indexOf(event.target) + ARROW_STEPS[event.key]]?.focus();
  };
}

/** For a button that goes when it is pressed: a double click's second half would hit the next. */
export function onSingleClick(action) {
  return (click) => click.detail < 2 && action();
}

// After a click on Copy, say, the next words would be lost, and their spaces would press the button.
function isStrayLetter({ key, ctrlKey, metaKey, target }) {
  const isInTextBox = target.matches("textarea, input:not([type=radio])");
  return /^\S$/u.test(key) && !ctrlKey && !metaKey && !isInTextBox;
}

function leaveToInputMethod(event) {
  if (event.isComposing || event.keyCode === IME_KEY_CODE) event.stopImmediatePropagation();
}

// The buttons are what is shown: Stop names the execution that was last drawn.
function escape() {
  if (page.hasDrawer) closeDrawer();
  else (document.querySelector("#cancel-edit") ?? document.querySelector("#stop"))?.click();
}
