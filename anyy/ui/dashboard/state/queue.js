// Changing the inputs that wait. The gateway's events redraw the queue, also after a conflict.

import { discard, uploads } from "./files.js";
import { asTyped, expand } from "./skills.js";
import { complain } from "./toast.js";

export function findWaiting({ queue }, submissionId) {
  return [...queue.steering, ...queue.follow_up].find(
    (each) => each.submission_id === submissionId,
  );
}

export function beginEdit(draft, { submission_id, revision, text, attachments }) {
  const edit = { submission_id, revision, text: asTyped(text), files: attachments };
  draft.write(draft, { edit });
}

export function endEdit(draft) {
  discard(draft.edit?.files ?? []);
  return draft.write(draft, { edit: null });
}

/** The editor stays open, with its text, unless the change was made. */
export async function saveEdit(conversation, draft) {
  const { edit } = draft;
  const { submission_id, revision, text, files } = edit;
  try {
    const message = { text: await expand(text), attachments: await uploads(files) };
    await conversation.call("queue.update", { submission_id, revision, ...message });
    if (draft.edit === edit) await endEdit(draft);
  } catch (error) {
    const current = findWaiting(conversation.session, submission_id);
    if (error.kind !== "conflict") complain(error);
    else if (current) draft.write(edit, { revision: current.revision, wasOvertaken: true });
  }
}

export function sendEditAsNew(draft) {
  draft.post(draft.edit);
  return draft.write(draft, { edit: null });
}
