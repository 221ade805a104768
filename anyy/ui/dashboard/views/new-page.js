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
import { dismissibleNotices } from "./notice.js";
import { radios } from "./radios.js";
import { topBar } from "./top-bar.js";

export function newPage() {
  const setting = () => ({ model: choice.model ?? profile.model, effort: choice.effort });
  return html`${topBar()}
    <div class="centered welcome">
      <img src=${LOGO} alt="" />
      <h1>What shall we work on?</h1>
      <div class="dock">
        ${dismissibleNotices("error", profile.problems)}
        ${choice.model ? nothing : dismissibleNotices("info", profile.notices)}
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
    ${radios("role", profile.roles, choice.role, (role) => change(choice, { role }))}
  </div>`;
}

function folderChoice() {
  const recent = new Set(lists.chat.sessions.map((chat) => chat.cwd));
  return html`<label>
    <span>Folder</span>
    <input
      list="folders"
      placeholder=${profile.workspace}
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
