// GitHub's Markdown, in which HTML is ordinary text and an image is a link to it.

import { Marked, Tokenizer } from "../vendor/marked/lib/marked.esm.js";

const AS_USUAL = false; // what tells marked to use its own rule
const LONGEST_EMPHASIS = 2_000;
const LINE_BREAK = /^<br ?\/?>/i; // the only way to break a line in a table

/** A paragraph is a row of spans with this many tokens each, so that its end can be redrawn alone. */
export const TOKENS_A_SPAN = 50;

export const marked = new Marked({
  breaks: true,
  tokenizer: {
    html() {},
    // Unbounded, each `_` or `*` that is never closed would search the rest of its paragraph.
    emStrong(source, masked, before) {
      const near = (text) => text.slice(-source.length).slice(0, LONGEST_EMPHASIS);
      return Tokenizer.prototype.emStrong.call(this, near(source), near(masked), before);
    },
    tag: (source) => (LINE_BREAK.test(source) ? AS_USUAL : undefined),
  },
  renderer: {
    paragraph({ tokens }) {
      let spans = "";
      for (let start = 0; start < tokens.length; start += TOKENS_A_SPAN) {
        spans += `<span>${this.parser.parseInline(tokens.slice(start, start + TOKENS_A_SPAN))}</span>`;
      }
      return `<p>${spans}</p>`;
    },
    checkbox: ({ checked }) => `<span class="task">${checked ? "☑" : "☐"}</span>`,
    image({ href, text }) {
      const label = `Image: ${text || href}`;
      return this.link({ href, text: label, tokens: [{ type: "text", raw: label, text: label }] });
    },
  },
});
