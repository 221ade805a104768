// A unified diff, with each run of like lines as one block.

import { unmasked } from "./format.js";
import { html, nothing } from "./lit.js";

const KINDS = { "+": "added", "-": "removed", "@": "note", "\\": "note", "[": "cut" };

export function diff(text) {
  const runs = runsOf(unmasked(text));
  function block(run, index) {
    const counterpart = runs[run.kind === "added" ? index - 1 : index + 1];
    const shown = swapOneLine(run, counterpart)
      ? withChangeMarked(run.lines[0], counterpart.lines[0])
      : run.lines.join("\n");
    return html`<span class=${run.kind}>${shown} </span>`;
  }
  return html`<pre class="diff" tabindex="0"><code>${runs.map(block)}</code></pre>`;
}

export function diffSize(text) {
  const runs = runsOf(text);
  if (runs.some((run) => run.kind === "cut")) return nothing; // a count would be too low
  const total = (kind) =>
    runs.reduce((sum, run) => sum + (run.kind === kind ? run.lines.length : 0), 0);
  return html`<span class="diff-size"
    ><ins>+${total("added")}</ins> <del>−${total("removed")}</del></span
  >`;
}

/** Whatever shows a diff has named its file. */
export function withoutFileNames(text) {
  return text.replace(/^--- .*\n\+\+\+ .*\n/, "");
}

function runsOf(text) {
  const runs = [];
  for (const line of withoutFileNames(text).replace(/\n$/, "").split("\n")) {
    const kind = KINDS[line[0]] ?? "same";
    if (runs.at(-1)?.kind === kind) runs.at(-1).lines.push(line);
    else runs.push({ kind, lines: [line] });
  }
  return runs;
}

function swapOneLine(...pair) {
  const has = (kind) => pair.some((run) => run?.kind === kind && run.lines.length === 1);
  return has("removed") && has("added");
}

// In prose a line is a whole paragraph, in which a changed word is hard to find.
function withChangeMarked(line, otherLine) {
  const [own, other] = [line, otherLine].map((each) => each.slice(1).match(/\w+|./gsu) ?? []);
  const start = sharedLength(own, other);
  const end = own.length - sharedLength(own.slice(start).reverse(), other.slice(start).reverse());
  const part = (from, to) => own.slice(from, to).join("");
  return html`${line[0]}${part(0, start)}<mark>${part(start, end)}</mark>${part(end)}`;
}

function sharedLength(one, other) {
  const index = one.findIndex((word, at) => word !== other[at]);
  return index < 0 ? one.length : index;
}
