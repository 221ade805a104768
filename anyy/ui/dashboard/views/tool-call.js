// A tool call on one line, which unfolds to its arguments and its result.

import { showsEntry } from "../state/rows.js";
import { attachmentList } from "./attachments.js";
import { diff, diffSize } from "./diff.js";
import { fold } from "./fold.js";
import { withoutColours } from "./format.js";
import { icon, spinner } from "./icons.js";
import { html, nothing } from "./lit.js";
import { withCommands } from "./notice.js";

const ICONS = new Map(
  Object.entries({
    ask_user: "question",
    codemode: "terminal",
    delegate: "steer",
    edit: "edit",
    find: "search",
    grep: "search",
    read: "file",
    schedule: "clock",
    search_sessions: "search",
    shell: "terminal",
    tasks: "check",
    web_fetch: "globe",
    web_search: "search",
    write: "edit",
  }),
);
const TELLING_ARGUMENTS = ["command", "pattern", "path", "url", "query"];
const GIST_CHARACTERS = 200;
const BRIEF_ERROR = /^.{1,400}\n?$/;

export function toolCall(row, { session, output, folds, sought }) {
  const { key, call, result } = row;
  const given = argumentsOf(call);
  if (call.name === "ask_user" && !result?.is_error) return exchange(given, result);
  const heading = html`${stateIcon(call, result, session)}
    <span class="name">${call.name}</span>
    <span class="gist">${gist(given)}</span>
    ${result?.diff ? diffSize(result.diff) : nothing}
    ${result?.is_error ? html`<span class="tag error">Failed</span>` : nothing}`;
  const body = () =>
    result?.diff
      ? diff(result.diff)
      : html`${argumentList(given)}
        ${result?.text ? html`<pre class="output" tabindex="0">${withoutColours(result.text)}</pre>` : nothing}`;
  const startsOpen = Boolean(result?.diff) || showsEntry(row, sought);
  return html`${fold(folds, key, heading, body, startsOpen)}
  ${result ? outcome(result) : liveOutput(output.get(call.call_id))}`;
}

function stateIcon({ name, call_id }, result, { running_calls }) {
  if (result) return icon(ICONS.get(name) ?? "tool");
  return running_calls.includes(call_id) ? spinner() : icon("pending");
}

/** What of a result is worth seeing while its call is folded. */
function outcome({ is_error, text, attachments }) {
  const cause = is_error && BRIEF_ERROR.test(text);
  return html`${cause ? html`<p class="cause fine">${withCommands(withoutColours(text))}</p>` : nothing}
  ${attachmentList(attachments)}`;
}

function liveOutput(text) {
  if (!text) return nothing;
  // A progress bar draws over its line, after a carriage return.
  const lines = text.split("\n").map((line) => line.split("\r").findLast(Boolean));
  return html`<div class="live-output"><pre>${withoutColours(lines.join("\n"))}</pre></div>`;
}

// Until it is answered, a question is in a box of its own.
function exchange(given, result) {
  if (!result) return nothing;
  return html`<anyy-markdown .text=${Object.fromEntries(given).question ?? ""}></anyy-markdown>
    <div class="row user">
      <h2 class="spoken">You</h2>
      <div class="bubble" dir="auto">${result.text}</div>
    </div>`;
}

/** Pairs of a name and its text. What the model wrote may not be JSON. */
function argumentsOf(call) {
  try {
    return Object.entries(JSON.parse(call.arguments)).map(([name, value]) => [
      name,
      typeof value === "string" ? value : JSON.stringify(value, null, 2),
    ]);
  } catch {
    return call.arguments ? [["arguments", call.arguments]] : [];
  }
}

function gist(given) {
  const telling = given.find(([name]) => TELLING_ARGUMENTS.includes(name));
  const texts = (telling ? [telling] : given).map(([, text]) => text);
  return texts.join(" · ").slice(0, GIST_CHARACTERS);
}

function argumentList(given) {
  if (!given.length) return nothing;
  return html`<dl>
    ${given.map(
      ([name, text]) =>
        html`<dt>${name}</dt>
          <dd>${text}</dd>`,
    )}
  </dl>`;
}
