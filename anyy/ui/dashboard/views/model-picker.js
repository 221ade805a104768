// Choosing a model and an effort, for the open session or for the next one.

import { call } from "../state/gateway.js";
import { change } from "../state/redraw.js";
import { count } from "./format.js";
import { icon, iconButton, spinner } from "./icons.js";
import { moveByArrow, onKeys } from "./keys.js";
import { html, live, nothing } from "./lit.js";
import { notice } from "./notice.js";
import { radios } from "./radios.js";

const EFFORTS = [null, "off", "low", "medium", "high"];
const SHOWN_MODELS = 100;

/** `current` returns the `{model, effort}` in force, and `choose` takes one of the two. */
const picker = { current: null, choose: null, query: "", offered: null, problem: "" };

const dialog = () => document.querySelector("#model-picker");

export function modelButton(current, choose) {
  const { model, effort } = current();
  return html`<button
    class="quiet model"
    aria-haspopup="dialog"
    title="Model and effort"
    aria-label="Model and effort: ${model}${effort ? `, ${effort}` : ""}"
    @click=${() => open(current, choose)}
  >
    <span>${model}</span
    >${effort ? html`<span class="tag">${effort}</span>` : nothing}${icon("chevron")}
  </button>`;
}

export function modelPicker() {
  return html`<dialog
    id="model-picker"
    aria-label="Model and effort"
    @keydown=${moveByArrow("header input, .models button")}
    @click=${({ target }) => target === dialog() && target.close()}
  >
    ${picker.current?.() ? contents(picker.current()) : nothing}
  </dialog>`;
}

async function open(current, choose) {
  await change(picker, { current, choose, query: "", problem: "" });
  dialog().showModal();
  call("model.list").then((offered) => change(picker, { offered }), showProblem);
}

function showProblem(error) {
  change(picker, { problem: error.message });
}

function chooseModel(model) {
  picker.choose({ model }).then(() => dialog().close(), showProblem);
}

function chooseEffort(effort) {
  picker.choose({ effort }).catch(showProblem);
}

function contents({ model, effort }) {
  const keys = onKeys({
    enter: () => picker.query.trim() && chooseModel(matches(model)[0].model),
    escape: () => dialog().close(),
  });
  return html`<div class="picker">
    <header>
      ${icon("search")}
      <input
        aria-label="Model"
        placeholder="Search, or type provider/model"
        autocomplete="off"
        autofocus
        .value=${live(picker.query)}
        @keydown=${keys}
        @input=${({ target }) => change(picker, { query: target.value, problem: "" })}
      />
      ${iconButton("close", "Close", () => dialog().close())}
    </header>
    ${picker.problem ? notice("error", picker.problem) : nothing}
    <div class="models">
      ${matches(model)
        .slice(0, SHOWN_MODELS)
        .map((each) => modelLine(each, model))}
      ${picker.offered || picker.problem ? unreadyProviders() : html`<p class="activity">${spinner()}Asking the providers</p>`}
    </div>
    <footer role="radiogroup" aria-labelledby="effort-label">
      <span id="effort-label">Effort</span>
      <div class="segments">
        ${radios("effort", EFFORTS, effort, chooseEffort, (level) => level ?? "default")}
      </div>
    </footer>
  </div>`;
}

/** The model in use comes first, an exact name before that, and a name that is not listed last. */
function matches(current) {
  const typed = picker.query.trim();
  const words = typed.toLowerCase().split(/\s+/);
  const rank = ({ model }) => (model === typed ? 0 : model === current ? 1 : 2);
  const listed = picker.offered?.models ?? [];
  const found = [
    ...listed,
    ...(listed.some((each) => each.model === current) ? [] : [{ model: current }]),
  ]
    .filter(({ model }) => words.every((word) => model.toLowerCase().includes(word)))
    .sort((a, b) => rank(a) - rank(b));
  const offersTyped = typed && found[0]?.model !== typed && (typed.includes("/") || !found.length);
  return offersTyped ? [...found, { model: typed, isTyped: true }] : found;
}

function modelLine({ model, context_window, isTyped }, current) {
  return html`<button
    class="quiet"
    aria-current=${model === current}
    @click=${() => chooseModel(model)}
  >
    ${icon(isTyped ? "plus" : "check")}<span>${isTyped ? `Use ${model}` : model}</span>
    ${context_window ? html`<span class="fine">${count(context_window)} context</span>` : nothing}
  </button>`;
}

function unreadyProviders() {
  const providers = picker.offered?.providers.filter((provider) => provider.problem) ?? [];
  if (!providers.length) return nothing;
  return html`<details>
    <summary>Providers that are not ready (${providers.length})</summary>
    <dl>
      ${providers.map(
        ({ name, problem }) =>
          html`<dt>${name}</dt>
            <dd>${problem}</dd>`,
      )}
    </dl>
  </details>`;
}
