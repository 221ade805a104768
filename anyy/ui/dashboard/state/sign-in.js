// Trades the link's one-time code, or the stored credential, for a ticket to one connection.

const STORED = "credential";

let code = "";

export class SignedOut extends Error {}

export async function fetchTicket() {
  takeCodeFromAddress();
  const response = await fetch("/ticket", {
    headers: { "Anyy-Code": code, "Anyy-Credential": localStorage.getItem(STORED) ?? "" },
  });
  const hadCode = Boolean(code);
  code = "";
  if (response.status === 401) {
    throw new SignedOut(hadCode ? "That link was already used, or has expired." : "");
  }
  if (!response.ok) throw new SignedOut(await response.text());
  const granted = await response.json();
  localStorage.setItem(STORED, granted.credential);
  return granted;
}

/** Calls back when a link is pasted into this tab, or another tab signs in. */
export function onNewChance(callback) {
  addEventListener("hashchange", () => takeCodeFromAddress() && callback());
  addEventListener("storage", (event) => event.key === STORED && callback());
}

function takeCodeFromAddress() {
  const found = location.hash.match(/^#code=([\w-]+)/);
  if (found) {
    code = found[1];
    history.replaceState(null, "", location.pathname + location.search);
  }
  return Boolean(found);
}
