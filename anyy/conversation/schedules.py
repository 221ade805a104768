"""A schedule, and the rules by which it fires, skips and follows the clock."""

from msgspec.structs import replace

from anyy.conversation.conversation import NOTHING_TO_REPORT
from anyy.conversation.entries import Effort, Setting, Value
from anyy.conversation.questions import Grant
from anyy.conversation.state import SessionState, ToolChoice
from anyy.conversation.timing import DAY_S, Cron, Every, Timing

RETRY_S = 5
MAY_STAY_SILENT = (
    "(This is a scheduled check, and the user is away. If there is nothing new that they should "
    f"hear of, answer with only {NOTHING_TO_REPORT}.)"
)


class Firing(Value, frozen=True):
    """Stored before its submission is, so that a crash between the two loses nothing."""

    number: int
    due_at: float
    session_id: str
    submission_id: str | None = None
    error: str | None = None  # why it could not be submitted yet
    retry_at: float = 0

    @property
    def key(self) -> str:
        return f"firing:{self.number}"


class Schedule(Value, frozen=True):
    id: str
    prompt: str
    timing: Timing
    title: str
    role: str
    cwd: str
    model: str | None = None  # None follows the profile
    effort: Effort | None = None
    tools: ToolChoice = ToolChoice()
    grants: tuple[Grant, ...] = ()
    resident: bool = False  # every firing goes to one session
    chat: str | None = None  # the channel's chat that its sessions may send to

    paused: bool = False
    next_at: float | None = None
    planned_at: float = 0
    last: Firing | None = None
    skipped: int = 0
    last_skipped_at: float | None = None

    @property
    def message(self) -> str:
        return f"{self.prompt}\n\n{MAY_STAY_SILENT}" if self.resident else self.prompt

    @property
    def unsubmitted(self) -> Firing | None:
        return self.last if self.last and self.last.submission_id is None else None

    @property
    def wake_at(self) -> float | None:
        """When the scheduler next has work here."""
        times = (self.next_at, self.unsubmitted.retry_at if self.unsubmitted else None)
        return None if self.paused else min((at for at in times if at is not None), default=None)

    @property
    def valid_from(self) -> float | None:
        """A clock that reads earlier than this was set back, and `next_at` is too far off.

        Cron sits out a day, since the times that come again have had their firings.
        """
        if self.paused or self.next_at is None:
            return None
        if isinstance(self.timing, Every):
            return self.planned_at - 1
        return self.planned_at - DAY_S if isinstance(self.timing, Cron) else None

    def planned(self, now: float) -> "Schedule":
        return replace(self, next_at=self.timing.first(now), planned_at=now)

    def resumed(self, now: float) -> "Schedule":
        """What fell due during the pause is not made up for, unless it was the only firing."""
        active = replace(self, paused=False)
        return active.planned(now) if self.paused and self.next_at is not None else active

    def advanced(self, now: float) -> "Schedule":
        """Move on to the first time after `now`, so that all missed firings become one."""
        assert self.next_at is not None
        return replace(self, next_at=self.timing.following(self.next_at, now), planned_at=now)

    def skipping(self, due_at: float) -> "Schedule":
        return replace(self, skipped=self.skipped + 1, last_skipped_at=due_at)

    def firing(self, due_at: float, previous: SessionState | None, fresh_id: str) -> "Schedule":
        """What the user granted to the `previous` firing's session passes to this one."""
        number = self.last.number + 1 if self.last else 1
        session_id = previous.id if previous and self.resident else fresh_id
        grants = tuple(previous.grants) if previous else self.grants
        return replace(self, last=Firing(number, due_at, session_id), grants=grants)

    def session(self, firing: Firing, default: Setting, now: float) -> SessionState:
        """Not checked: if its model or role is gone, the run fails where the user will see it."""
        return SessionState(
            firing.session_id,
            self.role,
            self.cwd,
            Setting(self.model or default.model, self.effort or default.effort),
            kind="background",
            title=self.title,
            created_at=now,
            active_at=now,
            tools=self.tools,
            grants=list(self.grants),
            resident=self.resident,
        )
