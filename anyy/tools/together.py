"""Running tool calls side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from anyy.conversation.errors import Failed
from anyy.tools.context import NeedsAnswer


class Job(NamedTuple):
    run: Callable[[], Awaitable[None]]
    resumable: bool


async def run(jobs: Sequence[Job]) -> None:
    """Raises the first job's question once the others have ended.

    Resumable jobs are cancelled for that, since a long wait must not keep it from the user.
    """
    questions: dict[int, NeedsAnswer] = {}

    async def attempt(position: int, job: Job) -> None:
        try:
            await job.run()
        except NeedsAnswer as need:
            questions[position] = need
            for task, other in zip(tasks, jobs, strict=True):
                if other.resumable and other is not job:
                    task.cancel()

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(attempt(*each)) for each in enumerate(jobs)]
    except* Failed as failures:
        raise failures.exceptions[0] from None
    if questions:
        raise questions[min(questions)]
