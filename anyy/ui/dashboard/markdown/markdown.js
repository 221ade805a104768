// <anyy-markdown .streaming .text>. New text redraws only the blocks that it can change.

import { patch } from "./blocks.js";
import { marked } from "./dialect.js";

const CHARACTERS_A_FRAME = 1_000;
const PACED_UP_TO = 100_000; // past it a frame costs so much that many would cost more than one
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
    // A message that is already finished is drawn whole, since its height should not change.
    const isPaced = (this.#shown || this.#isStreaming) && this.#text.length <= PACED_UP_TO;
    this.#shown = this.#text.slice(0, isPaced ? this.#shown.length + CHARACTERS_A_FRAME : Infinity);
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
