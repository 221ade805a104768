"""A dashboard tab, driven by the names that its user sees."""

from playwright.sync_api import expect

# Lets a test hold back what the page sends, or lose what it receives.
TAPPED_SOCKET = """
window.wire = { sent: [], held: null, isDeaf: false };
window.WebSocket = class extends WebSocket {
  constructor(address) {
    super(address);
    wire.socket = this;
    wire.release = () => {
      const held = wire.held;
      wire.held = null;
      held.forEach((frame) => super.send(frame));
    };
    this.addEventListener("message", (event) => wire.isDeaf && event.stopImmediatePropagation());
  }
  send(frame) {
    wire.sent.push(JSON.parse(frame));
    if (wire.held) wire.held.push(frame);
    else super.send(frame);
  }
};
"""


class Tab:
    def __init__(self, anyy, page):
        self.anyy, self.page = anyy, page
        page.add_init_script(TAPPED_SOCKET)
        self.box = page.get_by_role("textbox", name="Message", exact=True)
        self.editor = page.get_by_role("textbox", name="Edited message")
        self.log = page.get_by_role("log")
        self.said = self.log.locator(".bubble")
        self.replies = self.log.locator(".assistant anyy-markdown")
        self.follow_ups = page.get_by_role("list", name="Follow-ups").get_by_role("listitem")
        self.steering = page.get_by_role("list", name="Steering").get_by_role("listitem")
        self.sessions = page.get_by_role("tabpanel").get_by_role("link")
        self.toast = page.locator(".toast")

    def link(self, path="/"):
        return self.anyy.rpc("dashboard.link")["url"].replace("/#", f"{path}#")

    def open(self, session=None):
        self.page.goto(self.link(f"/sessions/{session.id}" if session else "/"))
        expect(self.log if session else self.page.get_by_label("scribe")).to_be_attached()
        return self

    def beside(self):
        """Another tab of the same browser."""
        return Tab(self.anyy, self.page.context.new_page())

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def text(self, text):
        return self.page.get_by_text(text).first

    def send(self, text):
        self.box.fill(text)
        self.box.press("Enter")

    def sent(self, method):
        frames = self.page.evaluate("wire.sent")
        return [frame["params"] for frame in frames if frame["method"] == method]

    def hold_requests(self):
        self.page.evaluate("wire.held = []")

    def release_requests(self):
        self.page.evaluate("wire.release()")

    def lose_replies(self):
        self.page.evaluate("wire.isDeaf = true")

    def drop_connection(self):
        self.page.evaluate("wire.socket.close(); wire.isDeaf = false")
