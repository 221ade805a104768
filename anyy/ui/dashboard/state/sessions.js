// The sidebar's lists, kept current by the profile's events.

import { call, on } from "./gateway.js";
import { page } from "./page.js";
import { change, redraw } from "./redraw.js";
import { complainUnlessOffline } from "./toast.js";

class SessionList {
  cursor = null;
  isLoaded = false;
  #known = new Map();
  #sorted = null;
  #reaches = Infinity; // the activity time down to which the list has no gap

  constructor(kind) {
    this.kind = kind;
  }

  get sessions() {
    this.#sorted ??= [...this.#known.values()]
      .filter((session) => session.active_at >= this.#reaches)
      .sort((a, b) => b.active_at - a.active_at);
    return this.#sorted;
  }

  async reload() {
    this.#known = new Map();
    await this.#load(null);
  }

  loadMore() {
    return this.#load(this.cursor).catch(complainUnlessOffline);
  }

  get(sessionId) {
    return this.#known.get(sessionId);
  }

  put(session) {
    this.#known.set(session.session_id, session);
    if (this.isLoaded) this.#sorted = null;
  }

  remove(sessionId) {
    if (this.#known.delete(sessionId)) this.#sorted = null;
  }

  async #load(cursor) {
    const { sessions, next_cursor } = await call("session.list", { kind: this.kind, cursor });
    for (const session of sessions) {
      // An event may have overtaken this reply.
      if (!this.#known.has(session.session_id)) this.#known.set(session.session_id, session);
    }
    this.#reaches = next_cursor ? sessions.at(-1).active_at : 0;
    this.#sorted = null;
    change(this, { cursor: next_cursor, isLoaded: true });
  }
}

export const lists = { chat: new SessionList("chat"), background: new SessionList("background") };
export const unread = new Set(); // background sessions, as the gateway marks them
export const unseen = new Set(); // chats whose reply ended out of this tab's sight

on("open", () => watch().catch(complainUnlessOffline));

on("profile.event", ({ type, session_id, session }) => {
  const wasBusy = lists.chat.get(session_id)?.execution_id;
  if (session?.status !== "idle") unseen.delete(session_id);
  else if (wasBusy) unseen.add(session_id);
  if (type === "state") lists[session.kind].put(session);
  if (type === "deleted") Object.values(lists).forEach((list) => list.remove(session_id));
  if (session?.unread) unread.add(session_id);
  else unread.delete(session_id);
  redraw();
});

document.addEventListener("visibilitychange", redraw);

/** The ids of the sessions with something for the user to read or answer. */
export function wantingAttention() {
  const asking = lists.chat.sessions.filter((chat) => chat.status === "needs_input");
  return [...unread, ...unseen, ...asking.map((chat) => chat.session_id)];
}

export function markOpenChatSeen() {
  if (!document.hidden) unseen.delete(page.conversation?.id);
}

async function watch() {
  const watching = await call("profile.subscribe");
  unread.clear();
  for (const sessionId of watching.unread) unread.add(sessionId);
  await Promise.all(Object.values(lists).map((list) => list.reload()));
}
