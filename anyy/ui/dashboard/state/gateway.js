// The JSON-RPC connection to this page's own origin. It reconnects by itself.

import { change } from "./redraw.js";
import { SignedOut, fetchTicket, onNewChance } from "./sign-in.js";

const FIRST_WAIT_MS = 200;
const LONGEST_WAIT_MS = 3_000;
const FRAME_BYTES = 32 * 2 ** 20;

/** `status` is connecting, open, offline or signed-out. */
export const gateway = { status: "connecting", browserId: null, refusal: "" };

const events = new EventTarget();
const unanswered = new Map();
let socket;
let lastId = 0;
let waitMs = FIRST_WAIT_MS;

export class RpcError extends Error {
  constructor(message, kind) {
    super(message);
    this.kind = kind;
  }
}

/** `name` is "open", or the method of a notification. */
export function on(name, listener) {
  events.addEventListener(name, (event) => listener(event.detail));
}

export async function whenOpen() {
  if (gateway.status === "open") return;
  await new Promise((opened) => events.addEventListener("open", opened, { once: true }));
}

export async function call(method, params = {}) {
  if (gateway.status !== "open") throw offline();
  const id = ++lastId;
  const frame = JSON.stringify({ jsonrpc: "2.0", id, method, params }, wellFormed);
  if (new Blob([frame]).size > FRAME_BYTES) {
    throw new RpcError("One message holds about 24 MB of attachments. Send fewer.", "too_large");
  }
  socket.send(frame);
  return new Promise((resolve, reject) => unanswered.set(id, { resolve, reject }));
}

export function connect() {
  onNewChance(() => gateway.status === "signed-out" && open("connecting"));
  open("connecting");
}

async function open(status) {
  change(gateway, { status });
  try {
    const { ticket, browser_id: browserId } = await fetchTicket();
    socket = new WebSocket(`ws://${location.host}/rpc?ticket=${ticket}`);
    socket.onmessage = (event) => receive(JSON.parse(event.data));
    socket.onclose = retry;
    socket.onopen = () => {
      waitMs = FIRST_WAIT_MS;
      change(gateway, { status: "open", browserId });
      events.dispatchEvent(new CustomEvent("open"));
    };
  } catch (error) {
    if (!(error instanceof SignedOut)) return retry();
    change(gateway, { status: "signed-out", refusal: error.message });
  }
}

function retry() {
  change(gateway, { status: "offline" });
  for (const { reject } of unanswered.values()) reject(offline());
  unanswered.clear();
  setTimeout(open, waitMs, "offline");
  waitMs = Math.min(waitMs * 2, LONGEST_WAIT_MS);
}

function receive({ id, method, params, result, error }) {
  if (method) return events.dispatchEvent(new CustomEvent(method, { detail: params }));
  const { resolve, reject } = unanswered.get(id);
  unanswered.delete(id);
  if (error) reject(new RpcError(error.message, error.data.kind));
  else resolve(result);
}

function offline() {
  return new RpcError("The gateway is not connected. Try again once it is.", "offline");
}

// Half of a surrogate pair is not valid JSON to the gateway.
function wellFormed(_key, value) {
  return typeof value === "string" ? value.toWellFormed() : value;
}
