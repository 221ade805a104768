"""The moves that a session can make. Each changes its state and notes what must be written."""

from collections.abc import Iterable

from msgspec.structs import replace

from anyy.conversation import briefing, prompt
from anyy.conversation.change import Change, Spending, Submission, day_of
from anyy.conversation.context import Context
from anyy.conversation.entries import Entry, Setting, error_result
from anyy.conversation.ids import Ids
from anyy.conversation.questions import Question
from anyy.conversation.queues import Input
from anyy.conversation.replies import Reply, with_portable_ids
from anyy.conversation.state import Execution, Run, RunOutcome, SessionState

TITLE_LENGTH = 60
TELL_TIME_EVERY_S = 300
NOTHING_TO_REPORT = "NOTHING_TO_REPORT"  # a resident's answer when it stays silent


class Conversation:
    def __init__(self, state: SessionState, ids: Ids) -> None:
        self.state = state
        self.ids = ids
        self.change = Change()
        self.loaded_context = Context() if state.head_id is None else None

    @property
    def context(self) -> Context:
        assert self.loaded_context is not None
        return self.loaded_context

    @property
    def execution(self) -> Execution:
        assert self.state.execution is not None
        return self.state.execution

    @property
    def account(self) -> str:
        """The execution whose budget pays for this one."""
        return self.state.parent.account if self.state.parent else self.execution.id

    def touch(self) -> SessionState:
        """The state, for changing it."""
        self.change.state_changed = True
        return self.state

    def take_change(self) -> Change:
        change, self.change = self.change, Change()
        if change.entries or change.submissions or change.runs:
            self.state.active_at = self.ids.now()
        return change

    # The branch

    def append(self, entry: Entry) -> Entry:
        state = self.touch()
        entry_id = self.ids.entry()
        entry = replace(
            entry,
            id=entry_id,
            parent_id=state.head_id,
            line=state.head_line or entry_id,
            created_at=int(self.ids.now()),
            setting=state.setting,
        )
        state.head_id, state.head_line = entry.id, entry.line
        self.change.entries.append(entry)
        if self.loaded_context and entry.compaction:
            self.loaded_context = self.loaded_context.compacted(entry)
        elif self.loaded_context:
            self.loaded_context.add(entry)
        return entry

    def move_head(self, head_id: int | None, setting: Setting, context: Context) -> None:
        state = self.touch()
        state.head_id, state.head_line, state.setting = head_id, None, setting
        state.last_run, state.time_told_at = None, 0
        state.last_model = context.last_model
        self.loaded_context = context
        self.change.moved_to = (head_id,)

    def close_open_calls(self, reason: str) -> None:
        for call in list(self.context.open_calls.values()):
            self.append(error_result(call, reason))

    def add_reply(self, reply: Reply) -> Entry:
        calls = with_portable_ids(reply.calls, self.context.call_ids, self.ids.ordered)
        entry = Entry(
            "assistant",
            reply.text,
            thinking=reply.thinking,
            calls=() if reply.cut else calls,
            model=reply.model,
            usage=reply.usage,
            replay=None if reply.cut else reply.replay,
            ending="cut" if reply.cut else None,
        )
        self.state.last_model = reply.model
        execution = self.execution
        execution.model_calls += 1
        execution.steered, execution.interruptions = False, 0
        batch = (
            prompt.digest(repr([(call.name, call.arguments) for call in calls])) if calls else ""
        )
        execution.repeats = execution.repeats + 1 if batch and batch == execution.last_batch else 1
        execution.last_batch = batch
        return self.add_answer(entry)

    def add_answer(self, entry: Entry) -> Entry:
        entry = self.append(entry)
        self.execution.answer_id = entry.id
        return entry

    def spend(self, reply: Reply) -> None:
        state = self.touch()
        cost = reply.usage.cost if reply.usage else None
        state.cost = None if cost is None or state.cost is None else state.cost + cost
        if reply.usage:
            day = day_of(self.ids.now())
            self.change.spending.append(Spending(day, reply.model, self.account, reply.usage))

    def adopt(self, new: prompt.Prompt) -> None:
        state = self.touch()
        state.prompt_hash, state.prompt_stale = new.hash, False
        self.change.prompt = new

    # Inputs

    def keep_waiting(self, inputs: Iterable[Input]) -> None:
        for each in inputs:
            self._record(Submission(each, "waiting"))

    def remove(self, inputs: Iterable[Input]) -> None:
        for each in inputs:
            self._record(Submission(each, "removed"))
            self.change.decided.append(each.id)

    def select(self, inputs: Iterable[Input], changed: prompt.Sections) -> None:
        """Put inputs on the branch and bind them to the current run. The first tells the news."""
        for each in inputs:
            entry = Entry(
                "user",
                each.text,
                attachments=each.attachments,
                submission_id=each.id,
                preamble=self._news(changed),
                told=prompt.digests(changed),
            )
            changed = {}
            self.execution.inputs.append(self.append(entry).id)
            self.execution.steered |= each.queue == "steering"
            self.state.title = self.state.title or title_from(each)
            self.bind(each.id)

    def bind(self, submission_id: str) -> str:
        """Let a submission share the current run's result. Its body lives in its entry."""
        self.execution.submissions.append(submission_id)
        self._record(Submission(Input(submission_id), "selected", self.execution.run_id))
        return submission_id

    def _record(self, submission: Submission) -> None:
        self.touch()
        self.change.submissions[submission.input.id] = submission

    def _news(self, changed: prompt.Sections) -> str:
        state, now, notes = self.state, self.ids.now(), []
        if abs(now - state.time_told_at) >= TELL_TIME_EVERY_S:
            state.time_told_at = now
            notes.append(briefing.clock_note(now))
        notes += [briefing.change_note(title, text) for title, text in changed.items()]
        if self.context.ending == "aborted":
            notes.append(briefing.STOPPED_NOTE)
        return briefing.preamble(notes)

    def nudge(self) -> None:
        """Ask the model to go on, if the last word was its own."""
        if self.context.ending == "cut":
            self.append(Entry("nudge", briefing.CUT_NUDGE))
        elif self.context.entries[-1].kind == "assistant":
            self.append(Entry("nudge", briefing.NUDGE))

    # Executions and runs

    def begin_execution(self) -> None:
        self.close_open_calls("Not run: the conversation went on from before this call's result.")
        self.touch().execution = Execution(self.ids.ordered(), run_id=self.ids.ordered())
        self.state.last_run = None

    def begin_summary(self) -> None:
        self.touch().execution = Execution(self.ids.ordered(), None, requested_summary=True)

    def ask(self, question: Question) -> None:
        self.execution.question = replace(question, id=self.ids.ordered())
        self._end_run("needs_input")

    def resume_after_answer(self) -> str:
        execution = self.execution
        execution.question, execution.run_id = None, self.ids.ordered()
        self.touch().unread = False
        return self.bind(self.ids.ordered())

    def end_execution(self, outcome: RunOutcome, error: str | None = None) -> None:
        if self.execution.run_id:
            self._end_run(outcome, error)
        self.touch().execution = None

    def _end_run(self, outcome: RunOutcome, error: str | None = None) -> None:
        state, execution = self.touch(), self.execution
        assert execution.run_id
        run = Run(
            execution.run_id, execution.id, outcome, execution.answer_id, error, execution.question
        )
        self.change.runs.append(run)
        self.change.decided += execution.submissions
        state.last_run = replace(run, question=None)
        state.unread |= self._is_news(outcome)
        execution.run_id, execution.submissions, execution.answer_id = None, [], None

    def _is_news(self, outcome: RunOutcome) -> bool:
        """Whether an absent user should hear of this. A parent speaks for its child."""
        if self.state.kind == "chat" or self.state.parent or outcome == "aborted":
            return False
        if outcome == "completed" and self.state.resident:
            return not is_silence(self.context.entries[-1].text)
        return True


def is_silence(answer: str) -> bool:
    return answer.strip(" \n.*`") == NOTHING_TO_REPORT


def title_from(first: Input) -> str:
    # Tags after a blank line hold what was added for the model, such as a skill.
    words = " ".join(first.text.lstrip()[: TITLE_LENGTH * 8].partition("\n\n<")[0].split())
    title = words or ", ".join(attachment.name for attachment in first.attachments)
    return title if len(title) <= TITLE_LENGTH else title[: TITLE_LENGTH - 1].rstrip() + "…"
