// The way to every session: a new one, a search, and the two lists.

import { call, gateway } from "../state/gateway.js";
import { page, sessionPath } from "../state/page.js";
import { profile } from "../state/profile.js";
import { change } from "../state/redraw.js";
import { search, searchFor } from "../state/search.js";
import { lists, unread, unseen } from "../state/sessions.js";
import { nextTheme, theme } from "../state/theme.js";
import { complainUnlessOffline } from "../state/toast.js";
import { focusComposer, focusOn } from "./focus.js";
import { period, titleOf } from "./format.js";
import { LOGO, icon, iconButton, spinner } from "./icons.js";
import { moveByArrow, onKeys } from "./keys.js";
import { guard, html, live, nothing, repeat } from "./lit.js";
import { searchResults } from "./search-results.js";

const TABS = {
  chat: { name: "Chats", ifEmpty: "Your chats will appear here." },
  background: { name: "Background", ifEmpty: "Scheduled and delegated work will appear here." },
};

export function sidebar() {
  return html`<nav
    class="sidebar"
    aria-label="Sessions"
    @keydown=${moveByArrow("#search, .list a")}
  >
    <div class="brand">
      <img src=${LOGO} alt="" />anyy
      ${profile.name ? html`<span class="tag">${profile.name}</span>` : nothing}
    </div>
    <a class="button new-session" href="/">${icon("plus")}New session</a>
    ${searchBox()} ${search.query.trim() ? searchResults() : html`${tabs()}${sessionList()}`}
    <footer>
      <a
        class="button quiet"
        href="/usage"
        aria-current=${page.name === "usage" ? "page" : nothing}
      >
        ${icon("chart")}Usage
      </a>
      ${iconButton(theme(), `Theme: ${theme()}`, nextTheme)}
      ${iconButton("leave", "Sign out", signOut)}
    </footer>
  </nav>`;
}

function searchBox() {
  const keys = onKeys({
    enter: () => document.querySelector(".results a")?.click(),
    escape: !page.hasDrawer && focusComposer,
    escapeText: () => searchFor(""),
  });
  return html`<label class="field">
    ${icon("search")}
    <input
      id="search"
      type="search"
      aria-label="Search"
      placeholder="Search"
      autocomplete="off"
      .value=${live(search.query)}
      @input=${(event) => searchFor(event.target.value)}
      @keydown=${keys}
    />
  </label>`;
}

function tabs() {
  function switchByArrow({ key }) {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    change(page, { tab: page.tab === "chat" ? "background" : "chat" });
    focusOn(`#tab-${page.tab}`);
  }
  const badge = html`<span class="badge" aria-label="${unread.size} unread">${unread.size}</span>`;
  return html`<div class="segments" role="tablist" @keydown=${switchByArrow}>
    ${Object.entries(TABS).map(
      ([kind, { name }]) =>
        html`<button
          id="tab-${kind}"
          role="tab"
          aria-controls="sessions"
          aria-selected=${page.tab === kind}
          tabindex=${page.tab === kind ? 0 : -1}
          @click=${() => change(page, { tab: kind })}
        >
          ${name} ${kind === "background" && unread.size ? badge : nothing}
        </button>`,
    )}
  </div>`;
}

function sessionList() {
  const list = lists[page.tab];
  const { sessions } = list;
  const links = () =>
    repeat(
      sessions,
      (session) => session.session_id,
      (session, index) => {
        const when = period(session.active_at);
        const startsPeriod = !index || period(sessions[index - 1].active_at) !== when;
        return html`${startsPeriod ? html`<h2>${when}</h2>` : nothing}${sessionLink(session)}`;
      },
    );
  return html`<div id="sessions" class="list" role="tabpanel" aria-labelledby="tab-${page.tab}">
    ${guard([sessions, page.visit, unseen.size], links)}
    ${list.isLoaded && !sessions.length ? html`<p class="empty">${TABS[page.tab].ifEmpty}</p>` : nothing}
    ${list.cursor ? html`<button class="quiet" @click=${() => list.loadMore()}>Show older</button>` : nothing}
  </div>`;
}

function sessionLink(session) {
  const isOpen = session.session_id === page.conversation?.id;
  const isUnread = session.unread || unseen.has(session.session_id);
  return html`<a
    href=${sessionPath(session.session_id)}
    class=${isUnread ? "unread" : ""}
    aria-current=${isOpen ? "page" : nothing}
  >
    <span class="title" dir="auto">${titleOf(session)}</span>${marks(session, isUnread)}
  </a>`;
}

function marks({ status, error }, isUnread) {
  const mark = (tone, label, picture) =>
    html`<span class="mark ${tone}" role="img" aria-label=${label} title=${label}
      >${picture}</span
    >`;
  return [
    status === "needs_input" && mark("warning", "Needs your answer", icon("question")),
    status === "idle" && error && mark("error", "Failed", icon("alert")),
    status !== "idle" && status !== "needs_input" && mark("", "Working", spinner()),
    isUnread && mark("", "Unread", html`<span class="dot"></span>`),
  ].filter(Boolean);
}

// The gateway answers by ending the connection.
function signOut() {
  if (!confirm("Sign this browser out? To return, you need a link from your terminal.")) return;
  call("dashboard.revoke", { browser_id: gateway.browserId }).catch(complainUnlessOffline);
}
