// A session that is yet to start: its role, its model and its first message.

import { draftOf } from "../state/draft.js";
import { choice, profile, startSession } from "../state/profile.js";
import { change } from "../state/redraw.js";
import { lists } from "../state/sessions.js";
import { composer } from "./composer.js";
import { focusComposer } from "./focus.js";
import { LOGO } from "./icons.js";
import { onKeys } from "./keys.js";
import { html, live, nothing } from "./lit.js";
import { modelButton } from "./model-picker.js";
import { lasting } from "./notice.js";
import { topBar } from "./top-bar.js";

export function newPage() {
  const setting = () => ({ model: choice.model ?? profile.model, effort: choice.effort });
  return html`${topBar()}
    <div class="centered welcome">
      <img src=${LOGO} alt="" />
      <h1>What shall we work on?</h1>
      <div class="dock">
        ${lasting("error", profile.problems)}
        ${choice.model ? nothing : lasting("info", profile.notices)}
        ${composer(draftOf("new"), {
          placeholder: "Message anyy",
          send: startSession,
          settings: modelButton(setting, (chosen) => change(choice, chosen)),
        })}
      </div>
      <div class="options">${roleChoice()} ${folderChoice()}</div>
    </div>`;
}

function roleChoice() {
  return html`<div role="radiogroup" aria-labelledby="role-label">
    <span id="role-label">Role</span>
    ${profile.roles.map(
      (role) =>
        html`<label class="pill">
          <input
            type="radio"
            name="role"
            .checked=${live(role === choice.role)}
            @change=${() => change(choice, { role })}
          />${role}
        </label>`,
    )}
  </div>`;
}

function folderChoice() {
  const recent = new Set(lists.chat.sessions.map((chat) => chat.cwd));
  return html`<label>
    <span>Folder</span>
    <input
      class="pill"
      list="folders"
      placeholder="The profile's workspace"
      autocomplete="off"
      autocapitalize="off"
      spellcheck="false"
      .value=${live(choice.cwd ?? "")}
      @input=${({ target }) => change(choice, { cwd: target.value })}
      @keydown=${onKeys({ enter: focusComposer })}
    />
    <datalist id="folders">
      ${[...recent].map((cwd) => html`<option value=${cwd}></option>`)}
    </datalist>
  </label>`;
}
