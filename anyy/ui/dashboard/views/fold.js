// A line that unfolds. Its body is drawn only while it is open.

import { redraw } from "../state/redraw.js";
import { icon } from "./icons.js";
import { html, nothing } from "./lit.js";

/** `folds` remembers the reader's choice under `key`. */
export function fold(folds, key, summary, drawBody, startsOpen = false) {
  const isOpen = folds.get(key) ?? startsOpen;
  function toggle(event) {
    event.preventDefault();
    folds.set(key, !isOpen);
    redraw();
  }
  return html`<details class="fold" ?open=${isOpen}>
    <summary @click=${toggle}>${summary}${icon("chevron")}</summary>
    ${isOpen ? html`<div class="unfolded">${drawBody()}</div>` : nothing}
  </details>`;
}
