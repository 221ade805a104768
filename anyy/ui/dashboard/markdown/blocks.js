// Markdown blocks as elements. A list, table or code block that grows keeps what it has drawn.

import { CodeBlock } from "./code-block.js";
import { marked } from "./dialect.js";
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
  for (const code of fragment.querySelectorAll("pre > code")) {
    const language = code.className.replace("language-", "");
    code.parentElement.replaceWith(new CodeBlock(language, code.textContent.replace(/\n$/, "")));
  }
  return [...fragment.children];
}

function grow({ token: old, element }, token) {
  if (old.raw === token.raw) return true;
  const same = (...fields) => fields.every((field) => old[field] === token[field]);
  if (old.type === "code" && same("type", "lang")) {
    element.show(token.text);
  } else if (old.type === "list" && same("type", "ordered", "start", "loose")) {
    const kept = Math.min(old.items.length, token.items.length) - 1;
    const [list] = elementsOf([{ ...token, items: token.items.slice(kept) }]);
    replaceFrom(kept, element, list);
  } else if (old.type === "table" && same("type") && old.rows.length && token.rows.length) {
    const kept = Math.min(old.rows.length, token.rows.length) - 1;
    const [table] = elementsOf([{ ...token, rows: token.rows.slice(kept) }]);
    replaceFrom(kept, element.tBodies[0], table.tBodies[0]);
  } else {
    return false;
  }
  return true;
}

function replaceFrom(index, container, source) {
  while (container.children.length > index) container.lastElementChild.remove();
  container.append(...source.children);
}
