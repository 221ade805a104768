from typing import Any

import click

from anyy.cli import options, printing
from anyy.cli.asking import all_pages, call
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import one_line

DUE_HELP = "2030-01-31, '2030-01-31 08:30', today, tomorrow, a weekday or none."

task_id = click.argument("task_id", metavar="NUMBER", type=click.IntRange(1, 2**53))


@click.group("tasks", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Your to-do list, which the agent shares. With no command, list it."""
    if context.invoked_subcommand is None:
        context.invoke(list_tasks)


@command.command("list")
@click.option("--done", is_flag=True, help="List the finished tasks.")
@options.json_option
@click.pass_obj
def list_tasks(paths: ProfilePaths, done: bool, as_json: bool) -> None:
    """List open tasks by due date."""
    tasks = all_pages(paths, "task.list", "tasks", done=done, limit=500)
    if as_json:
        printing.json({"tasks": tasks})
    elif tasks:
        rows = [(task["task_id"], _due(task), task["text"]) for task in tasks]
        printing.table(("NO", "DUE", "TASK"), rows)
    else:
        click.echo(f"There are no {'finished' if done else 'open'} tasks.")


@command.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--due", metavar="DATE", help=DUE_HELP)
@click.pass_obj
def add(paths: ProfilePaths, words: tuple[str, ...], due: str | None) -> None:
    """Add a task."""
    _report("Added", call(paths, "task.add", text=" ".join(words), due=due))


@command.command()
@task_id
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--due", metavar="DATE", help=DUE_HELP)
@click.pass_obj
def edit(paths: ProfilePaths, task_id: int, words: tuple[str, ...], due: str | None) -> None:
    """Change a task's text or due date."""
    if not words and due is None:
        raise click.UsageError("Give the new TEXT, or --due.")
    text = " ".join(words) if words else None
    _report("Changed", call(paths, "task.update", task_id=task_id, text=text, due=due))


@command.command()
@task_id
@click.pass_obj
def done(paths: ProfilePaths, task_id: int) -> None:
    """Mark a task as finished."""
    _report("Finished", call(paths, "task.update", task_id=task_id, done=True))


@command.command()
@task_id
@click.pass_obj
def reopen(paths: ProfilePaths, task_id: int) -> None:
    """Open a finished task again."""
    _report("Reopened", call(paths, "task.update", task_id=task_id, done=False))


@command.command()
@task_id
@click.pass_obj
def delete(paths: ProfilePaths, task_id: int) -> None:
    """Remove a task for good."""
    call(paths, "task.delete", task_id=task_id)
    click.echo(f"Deleted task {task_id}.")


def _report(verb: str, task: dict[str, Any]) -> None:
    due = f", due {_due(task)}" if task["due"] else ""
    click.echo(f"{verb} task {task['task_id']}{due}: {one_line(task['text'])}")


def _due(task: dict[str, Any]) -> str:
    return (task["due"] or "-").replace("T", " ") + (" (overdue)" if task["overdue"] else "")
