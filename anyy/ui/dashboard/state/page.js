// Which page the address names, and moving between pages.

import { Conversation } from "./conversation.js";
import { on } from "./gateway.js";
import { change, redrawNow } from "./redraw.js";
import { dismissToast } from "./toast.js";

/** `name` is new, session or usage. `visit` counts the moves. `tab` is a session kind. */
export const page = { name: "new", conversation: null, visit: 0, tab: "chat", hasDrawer: false };

on("open", dismissToast);
on("open", () => page.conversation?.subscribe());
on("session.event", (event) => page.conversation?.hear(event));
document.addEventListener("visibilitychange", () => page.conversation?.markRead());

export function sessionPath(sessionId, entryId) {
  return `/sessions/${sessionId}${entryId ? `?entry=${entryId}` : ""}`;
}

export function go(path) {
  if (path !== location.pathname + location.search) history.pushState(null, "", path);
  arrive();
}

export function followLinks() {
  addEventListener("popstate", arrive);
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link.getAttribute("href"));
  });
  arrive();
}

function arrive() {
  dismissToast();
  const [, section, sessionId] = location.pathname.split("/");
  if (page.conversation?.id !== sessionId) {
    page.conversation?.close();
    page.conversation = sessionId ? new Conversation(sessionId) : null;
    page.conversation?.loaded.then((session) => change(page, { tab: session.kind }));
  }
  page.conversation?.seek(new URLSearchParams(location.search).get("entry"));
  const name = sessionId ? "session" : section || "new";
  Object.assign(page, { name, visit: page.visit + 1, hasDrawer: false });
  redrawNow();
}
