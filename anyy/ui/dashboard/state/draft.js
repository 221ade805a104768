// What the user has written and the gateway has not acknowledged. All of it outlasts a reload.

import { discard, keep, uploads } from "./files.js";
import { call, whenOpen } from "./gateway.js";
import { redraw, redrawNow } from "./redraw.js";
import { expand } from "./skills.js";
import { complain, tell } from "./toast.js";

const PREFIX = "draft ";

const drafts = new Map();

export function draftOf(sessionId) {
  if (!drafts.has(sessionId)) drafts.set(sessionId, new Draft(sessionId));
  return drafts.get(sessionId);
}

/** Messages that were on their way at a reload go on, whichever session is open. */
export function resumeSending() {
  for (const name of Object.keys(sessionStorage)) {
    if (name.startsWith(PREFIX)) draftOf(name.slice(PREFIX.length));
  }
}

export function isBlank({ text, files }) {
  return !text.trim() && !files.length;
}

class Draft {
  message = { text: "", files: [] };
  outbox = []; // sent messages, each with the key that makes sending it again harmless
  edit = null; // a message with the `submission_id` and `revision` of the input that it changes
  answer = { question_id: null, text: "" };
  #sessionId;
  #isDelivering = false;

  constructor(sessionId) {
    this.#sessionId = sessionId;
    // This tab's own draft comes first. The shared copy is for when its tab was closed.
    const stored = sessionStorage.getItem(this.#name) ?? localStorage.getItem(this.#name);
    Object.assign(this, JSON.parse(stored));
    this.#deliver();
  }

  get isBlank() {
    return isBlank(this.message);
  }

  /** Changes the draft, or a part of it such as its `message`. */
  write(part, fields) {
    Object.assign(part, fields);
    this.#store();
    return redraw();
  }

  attach(message, chosen) {
    for (const file of chosen) {
      try {
        this.write(message, { files: [...message.files, keep(file)] });
      } catch (error) {
        complain(error);
      }
    }
  }

  detach(message, file) {
    discard([file]);
    this.write(message, { files: message.files.filter((other) => other !== file) });
  }

  clear() {
    this.write(this, { message: { text: "", files: [] } });
    redrawNow();
  }

  send() {
    if (this.isBlank) return;
    this.post(this.message);
    this.clear();
  }

  post({ text, files }) {
    this.write(this, { outbox: [...this.outbox, { key: crypto.randomUUID(), text, files }] });
    this.#deliver();
  }

  async #deliver() {
    if (this.#isDelivering) return;
    this.#isDelivering = true;
    while (this.outbox.length) {
      const { key, text, files } = this.outbox[0];
      await whenOpen();
      try {
        const message = { text: await expand(text), attachments: await uploads(files) };
        await call("session.submit", { session_id: this.#sessionId, key, ...message });
        discard(files);
        this.write(this, { outbox: this.outbox.slice(1) });
      } catch (error) {
        if (error.kind !== "offline") this.#takeBack(error);
      }
    }
    this.#isDelivering = false;
  }

  // Later messages come back too, since they may make no sense without the refused one.
  #takeBack(error) {
    const unsent = [...this.outbox, this.message];
    const text = unsent
      .map((each) => each.text)
      .filter(Boolean)
      .join("\n\n");
    this.write(this, {
      outbox: [],
      message: { text, files: unsent.flatMap((each) => each.files) },
    });
    complain(error);
  }

  get #name() {
    return PREFIX + this.#sessionId;
  }

  #store() {
    const isEmpty = this.isBlank && !this.outbox.length && !this.edit && !this.answer.text;
    for (const storage of [sessionStorage, localStorage]) {
      storage.removeItem(this.#name);
      try {
        if (!isEmpty) storage.setItem(this.#name, JSON.stringify(this));
      } catch {
        tell("This draft is too large for the browser to keep. Send it before you reload.");
      }
    }
  }
}
