// What the agent asks: a clarification, or leave to use a tool.

import { complain } from "../state/toast.js";
import { diff } from "./diff.js";
import { exact } from "./format.js";
import { icon } from "./icons.js";
import { focusComposer, onKeys } from "./keys.js";
import { guard, html, keyed, live, nothing } from "./lit.js";
import { withCommands } from "./notice.js";

export function question(conversation, draft) {
  const asked = conversation.session.question;
  if (!asked) return nothing;
  const { question_id } = asked;
  const reply = {
    text: draft.answer.question_id === question_id ? draft.answer.text : "",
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

function clarification(asked, { text, write, send }) {
  const answer = () => text.trim() && send({ text });
  const answerTyped = ({ target: { value } }) => value.trim() && send({ text: value });
  return html`<section class="question" aria-label="Question">
    <header>${icon("question")}<anyy-markdown .text=${asked.text}></anyy-markdown></header>
    <div class="choices">
      <textarea
        rows="1"
        dir="auto"
        aria-label="Your answer"
        placeholder="Your answer"
        .value=${live(text)}
        @input=${write}
        @keydown=${onKeys({ enter: answerTyped })}
      ></textarea>
      <button class="primary" ?disabled=${!text.trim()} @click=${answer}>Answer</button>
    </div>
  </section>`;
}

function approval({ title, detail, format, grant }, { text, write, send }) {
  // The second click of a double click could land on the next question.
  const approve = (scope) => (click) => click.detail < 2 && send({ approve: true, scope });
  const shown = () =>
    format === "diff"
      ? diff(detail)
      : html`<pre class="output" tabindex="0">${exact(detail)}</pre>`;
  return html`<section class="question" aria-label="Approval">
    <header>
      ${icon("shield")}
      <h2>${withCommands(exact(title))}</h2>
    </header>
    ${detail ? guard([detail], shown) : nothing}
    <div class="choices">
      <input
        aria-label="Reason for denying"
        placeholder="Reason, if you deny"
        .value=${live(text)}
        @input=${write}
      />
      <button @click=${() => send({ approve: false, reason: text })}>Deny</button>
      <button class="primary" @click=${approve("once")}>Approve</button>
    </div>
    ${
      grant
        ? html`<footer>
            <span>Or allow ${withCommands(exact(grant))}</span>
            <button class="quiet" @click=${approve("session")}>For this session</button>
            <button class="quiet" @click=${approve("always")}>Always</button>
          </footer>`
        : nothing
    }
  </section>`;
}
