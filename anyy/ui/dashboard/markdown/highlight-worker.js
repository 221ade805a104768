// Colours code away from the page's thread, and answers with the HTML of each chunk.

import hljs from "../vendor/highlight/es/highlight.min.js";
import { chunksOf } from "./chunks.js";

onmessage = ({ data: { code, language }, ports: [reply] }) => {
  const isKnown = hljs.getLanguage(language);
  reply.postMessage(isKnown ? balanced(chunksOf(hljs.highlight(code, { language }).value)) : []);
};

// A string or comment may cross chunks, so each one reopens the spans that it starts inside.
function balanced(chunks) {
  const open = [];
  return chunks.map((chunk) => {
    const reopened = open.join("");
    for (const [tag] of chunk.matchAll(/<[^>]+>/g)) {
      if (tag === "</span>") open.pop();
      else open.push(tag);
    }
    return reopened + chunk + "</span>".repeat(open.length);
  });
}
