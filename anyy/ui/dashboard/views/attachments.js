// The files of a message. A picture is shown; anything else can only be downloaded.

import { addressOf, isPicture } from "../state/files.js";
import { complain, complainUnlessOffline } from "../state/toast.js";
import { fileSize } from "./format.js";
import { icon, iconButton } from "./icons.js";
import { guard, html, nothing } from "./lit.js";

/** With `remove`, each file has a button that calls it. */
export function attachmentList(files, remove) {
  if (!files?.length) return nothing;
  return html`<ul class="files" aria-label="Attachments">
    ${files.map(
      (file) =>
        html`<li class=${isPicture(file) ? "picture" : "document"}>
          <button type="button" title=${file.name} @click=${() => open(file).catch(complain)}>
            ${guard([file.hash ?? file.id, file.name], () => (isPicture(file) ? thumbnail(file) : label(file)))}
          </button>
          ${remove ? iconButton("close", `Remove ${file.name}`, () => remove(file)) : nothing}
        </li>`,
    )}
  </ul>`;
}

function thumbnail(file) {
  const image = Object.assign(new Image(), { alt: file.name });
  addressOf(file).then((address) => (image.src = address), complainUnlessOffline);
  return image;
}

function label({ name, size }) {
  return html`${icon("file")}<span class="name">${name}</span
    ><span class="size">${fileSize(size)}</span>`;
}

async function open(file) {
  const how = isPicture(file) ? { target: "_blank" } : { download: file.name };
  Object.assign(document.createElement("a"), { href: await addressOf(file), ...how }).click();
}
