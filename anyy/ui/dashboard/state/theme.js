// Light, dark, or whichever the system uses.

import { redraw } from "./redraw.js";

const THEMES = ["system", "light", "dark"];

export function theme() {
  return localStorage.getItem("theme") ?? THEMES[0];
}

export function nextTheme() {
  localStorage.setItem("theme", THEMES[(THEMES.indexOf(theme()) + 1) % THEMES.length]);
  apply();
}

function apply() {
  document.documentElement.dataset.theme = theme();
  redraw();
}

document.documentElement.dataset.theme = theme();
addEventListener("storage", (event) => event.key === "theme" && apply());
