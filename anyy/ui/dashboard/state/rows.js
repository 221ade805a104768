// From a branch's entries to the transcript's rows, where a call and its result are one row.

const UNFINISHED = { is_error: true, text: "The script ended before this call did." };

/** Rows are keyed by what they follow, so a streaming reply keeps its row once it is committed. */
export function keyAfter(entryId) {
  return `after ${entryId ?? "nothing"}`;
}

export function showsEntry({ entry, caller, result }, entryId) {
  return [entry, caller, result].some((each) => each && each.entry_id === entryId);
}

export function rowsOf(entries) {
  const rows = [];
  const unanswered = new Map();
  for (const entry of entries) {
    const key = keyAfter(entry.parent_id);
    const kind = entry.kind === "inner_call" ? "tool inner" : "tool";
    if (unanswered.has(entry.call_id)) {
      unanswered.get(entry.call_id).result = entry;
      unanswered.delete(entry.call_id);
      if (entry.kind !== "inner_call") closeInnerCalls(unanswered, entry.call_id);
    } else if (entry.call_id) {
      // Its call is on a page that has not been loaded.
      const call = { name: entry.tool, arguments: "" };
      rows.push({ key, kind: `${kind} callless`, call, result: entry });
    } else {
      const isOnlyCalls = entry.calls && !entry.text.trim() && !entry.thinking;
      if (!isOnlyCalls) rows.push({ key, kind: entry.kind, entry });
      for (const call of entry.calls ?? []) {
        rows.push({ key: `${key} ${call.call_id}`, kind, call, caller: entry, result: null });
        unanswered.set(call.call_id, rows.at(-1));
      }
    }
  }
  return rows;
}

// A script that is stopped leaves its last calls without results, which must not look like success.
function closeInnerCalls(unanswered, scriptId) {
  for (const [callId, row] of unanswered) {
    if (!callId.startsWith(`${scriptId}.`)) continue;
    row.result = UNFINISHED;
    unanswered.delete(callId);
  }
}
