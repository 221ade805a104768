// Markdown blocks as elements. One that grows keeps what it has drawn.

import { CodeBlock } from "./code-block.js";
import { TOKENS_A_SPAN, marked } from "./dialect.js";
import { sanitize } from "./sanitize.js";

/** `drawn` are the last blocks of `parent`. Returns a `{token, element}` for each token. */
export function patch(parent, drawn, tokens) {
  let kept = 0;
  while (drawn[kept] && tokens[kept] && grow(drawn[kept], tokens[kept])) kept++;
  for (const { element } of drawn.slice(kept)) element.remove();
  const added = elementsOf(tokens.slice(kept));
  parent.append(...added);
  const elements = [...drawn.slice(0, kept).map((block) => block.element), ...added];
  return tokens.map((token, index) => ({ token, element: elements[index] }));
}

function elementsOf(tokens) {
  if (!tokens.length) return [];
  const fragment = sanitize(marked.parser(tokens));
  for (const block of fragment.querySelectorAll("ul, ol, blockquote")) block.dir = "auto";
  for (const code of fragment.querySelectorAll("pre > code")) {
    const language = code.className.replace("language-", "");
    code.parentElement.replaceWith(new CodeBlock(language, code.textContent.replace(/\n$/, "")));
  }
  return [...fragment.children];
}

function grow({ token: old, element }, token) {
  if (old.raw === token.raw) return true;
  const same = (...fields) => fields.every((field) => old[field] === token[field]);
  const drawFrom = (index, parts) =>
    elementsOf([{ ...token, [parts]: token[parts].slice(index) }])[0];
  if (old.type === "code" && same("type", "lang")) {
    element.show(token.text);
  } else if (old.type === "paragraph" && same("type")) {
    const kept = Math.floor(firstChange(old.tokens, token.tokens) / TOKENS_A_SPAN);
    replaceFrom(kept, element, drawFrom(kept * TOKENS_A_SPAN, "tokens"));
  } else if (old.type === "list" && same("type", "ordered", "start", "loose")) {
    const kept = firstChange(old.items, token.items);
    replaceFrom(kept, element, drawFrom(kept, "items"));
  } else if (old.type === "table" && same("type") && old.rows.length && token.rows.length) {
    const kept = Math.min(old.rows.length, token.rows.length) - 1;
    replaceFrom(kept, element.tBodies[0], drawFrom(kept, "rows").tBodies[0]);
  } else {
    return false;
  }
  return true;
}

function firstChange(before, after) {
  const index = before.findIndex((token, at) => token.raw !== after[at]?.raw);
  return index < 0 ? before.length : index;
}

function replaceFrom(index, container, source) {
  while (container.children.length > index) container.lastElementChild.remove();
  container.append(...source.children);
}
