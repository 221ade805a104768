// <anyy-markdown .streaming .text>. New text costs the same however much came before it.

import { patch } from "./blocks.js";
import { marked } from "./dialect.js";

const CHARACTERS_A_FRAME = 1_000;
const CHARACTERS_AT_ONCE = 100_000; // of a finished message, whose height should not change
const PLAIN_ABOVE = 500_000;
const OPEN_BLOCKS = 2; // the last block may yet turn out to continue the one before it

class Markdown extends HTMLElement {
  #text = "";
  #isStreaming = false;
  #shown = "";
  #settled = 0; // the length of the text whose blocks can no longer change
  #open = [];
  #hasLateLinks = false;
  #frame = null;

  set streaming(isStreaming) {
    this.#isStreaming = isStreaming;
    if (!isStreaming && this.#hasLateLinks) queueMicrotask(() => this.#redo());
  }

  set text(text) {
    this.#text = text.replace(/\r\n?/g, "\n");
    if (!this.#frame) this.#advance();
  }

  #advance() {
    this.#frame = null;
    if (!this.#text.startsWith(this.#shown)) this.#clear();
    if (this.#text.length > PLAIN_ABOVE) return this.#showPlain();
    const step = this.#shown || this.#isStreaming ? CHARACTERS_A_FRAME : CHARACTERS_AT_ONCE;
    this.#shown = this.#text.slice(0, this.#shown.length + step);
    try {
      this.#drawOpenBlocks();
    } catch {
      return this.#showPlain(); // nested too deeply to parse
    }
    if (this.#shown !== this.#text) this.#frame = requestAnimationFrame(() => this.#advance());
  }

  #drawOpenBlocks() {
    const source = this.#shown.slice(this.#settled);
    const tokens = marked.lexer(source);
    this.#hasLateLinks ||= this.#isStreaming && Object.keys(tokens.links).length > 0;
    const visible = tokens.filter(({ type }) => type !== "space" && type !== "def");
    this.#open = patch(this, this.#open, visible);

    const open = this.#open.slice(-OPEN_BLOCKS);
    const start = open.reduceRight(
      (end, { token }) => (end < 0 ? end : source.lastIndexOf(token.raw, end - token.raw.length)),
      source.length,
    );
    if (start > 0 && open.length < this.#open.length) {
      this.#settled += start;
      this.#open = open;
    }
  }

  // A link's definition may have come after the block that uses it.
  #redo() {
    cancelAnimationFrame(this.#frame);
    this.#clear();
    this.#advance();
  }

  #clear() {
    this.replaceChildren();
    this.classList.remove("plain");
    this.#shown = "";
    this.#settled = 0;
    this.#open = [];
    this.#hasLateLinks = false;
  }

  #showPlain() {
    this.#clear();
    this.classList.add("plain");
    this.textContent = this.#text;
    this.#shown = "\r"; // no text starts with it, so the next one is drawn afresh
  }
}

customElements.define("anyy-markdown", Markdown);
