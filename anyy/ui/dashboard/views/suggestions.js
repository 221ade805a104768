// The skills that match a `/NAME` being typed in the message box.

import { change, redrawNow } from "../state/redraw.js";
import { readSkills, installed } from "../state/skills.js";
import { ARROW_STEPS } from "./keys.js";
import { html, nothing } from "./lit.js";
import { withCommands } from "./notice.js";

const STARTED_NAME = /^\/[\w-]*$/;

/** It belongs to the text that was `typed`, so any other text in the box closes it. */
const menu = { typed: null, index: 0 };

export function suggest(text) {
  const typed = STARTED_NAME.test(text) ? text : null;
  if (typed && !menu.typed) readSkills();
  change(menu, { typed, index: 0 });
}

export function suggestions(draft) {
  const skills = matches(draft);
  const problems = menu.typed === draft.message.text ? installed.problems : [];
  if (!skills.length && !problems.length) return nothing;
  return html`<div class="suggestions" @mousedown=${(press) => press.preventDefault()}>
    <div role="listbox" aria-label="Skills">
      ${skills.map(
        (skill, index) =>
          html`<div
            role="option"
            class=${index === menu.index ? "chosen" : ""}
            aria-selected=${index === menu.index}
            @click=${() => accept(draft, skill)}
          >
            <strong>/${skill.name}</strong><span>${skill.description}</span>
          </div>`,
      )}
    </div>
    ${problems.map((problem) => html`<p class="fine">${withCommands(problem)}</p>`)}
  </div>`;
}

/** Returns whether the suggestions took the key. Enter on a whole name is left to send it. */
export function offerKey(draft, { key, shiftKey }) {
  const skills = matches(draft);
  const chosen = skills[menu.index];
  if (key === "Escape" && document.querySelector(".suggestions")) {
    change(menu, { typed: null });
  } else if (!chosen || shiftKey) {
    return false;
  } else if (key in ARROW_STEPS) {
    menu.index = (menu.index + ARROW_STEPS[key] + skills.length) % skills.length;
    redrawNow();
    document.querySelector(".suggestions .chosen").scrollIntoView({ block: "nearest" });
  } else if (key === "Tab" || (key === "Enter" && menu.typed !== `/${chosen.name}`)) {
    accept(draft, chosen);
  } else {
    return false;
  }
  return true;
}

// Shorter names come first, which puts a whole name before those that it is a part of.
function matches(draft) {
  if (menu.typed !== draft.message.text) return [];
  const part = menu.typed.slice(1).toLowerCase();
  const found = installed.skills.filter(({ name }) => name.toLowerCase().includes(part));
  return part ? found.sort((a, b) => a.name.length - b.name.length) : found;
}

function accept(draft, { name }) {
  draft.write(draft.message, { text: `/${name} ` });
  redrawNow();
}
