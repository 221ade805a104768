// The one passing message about something that did not work.

import { change } from "./redraw.js";

const SHOWN_MS = 12_000;

export const toast = { text: "" };
let timer;

export function tell(text) {
  clearTimeout(timer);
  timer = setTimeout(dismissToast, SHOWN_MS);
  change(toast, { text });
}

export function dismissToast() {
  change(toast, { text: "" });
}

export function complain(error) {
  tell(error.message);
}

/** For requests that are made again after a reconnection. */
export function complainUnlessOffline(error) {
  if (error.kind !== "offline") complain(error);
}
