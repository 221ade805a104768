// What the agent asks: a clarification, or leave to use a tool.

import { complain } from "../state/toast.js";
import { diff, withoutFileNames } from "./diff.js";
import { focusComposer, focusOn } from "./focus.js";
import { count, unmasked } from "./format.js";
import { icon } from "./icons.js";
import { onKeys, onSingleClick } from "./keys.js";
import { guard, html, keyed, live, nothing } from "./lit.js";
import { withCommands } from "./notice.js";

const FEW_LINES = 4;
const SHORT_LINE_CHARACTERS = 160;

let lastShown = null;

export function question(conversation, draft) {
  const asked = conversation.session.question;
  if (!asked) return nothing;
  const { question_id } = asked;
  if (lastShown !== question_id) {
    lastShown = question_id;
    // An answer typed into the message box would only wait behind its question.
    if (document.activeElement.id === "message" && draft.isBlank) {
      queueMicrotask(() => focusOn("#answer"));
    }
  }
  const reply = {
    typed: () => (draft.answer.question_id === question_id ? draft.answer.text : ""),
    write: ({ target }) => draft.write(draft.answer, { question_id, text: target.value }),
    send: (answer) =>
      conversation
        .call("answer", { question_id, ...answer })
        .then(() => draft.write(draft.answer, { text: "" }))
        .then(focusComposer, complain),
  };
  // Keyed, so that a button never keeps the focus from one question to the next.
  return keyed(question_id, (asked.kind === "approval" ? approval : clarification)(asked, reply));
}

function clarification(asked, { typed, write, send }) {
  const answer = () => typed().trim() && send({ text: typed() });
  return html`<section class="question" aria-label="Question">
    <header>${icon("question")}<anyy-markdown .text=${asked.text}></anyy-markdown></header>
    <div class="choices">
      <textarea
        id="answer"
        rows="1"
        dir="auto"
        aria-label="Your answer"
        placeholder="Your answer"
        .value=${live(typed())}
        @input=${write}
        @keydown=${onKeys({ enter: answer, escapeText: focusComposer })}
      ></textarea>
      <button class="primary" ?disabled=${!typed().trim()} @click=${answer}>Answer</button>
    </div>
  </section>`;
}

function approval({ title, detail, format, grant }, { typed, write, send }) {
  const approve = (scope) => onSingleClick(() => send({ approve: true, scope }));
  const deny = () => send({ approve: false, reason: typed() });
  const shown = () =>
    format === "diff"
      ? diff(detail)
      : html`<pre class="output" tabindex="0">${unmasked(detail)}</pre>`;
  // Approve comes last, so that the pointer and Shift+Tab find it, and never a lasting grant.
  return html`<section class="question" aria-label="Approval">
    <header>
      ${icon("shield")}
      <h2>${withCommands(unmasked(title))}</h2>
      ${lengthTag(format === "diff" ? withoutFileNames(detail) : detail)}
    </header>
    ${detail ? guard([detail], shown) : nothing} ${grant ? grantOffer(grant, approve) : nothing}
    <div class="choices">
      <input
        aria-label="Reason for denying"
        placeholder="Reason, if you deny"
        .value=${live(typed())}
        @input=${write}
        @keydown=${onKeys({ enter: () => typed().trim() && deny(), escapeText: focusComposer })}
      />
      <button @click=${onSingleClick(deny)}>Deny</button>
      <button class="primary" @click=${approve("once")}>Approve</button>
    </div>
  </section>`;
}

function grantOffer(grant, approve) {
  return html`<div class="grant">
    <span>Allow ${withCommands(unmasked(grant))}</span>
    <button class="quiet" @click=${approve("always")}>Always</button>
    <button class="quiet" @click=${approve("session")}>For this session</button>
  </div>`;
}

// Scroll bars may be hidden, and blank lines could push the rest of a command out of sight.
function lengthTag(detail) {
  const lines = detail.trimEnd().split("\n").length;
  const tag = (number, unit) => html`<span class="tag">${count(number)} ${unit}</span>`;
  const hasShortLines = detail.length <= lines * SHORT_LINE_CHARACTERS;
  if (lines > FEW_LINES && hasShortLines) return tag(lines, "lines");
  return detail.length > SHORT_LINE_CHARACTERS ? tag(detail.length, "characters") : nothing;
}
