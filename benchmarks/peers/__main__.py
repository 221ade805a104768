"""Install the peers, run all against one scripted server, print a table and draw a chart."""

import statistics
import sys
from pathlib import Path

import click
import uvloop

from benchmarks import rig
from benchmarks.peers import chart, contestants, workloads

IDEAL_STREAM_S = 4.0
USUAL = workloads.chats(100, 5, 200)

# A workload's name, the workload, and its figures: the key, a label, and the ratio to reach.
AGAINST_PI = [
    ("100 sessions × 5 turns", USUAL, [("turns/s", "", 3), ("CPU ms a turn", "", 3)]),
    ("200 paced streams", workloads.streams(200), [("CPU ms a turn", "", 2), ("peak MB", "", 3)]),
    (
        "first token",
        workloads.first_token,
        [("new ms", "new session, ms", 1), ("long ms", "after 1,000 messages, ms", 3)],
    ),
    ("one-shot command", workloads.one_shot, [("ms", "", 3)]),
    ("idle", workloads.idle, [("MB", "", 2)]),
    ("1 session × 200 turns", workloads.chats(1, 200, 200), [("turns/s", "", None)]),
    ("500 sessions × 2 turns of 20 tokens", workloads.chats(500, 2, 20), [("turns/s", "", None)]),
    (
        "10 sessions × 5 turns of 5,000 tokens",
        workloads.chats(10, 5, 5_000),
        [("turns/s", "", None)],
    ),
    ("50 turns of 10 file reads", workloads.tool_turns, [("turns/s", "", None)]),
]


async def measure(url, workload, entrants, rounds):
    """The entrants take turns, so that a slow spell of the machine falls on all of them."""
    runs = [[] for _ in entrants]
    for _ in range(rounds):
        for start, figures in zip(entrants, runs, strict=True):
            async with start(url) as contestant:
                figures.append(await workload(contestant))
    return [{key: statistics.median(run[key] for run in each) for key in each[0]} for each in runs]


async def against(url, peer, table, rounds):
    rows = []
    for name, workload, figures in table:
        print(f"{peer.__name__}: {name}", file=sys.stderr)
        ours, theirs = await measure(url, workload, [contestants.anyy, peer], rounds)
        for key, label, target in figures:
            lead = ours[key] / theirs[key] if key == "turns/s" else theirs[key] / ours[key]
            rows.append((f"{name}: {label or key}", ours[key], theirs[key], lead, target))
    print()
    rig.print_table(
        ("Workload", "anyy", peer.__name__.replace("_", "-"), "anyy's lead", "Target"),
        [(*row[:3], f"{row[3]:.1f}×", f"{row[4]}×" if row[4] else "") for row in rows],
    )
    return rows


async def compare(url, rounds, chart_path):
    rows = await against(url, contestants.pi, AGAINST_PI, rounds)
    title = "How many times better anyy is than pi (a tick marks the target)"
    chart_path.write_text(chart.draw(title, [(row[0], row[3], row[4]) for row in rows]))
    usual = [("100 sessions × 5 turns", USUAL, [("turns/s", "", 8)])]
    await against(url, contestants.openai_agents, usual, rounds)

    (alone,) = await measure(url, workloads.streams(1_000), [contestants.anyy], rounds)
    print()
    rig.print_table(
        ("1,000 streams at 50 tokens/s", "anyy", "Target"),
        [
            ("time over the ideal", f"{alone['seconds'] / IDEAL_STREAM_S:.2f}×", "1.25×"),
            ("peak MB", alone["peak MB"], 150),
        ],
    )
    print(
        "\nanyy is measured through its WebSocket, with a subscriber on each session and every "
        f"input fsynced ({rig.fsync_ms():.2f} ms on this disk). The peers run in process, and pi "
        f"never fsyncs. Medians of {rounds}; the chart is {chart_path}."
    )


@click.command()
@click.option("--rounds", default=3, show_default=True)
@click.option("--chart", "chart_path", type=Path, default=contestants.CACHE / "peers.svg")
def main(rounds, chart_path):
    contestants.install()
    with rig.scripted_model() as url:
        uvloop.run(compare(url, rounds, chart_path))


main()
