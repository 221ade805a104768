// One choice among a few. The group's class decides how its labels look.

import { html, live } from "./lit.js";

export function radios(name, values, current, choose, labelOf = String) {
  return values.map(
    (value) =>
      html`<label>
        <input
          type="radio"
          name=${name}
          .checked=${live(value === current)}
          @change=${() => choose(value)}
        />${labelOf(value)}
      </label>`,
  );
}
