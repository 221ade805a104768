// GitHub's Markdown, in which HTML is ordinary text and an image is a link to it.

import { Marked } from "../vendor/marked/lib/marked.esm.js";

const AS_USUAL = false; // what tells marked to use its own rule
const LINE_BREAK = /^<br ?\/?>/i; // the only way to break a line in a table

export const marked = new Marked({
  breaks: true,
  tokenizer: {
    html() {},
    tag: (source) => (LINE_BREAK.test(source) ? AS_USUAL : undefined),
  },
  renderer: {
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
    image({ href, text }) {
      const label = `Image: ${text || href}`;
      return this.link({ href, text: label, tokens: [{ type: "text", raw: label, text: label }] });
    },
  },
});
