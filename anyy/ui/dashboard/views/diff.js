// A unified diff, with each run of like lines as one block.

import { exact } from "./format.js";
import { html } from "./lit.js";

const KINDS = { "+": "added", "-": "removed", "@": "hunk" };

export function diff(text) {
  return html`<pre class="diff" tabindex="0"><code>${runsOf(exact(text)).map(
    ({ kind, lines }) => html`<span class=${kind}>${lines.join("\n")} </span>`,
  )}</code></pre>`;
}

export function diffSize(text) {
  const runs = runsOf(text);
  const total = (kind) =>
    runs.reduce((sum, run) => sum + (run.kind === kind ? run.lines.length : 0), 0);
  return html`<span class="diff-size"
    ><ins>+${total("added")}</ins> <del>−${total("removed")}</del></span
  >`;
}

function runsOf(text) {
  const runs = [];
  for (const [number, line] of text.replace(/\n$/, "").split("\n").entries()) {
    const namesFile = number < 2 && /^(---|\+\+\+) /.test(line);
    const kind = namesFile ? "file-name" : (KINDS[line[0]] ?? "same");
    if (runs.at(-1)?.kind === kind) runs.at(-1).lines.push(line);
    else runs.push({ kind, lines: [line] });
  }
  return runs;
}
