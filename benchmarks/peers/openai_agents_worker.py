"""Runs openai-agents sessions in process, with SQLiteSession. See `Worker`."""

import asyncio
import json
import sys
import time

from agents import Agent, OpenAIChatCompletionsModel, Runner, SQLiteSession
from openai import AsyncOpenAI


async def turn(agent, session, prompt, expected):
    streamed, first_token, started = "", None, time.perf_counter()
    result = Runner.run_streamed(agent, prompt, session=session)
    async for event in result.stream_events():
        if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
            first_token = first_token or time.perf_counter() - started
            streamed += event.data.delta
    assert streamed == result.final_output == expected, f"wrong reply: {streamed[:80]}"
    return first_token


async def main(url):
    model = OpenAIChatCompletionsModel("m", AsyncOpenAI(base_url=url, api_key="none"))
    agent, sessions = Agent(name="peer", instructions="Be brief.", model=model), []

    async def converse(index, turns):
        return [await turn(agent, sessions[index], *each) for each in turns]

    print("null", flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        job = json.loads(line)
        for _ in range(job.get("open", 0)):
            sessions.append(SQLiteSession(str(len(sessions)), "sessions.db"))
        times = await asyncio.gather(*(converse(*each) for each in job.get("run", ())))
        print(json.dumps([each for session in times for each in session]), flush=True)


asyncio.run(main(sys.argv[1]))
