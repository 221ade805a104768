// What a browser sees until it has used a link.

import { gateway } from "../state/gateway.js";
import { copyButton } from "./copy.js";
import { LOGO } from "./icons.js";
import { html, nothing } from "./lit.js";
import { notice } from "./notice.js";

const COMMAND = "anyy dashboard";

export function signedOutPage() {
  return html`<main class="centered signed-out">
    <img src=${LOGO} alt="" />
    <h1>Sign in from your terminal</h1>
    <p>This command opens a one-time link that signs this browser in.</p>
    <div class="command"><code>${COMMAND}</code>${copyButton("Copy command", () => COMMAND)}</div>
    <p class="fine">
      On another machine, add <code>--print-url</code>, and put your tunnel's port in the link.
    </p>
    ${gateway.refusal ? notice("error", gateway.refusal) : nothing}
  </main>`;
}
