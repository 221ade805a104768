// The open session: a snapshot, and the events that follow it.

import { call } from "./gateway.js";
import { change, redraw, redrawNow } from "./redraw.js";
import { keyAfter, rowsOf } from "./rows.js";
import { complain, complainUnlessOffline, tell } from "./toast.js";

const LIVE_OUTPUT_CHARACTERS = 20_000;
const SEEK_WITHIN_ENTRIES = 2_000;

export class Conversation {
  session = null;
  problem = ""; // why there is no session to show
  cursor = null;
  progress = "";
  retryAt = 0; // by this browser's clock, which may differ from the gateway's
  sought = null; // the entry that a search led to
  output = new Map(); // of running tools, by call id
  folds = new Map(); // what the user has opened or closed, by row key
  #entries = [];
  #rows = [];
  #streamed = { text: "", thinking: "" };
  #olderPage = null;
  #announceLoaded;
  loaded = new Promise((resolve) => (this.#announceLoaded = resolve));

  constructor(id) {
    this.id = id;
    this.subscribe();
  }

  get rows() {
    if (!this.#streamed.text && !this.#streamed.thinking) return this.#rows;
    const key = keyAfter(this.#entries.at(-1)?.entry_id);
    return [...this.#rows, { key, kind: "assistant", entry: this.#streamed, isStreaming: true }];
  }

  call(method, params) {
    return call(`session.${method}`, { session_id: this.id, ...params });
  }

  /** A request whose effect arrives as events, and whose refusal the user should see. */
  act(method, params) {
    return this.call(method, params).catch(complain);
  }

  async subscribe() {
    try {
      const snapshot = await this.call("subscribe");
      // After a reconnection, the older pages stay if the snapshot joins on to them.
      const first = snapshot.entries[0];
      const joint = this.#entries.findIndex((entry) => entry.entry_id === first?.parent_id);
      if (joint < 0) this.cursor = snapshot.next_cursor;
      this.#setEntries([...this.#entries.slice(0, joint + 1), ...snapshot.entries]);
      this.#streamed = { text: snapshot.partial, thinking: snapshot.partial_thinking };
      this.output.clear(); // the gateway sends it again
      this.#setSession(snapshot.session);
      this.#announceLoaded(snapshot.session);
      change(this, { problem: "", progress: "" });
    } catch (error) {
      if (error.kind !== "offline") change(this, { session: null, problem: error.message });
    }
  }

  close() {
    this.call("unsubscribe").catch(complainUnlessOffline);
  }

  hear(event) {
    if (event.session_id !== this.id || !this.session) return;
    switch (event.type) {
      case "delta":
        this.#streamed.text += event.text;
        break;
      case "thinking":
        this.#streamed.thinking += event.text;
        break;
      case "reset":
        this.#streamed = { text: "", thinking: "" };
        break;
      case "entry":
        this.#append(event.entry);
        break;
      case "state":
        this.#setSession(event.session);
        break;
      case "progress":
        this.progress = event.text;
        break;
      case "tool_output": {
        const output = (this.output.get(event.call_id) ?? "") + event.text;
        this.output.set(event.call_id, output.slice(-LIVE_OUTPUT_CHARACTERS));
        break;
      }
      case "label":
        for (const entry of this.#entries) {
          if (entry.entry_id === event.entry_id) entry.label = event.label;
        }
        break;
      case "moved":
        this.subscribe();
        break;
      case "deleted":
        Object.assign(this, { session: null, problem: "This session was deleted." });
        break;
    }
    redraw();
  }

  /** Resolves to whether a page was added. */
  loadOlder() {
    this.#olderPage ??= this.#fetchOlder()
      .catch(complainUnlessOffline)
      .finally(() => (this.#olderPage = null));
    return this.#olderPage;
  }

  async seek(entryId) {
    this.sought = null;
    if (!entryId) return;
    await this.loaded;
    while (!this.#entries.some((entry) => entry.entry_id === entryId)) {
      if (this.#entries.length >= SEEK_WITHIN_ENTRIES || !(await this.loadOlder())) {
        return tell(`That message is ${this.cursor ? "further back, or " : ""}on another branch.`);
      }
    }
    change(this, { sought: entryId });
  }

  markRead() {
    if (this.session?.unread && !document.hidden) this.call("read").catch(complainUnlessOffline);
  }

  async #fetchOlder() {
    const cursor = this.cursor;
    if (!cursor) return false;
    const { entries, next_cursor } = await this.call("history", { cursor });
    if (cursor !== this.cursor) return false; // the head moved meanwhile
    this.#setEntries([...entries, ...this.#entries]);
    change(this, { cursor: next_cursor });
    return true;
  }

  #append(entry) {
    if (entry.kind === "assistant") {
      redrawNow(); // as a streaming reply, which is drawn a part at a time
      this.#streamed = { text: "", thinking: "" };
    }
    this.output.delete(entry.call_id);
    this.#setEntries([...this.#entries, entry]);
  }

  #setEntries(entries) {
    this.#entries = entries;
    this.#rows = rowsOf(entries);
  }

  #setSession(session) {
    this.session = session;
    if (session.retry) this.retryAt = Date.now() + session.retry.remaining_s * 1000;
    if (!session.execution_id) this.progress = "";
    this.markRead();
  }
}
