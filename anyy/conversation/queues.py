"""The two queues of waiting inputs. Each operation returns new queues and what it touched."""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from anyy.conversation import limits
from anyy.conversation.entries import Attachment, Value
from anyy.conversation.errors import Conflict, TooLarge

QueueName = Literal["steering", "follow_up"]
Mode = Literal["all", "one-at-a-time"]


class Input(Value, frozen=True):
    id: str
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    queue: QueueName = "follow_up"
    position: int = 0
    revision: int = 1
    held: bool = False


class Modes(Value, frozen=True):
    steering: Mode = "one-at-a-time"
    follow_up: Mode = "one-at-a-time"


Inputs = tuple[Input, ...]


class Outcome(NamedTuple):
    queues: "Queues"
    changed: Inputs = ()  # still waiting, in a new form
    taken: Inputs = ()  # no longer waiting


class Queues(Value, frozen=True):
    inputs: Inputs = ()  # of both queues, by position
    modes: Modes = Modes()

    def of(self, queue: QueueName) -> Inputs:
        return tuple(each for each in self.inputs if each.queue == queue)

    def peek(self) -> Inputs:
        return self._by_mode(self.of("steering")) or self._by_mode(self.of("follow_up"))

    def add(self, new: Input) -> Outcome:
        if len(self.inputs) >= limits.QUEUED_INPUTS:
            raise TooLarge(
                f"{limits.QUEUED_INPUTS} inputs are already waiting, which is the limit. "
                "Let some run, or clear the queue."
            )
        return self._put(replace(new, position=self._next_position()))

    def edit(
        self,
        submission_id: str,
        text: str,
        attachments: tuple[Attachment, ...],
        revision: int | None,
    ) -> Outcome:
        old = self.find(submission_id)
        if revision is not None and revision != old.revision:
            raise Conflict("That input was edited meanwhile. Look at it again before you edit.")
        return self._put(
            replace(old, text=text, attachments=attachments, revision=old.revision + 1)
        )

    def steer(self, submission_id: str) -> Outcome:
        old = self.find(submission_id)
        if old.queue == "steering":
            return Outcome(self)
        return self._put(replace(old, queue="steering", position=self._next_position()))

    def cancel(self, submission_id: str) -> Outcome:
        return self._take((self.find(submission_id),))

    def clear(self) -> Outcome:
        return self._take(self.of("steering") + self.of("follow_up"))

    def with_modes(self, modes: Modes) -> Outcome:
        return Outcome(Queues(self.inputs, modes))

    def hold(self) -> Outcome:
        return self._mark(held=True)

    def take_steering(self) -> Outcome:
        return self._take(self._by_mode(self.of("steering")))

    def take_prompt(self) -> Outcome:
        """Take what opens the next execution. That releases the held inputs behind it."""
        free = [each for each in self.inputs if not each.held]
        if not free:
            return Outcome(self)
        prompt = self._by_mode(tuple(each for each in free if each.queue == free[0].queue))
        joining = tuple(
            each for each in self.of("steering") if each.held or free[0].queue == "follow_up"
        )
        return self._take_and_release(prompt + self._by_mode(joining))

    def take_held(self) -> Outcome:
        return self._take_and_release(self.peek())

    def find(self, submission_id: str) -> Input:
        for each in self.inputs:
            if each.id == submission_id:
                return each
        raise Conflict("That input no longer waits: it was sent to the model or removed.")

    def _by_mode(self, inputs: Inputs) -> Inputs:
        takes_all = bool(inputs) and getattr(self.modes, inputs[0].queue) == "all"
        return inputs if takes_all else inputs[:1]

    def _next_position(self) -> int:
        return self.inputs[-1].position + 1 if self.inputs else 0

    def _put(self, new: Input) -> Outcome:
        inputs = [each for each in self.inputs if each.id != new.id] + [new]
        if sum(len(each.text) for each in inputs) > limits.QUEUED_CHARACTERS:
            raise TooLarge(
                f"Waiting inputs may hold {limits.QUEUED_CHARACTERS:,} characters together. "
                "Let some run, or clear the queue."
            )
        inputs.sort(key=lambda each: each.position)
        return Outcome(Queues(tuple(inputs), self.modes), changed=(new,))

    def _take(self, taken: Inputs) -> Outcome:
        gone = {each.id for each in taken}
        left = tuple(each for each in self.inputs if each.id not in gone)
        return Outcome(Queues(left, self.modes), taken=taken)

    def _take_and_release(self, taken: Inputs) -> Outcome:
        released = self._take(taken).queues._mark(held=False)
        return Outcome(released.queues, released.changed, taken)

    def _mark(self, *, held: bool) -> Outcome:
        changed = {each.id: replace(each, held=held) for each in self.inputs if each.held != held}
        inputs = tuple(changed.get(each.id, each) for each in self.inputs)
        return Outcome(Queues(inputs, self.modes), tuple(changed.values()))
