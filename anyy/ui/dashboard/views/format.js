// Numbers, times and raw text, as people read them.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
export const DAY_MS = 86_400_000;
const MOMENT = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });
const TERMINAL_COLOURS = /\x1b\[[\d;]*m/g;
// Controls other than tab and newline, and the marks that reorder text.
const DECEPTIVE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export function count(number) {
  return COMPACT.format(number);
}

export function dollars(amount) {
  if (amount > 0 && amount < 0.001) return "<$0.001";
  return `$${amount.toFixed(amount > 0 && amount < 0.1 ? 3 : 2)}`;
}

export function fileSize(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

export function moment(seconds) {
  return MOMENT.format(seconds * 1000);
}

export function period(seconds) {
  const daysAgo = Math.ceil((new Date().setHours(0, 0, 0, 0) - seconds * 1000) / DAY_MS);
  if (daysAgo <= 1) return daysAgo <= 0 ? "Today" : "Yesterday";
  return daysAgo <= 7 ? "Past week" : "Earlier";
}

export function titleOf(session) {
  return session.title || "Untitled session";
}

/** For what the user approves: no character may hide or reorder another. */
export function unmasked(text) {
  return text
    .replaceAll("\r\n", "\n")
    .replace(DECEPTIVE, (mark) => `‹U+${mark.charCodeAt(0).toString(16).padStart(4, "0")}›`);
}

export function withoutColours(output) {
  return output.replace(TERMINAL_COLOURS, "");
}
