// What the profile offers a new session, and what the user has chosen from it.

import { draftOf } from "./draft.js";
import { call, on } from "./gateway.js";
import { go, sessionPath } from "./page.js";
import { change } from "./redraw.js";
import { complain, complainUnlessOffline } from "./toast.js";

// A null takes the profile's default.
const DEFAULTS = { role: "default", model: null, effort: null, cwd: null };

/** What `gateway.status` says, and the roles. The default profile has no `name`. */
export const profile = { name: "", workspace: "", model: "", problems: [], notices: [], roles: [] };
export const choice = { ...DEFAULTS };

let isCreating = false;

on("open", readProfile);
addEventListener("focus", readProfile); // the user may be back from `anyy setup`

export function readProfile() {
  return Promise.all([call("gateway.status"), call("role.list")]).then(
    ([{ profile: name, ...status }, { roles }]) =>
      change(profile, { ...status, roles, name: name === "default" ? "" : name }),
    complainUnlessOffline,
  );
}

/** The session is made by its first message, so that a look around leaves no empty ones. */
export async function startSession() {
  const opening = draftOf("new");
  if (isCreating || opening.isBlank) return;
  isCreating = true;
  const message = opening.message;
  try {
    const { session_id } = await call("session.create", {
      ...choice,
      cwd: choice.cwd?.trim() || null,
    });
    draftOf(session_id).post(message);
    opening.clear();
    Object.assign(choice, DEFAULTS);
    go(sessionPath(session_id));
  } catch (error) {
    complain(error);
  } finally {
    isCreating = false;
  }
}
