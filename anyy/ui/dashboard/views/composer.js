// The message box, and the ways in which files get into a message.

import { attachmentList } from "./attachments.js";
import { focusComposer, focusTextBox } from "./focus.js";
import { icon, iconButton } from "./icons.js";
import { onKeys } from "./keys.js";
import { html, live, nothing } from "./lit.js";
import { offerKey, suggest, suggestions } from "./suggestions.js";

const LONGEST_PASTE = 100_000; // a browser's text box slows with its length, and hangs at millions

let attachDropped = null;

// A file dropped anywhere is attached. Left to the browser, it would replace the page.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop" && document.querySelector("#message"))
      attachDropped(event.dataTransfer.files);
  });
}

export function composer(draft, { placeholder, send, settings, stop }) {
  attachDropped = (files) => draft.attach(draft.edit ?? draft.message, files);
  function sendByButton() {
    send();
    focusComposer();
  }
  function offerToSuggestions(key) {
    if (key.target.id !== "message" || !offerKey(draft, key)) return;
    key.preventDefault();
    key.stopPropagation();
  }
  return html`<div
    class="composer"
    @keydown=${{ handleEvent: offerToSuggestions, capture: true }}
    @input=${({ target }) => suggest(target.value)}
  >
    ${suggestions(draft)}
    ${messageBox(draft, "message", { label: "Message", placeholder, keys: { enter: send } })}
    <div class="controls">
      ${attachButton(draft, "message")} ${settings || nothing}
      <span class="spring"></span>
      ${stop || nothing}
      <button
        class="round primary"
        aria-label="Send"
        title="Send (Enter)"
        ?disabled=${draft.isBlank}
        @click=${sendByButton}
      >
        ${icon("send")}
      </button>
    </div>
  </div>`;
}

/** The text and files of `draft[part]`. */
export function messageBox(draft, part, { label, placeholder = "", keys }) {
  function remove(file) {
    draft.detach(draft[part], file);
    focusTextBox(`#${part}`);
  }
  function paste(event) {
    const files = pastedFiles(event.clipboardData);
    if (!files.length) return;
    event.preventDefault();
    draft.attach(draft[part], files);
  }
  return html`${attachmentList(draft[part].files, remove)}
    <textarea
      id=${part}
      rows="2"
      dir="auto"
      aria-label=${label}
      placeholder=${placeholder}
      .value=${live(draft[part].text)}
      @keydown=${onKeys(keys)}
      @paste=${paste}
      @input=${({ target }) => draft.write(draft[part], { text: target.value })}
    ></textarea>`;
}

function pastedFiles(clipboard) {
  const text = clipboard.getData("text/plain");
  if (text.length > LONGEST_PASTE) return [new File([text], "pasted.txt", { type: "text/plain" })];
  // Office programs put a picture of the copied text beside it.
  return text && clipboard.types.includes("text/html") ? [] : clipboard.files;
}

export function attachButton(draft, part) {
  function chosen({ target }) {
    draft.attach(draft[part], target.files);
    target.value = "";
    focusTextBox(`#${part}`);
  }
  return html`${iconButton("attach", "Attach files", ({ currentTarget }) => currentTarget.nextElementSibling.click())}
    <input type="file" multiple hidden @change=${chosen} />`;
}
