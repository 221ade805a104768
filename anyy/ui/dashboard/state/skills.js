// Skills, which a message calls on as `/NAME arguments`.

import { RpcError, call } from "./gateway.js";
import { change } from "./redraw.js";
import { complainUnlessOffline } from "./toast.js";

const COMMAND = /^\/([\w-]+)(?:\s+(.*))?$/s;

export const installed = { skills: [], problems: [] };

export function readSkills() {
  call("skill.list").then((listed) => change(installed, listed), complainUnlessOffline);
}

/** The message that `text` stands for. */
export async function expand(text) {
  const [, name, rest] = text.match(COMMAND) ?? [];
  if (!name) return text;
  try {
    return (await call("skill.expand", { name, arguments: rest })).text;
  } catch (error) {
    if (error.kind !== "not_found") throw error;
    throw new RpcError(`${error.message} To send it as text, put a space first.`, error.kind);
  }
}

/** Without the instructions that a skill added to it. */
export function asTyped(text) {
  return text.startsWith("/") ? text.split("\n\n<skill name=", 1)[0] : text;
}
