// A button that copies text, and shows for a moment that it did.

import { complain } from "../state/toast.js";
import { icon } from "./icons.js";
import { html } from "./lit.js";

const CONFIRMED_MS = 1_500;

export function copyButton(label, getText) {
  function copy({ currentTarget: button }) {
    navigator.clipboard.writeText(getText()).then(() => {
      button.classList.add("copied");
      setTimeout(() => button.classList.remove("copied"), CONFIRMED_MS);
    }, complain);
  }
  return html`<button
    type="button"
    class="square copy"
    aria-label=${label}
    title=${label}
    @click=${copy}
  >
    ${icon("copy")}${icon("check")}
  </button>`;
}
