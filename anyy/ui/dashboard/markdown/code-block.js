// A block of code with a copy button. It appears as plain text at once, and is coloured when seen.

import { copyButton } from "../views/copy.js";
import { html, render } from "../views/lit.js";
import { chunksOf } from "./chunks.js";
import { highlight } from "./highlight.js";
import { sanitize } from "./sanitize.js";

const PLAIN_ABOVE = 200_000;

const sightings = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) target.setSeen(isIntersecting);
});

export class CodeBlock extends HTMLElement {
  #language;
  #code = "";
  #chunks = []; // each {element, text, markup}
  #coloured = ""; // the code that was last sent for colouring
  #isColouring = false;
  #isSeen = false;

  constructor(language, code) {
    super();
    this.#language = language;
    render(
      html`<header><span>${language}</span>${copyButton("Copy code", () => this.#code)}</header>
        <pre><code></code></pre>`,
      this,
    );
    this.show(code);
  }

  connectedCallback() {
    sightings.observe(this);
  }

  disconnectedCallback() {
    sightings.unobserve(this);
  }

  setSeen(isSeen) {
    this.#isSeen = isSeen;
    this.#colour();
  }

  show(code) {
    this.#code = code;
    const texts = chunksOf(code);
    for (const { element } of this.#chunks.splice(texts.length)) element.remove();
    texts.forEach((text, index) => {
      this.#chunks[index] ??= { element: this.#addChunk(), text: "" };
      if (this.#chunks[index].text !== text) extend(this.#chunks[index], text);
    });
    this.#colour();
  }

  #addChunk() {
    return this.querySelector("code").appendChild(document.createElement("span"));
  }

  async #colour() {
    if (this.#isColouring || !this.#language) return;
    this.#isColouring = true;
    while (this.#isSeen && this.#coloured !== this.#code && this.#code.length <= PLAIN_ABOVE) {
      this.#coloured = this.#code;
      const texts = chunksOf(this.#coloured);
      for (const [index, markup] of (await highlight(this.#coloured, this.#language)).entries()) {
        const chunk = this.#chunks[index];
        if (chunk?.text !== texts[index] || chunk.markup === markup) continue;
        chunk.markup = markup;
        chunk.element.replaceChildren(sanitize(`<span>${markup}</span>`));
        await new Promise(requestAnimationFrame);
      }
    }
    this.#isColouring = false;
  }
}

// New text goes before the chunk's last line end, so that its colours stay and nothing flickers.
function extend(chunk, text) {
  const before = chunk.text.slice(0, -1);
  if (before && text.startsWith(before)) {
    const ending = document.createTreeWalker(chunk.element, NodeFilter.SHOW_TEXT).lastChild();
    ending.data = ending.data.slice(0, -1);
    chunk.element.append(text.slice(before.length));
  } else {
    chunk.element.textContent = text;
  }
  Object.assign(chunk, { text, markup: null });
}

customElements.define("anyy-code", CodeBlock);
