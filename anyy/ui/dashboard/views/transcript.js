// The messages of a session, oldest first, and the steering that is about to join them.

import "../markdown/markdown.js";
import "./scroller.js";
import { showsEntry } from "../state/rows.js";
import { asTyped } from "../state/skills.js";
import { attachmentList } from "./attachments.js";
import { copyButton } from "./copy.js";
import { fold } from "./fold.js";
import { count, dollars, moment } from "./format.js";
import { icon, iconButton } from "./icons.js";
import { guard, html, nothing, repeat } from "./lit.js";
import { steering } from "./queue.js";
import { activity } from "./status.js";
import { toolCall } from "./tool-call.js";

const LONG_MESSAGE = 3_000;

const ROWS = {
  user: userMessage,
  assistant: reply,
  summary,
  model: ({ entry }) => html`<p class="divider">Model: ${entry.text}</p>`,
  nudge: () => html`<p class="divider">Continued</p>`,
};

export function transcript(conversation, draft) {
  const { session, cursor, rows } = conversation;
  return html`<div class="viewport">
    <anyy-scroller
      role="region"
      aria-label="Conversation"
      tabindex="0"
      .sought=${conversation.sought}
      @neartop=${() => conversation.loadOlder()}
    >
      <div class="transcript">
        <p class="beginning">${cursor ? "Loading earlier messages…" : nothing}</p>
        <div role="log" aria-label="Messages" aria-busy=${session.status === "running"}>
          ${repeat(
            rows,
            (row) => row.key,
            (row) => guard(inputsOf(row, conversation), () => drawRow(row, conversation)),
          )}
        </div>
        ${activity(conversation)} ${steering(conversation, draft)}
      </div>
    </anyy-scroller>
    <div class="to-end">
      ${iconButton("down", "Go to the latest message", () => document.querySelector("anyy-scroller").toEnd())}
    </div>
  </div>`;
}

// A row is drawn again only if one of these has changed, which keeps long transcripts cheap.
function inputsOf({ key, entry, call, result }, { folds, sought, output, session }) {
  const unfinished = call && !result ? [session, output.get(call.call_id)] : [];
  return [
    entry ?? result,
    entry?.text,
    entry?.thinking,
    entry?.label,
    folds.get(key),
    sought,
    ...unfinished,
  ];
}

function drawRow(row, conversation) {
  const entry = row.entry ?? row.result;
  const isSought = showsEntry(row, conversation.sought);
  return html`<div class="row ${row.kind} ${isSought ? "sought" : ""}">
    ${entry?.label ? html`<span class="tag">${entry.label}</span>` : nothing}
    ${(row.call ? toolCall : ROWS[row.kind])(row, conversation)}
  </div>`;
}

// The instructions that `/skill` adds to a message are folded, and so is the end of a long one.
function userMessage({ key, entry: { text, attachments } }, { folds }) {
  const typed = asTyped(text);
  const shown = typed.slice(0, LONG_MESSAGE);
  const more =
    shown === typed ? "The skill" : `${count(text.length - shown.length)} more characters`;
  const rest = () => html`<div class="bubble" dir="auto">${text.slice(shown.length).trim()}</div>`;
  return html`<h2 class="spoken">You</h2>
    ${attachmentList(attachments)}
    ${text ? html`<div class="bubble" dir="auto">${shown}</div>` : nothing}
    ${shown === text ? nothing : fold(folds, key, more, rest)}`;
}

function reply({ key, entry, isStreaming = false }, { folds }) {
  const heading = html`${icon("thought")}<span
      >${isStreaming && !entry.text ? "Thinking…" : "Thinking"}</span
    >`;
  const thought = () => html`<div class="thinking" dir="auto">${entry.thinking.trim()}</div>`;
  return html`<h2 class="spoken">anyy</h2>
    ${entry.thinking ? fold(folds, key, heading, thought) : nothing}
    <anyy-markdown .streaming=${isStreaming} .text=${entry.text}></anyy-markdown>
    ${isStreaming || entry.calls ? nothing : replyFooter(entry)}`;
}

function replyFooter({ text, ending, model, usage, created_at }) {
  const facts = [
    moment(created_at),
    model,
    usage && `${count(usage.output)} tokens`,
    usage?.cost && dollars(usage.cost),
  ];
  return html`<footer>
    ${ending ? html`<span class="tag">${ending === "cut" ? "Cut short" : "Stopped"}</span>` : nothing}
    ${copyButton("Copy reply", () => text)}
    <span class="facts">${facts.filter(Boolean).join(" · ")}</span>
  </footer>`;
}

function summary({ key, entry }, { folds }) {
  const heading = html`${icon("file")}<span>Summary of earlier messages</span>`;
  return fold(folds, key, heading, () => html`<anyy-markdown .text=${entry.text}></anyy-markdown>`);
}
