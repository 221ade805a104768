"""What `anyy chat` prints. Only the answer goes to standard output."""

import sys

import click

from anyy.client.wire import Event
from anyy.conversation.arguments import describe
from anyy.conversation.views import Entry, Result, Retry, Snapshot
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import harmless, one_line

CALL_WIDTH = 100
ERASE_LINE = "\r\x1b[K"


class Display:
    def __init__(self, *, streams: bool) -> None:
        self._streams = streams
        self._on_terminal = sys.stderr.isatty()
        self._submission_id = ""
        self._is_ours = False  # whether the run that streams has taken our input
        self._streamed = ""  # of the reply under way
        self._last_reply = ""
        self._progress = ""
        self._retry_shown: float | None = None

    def follow(self, submission_id: str, snapshot: Snapshot) -> None:
        self._withdraw()
        self._submission_id = submission_id
        was_taken = any(each.get("submission_id") == submission_id for each in snapshot["entries"])
        self._is_ours = was_taken or snapshot["session"]["status"] in ("idle", "needs_input")
        if was_taken:
            self._stream(snapshot["partial"])

    def show(self, event: Event) -> None:
        match event["type"]:
            case "delta" if self._is_ours:
                self._stream(event["text"])
            case "reset":
                self._withdraw()
            case "progress":
                self._show_progress(event["text"])
            case "entry":
                self._show_entry(event["entry"])
            case "state" if retry := event["session"]["retry"]:
                self._show_retry(retry)

    def note(self, text: str) -> None:
        self.end_line()
        click.secho(harmless(text), err=True, dim=True)

    def end_line(self) -> None:
        if self._streamed and not self._streamed.endswith("\n"):
            click.echo()
        self._streamed = ""
        if self._progress and self._on_terminal:
            click.echo(ERASE_LINE, err=True, nl=False)
            self._progress = ""

    def answer(self, text: str) -> None:
        self.end_line()
        if text and self._last_reply not in (text, f"{text}\n"):
            # A pipe gets the answer exactly; only a terminal could be harmed by it.
            shown = harmless(text) if sys.stdout.isatty() else text
            click.echo(shown, nl=not text.endswith("\n"), color=True)
        self._last_reply = ""

    def explain(self, result: Result, paths: ProfilePaths) -> None:
        resume = paths.command(f"chat --session {result['session_id']}")
        if question := result.get("question"):
            how = "--approve (or --deny)" if question["kind"] == "approval" else "ANSWER"
            said = f"{question['text']}\nAnswer with: {resume} {how}"
        elif result["outcome"] != "completed":
            causes = {"aborted": "The turn was stopped.", "removed": "The input was removed."}
            look = paths.command(f"sessions show {result['session_id']}")
            said = (
                f"{result['error'] or causes[result['outcome']]}\n"
                f"Submission {result['submission_id'] or 'not confirmed'}. "
                f"Look before you send again: {look}"
            )
        else:
            if self._on_terminal:
                self.note(f"Continue with: {resume}")
            return
        click.echo(harmless(said), err=True)

    def _show_entry(self, entry: Entry) -> None:
        if entry["kind"] == "user":
            self._is_ours |= entry.get("submission_id") == self._submission_id
        elif entry.get("tool") == "memory" and "diff" in entry and self._on_terminal:
            self.note(entry["diff"].rstrip())
        elif entry["kind"] == "assistant" and self._is_ours:
            self._last_reply = self._streamed
            self.end_line()
            for call in entry.get("calls", ()) if self._on_terminal else ():
                title = describe(call["arguments"]).title
                self.note(one_line(f"→ {call['name']} {title}")[:CALL_WIDTH])

    def _show_retry(self, retry: Retry) -> None:
        if retry["until"] != self._retry_shown:
            self._retry_shown = retry["until"]
            self.note(
                f"{retry['cause']} Retry {retry['attempt']} of {retry['max_retries']} "
                f"in {retry['remaining_s']:.0f} s."
            )

    def _stream(self, text: str) -> None:
        if self._streams and text:
            self._streamed += text
            click.echo(harmless(text), nl=False)

    def _withdraw(self) -> None:
        if self._streamed:
            self.note("(That text was withdrawn.)")

    def _show_progress(self, text: str) -> None:
        if self._on_terminal:
            if self._streamed and not self._streamed.endswith("\n"):
                self._stream("\n")  # or the erasing would take the reply's last line
            click.echo(ERASE_LINE + one_line(text), err=True, nl=False)
        elif text and text.partition(":")[0] != self._progress.partition(":")[0]:
            click.echo(one_line(text), err=True)
        self._progress = text
