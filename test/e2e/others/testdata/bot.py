"""An application of the OpenAI Agents SDK. SIGUSR1 cancels its turn.

Each text that is written to the pipe `inbox` is a prompt or one of three commands. A line in the file `turns` says that it is done.
"""
import asyncio
import os
import signal
import sys
from pathlib import Path

from agents import Agent, OpenAIResponsesCompactionSession, Runner, SQLiteSession, function_tool
from agents.extensions.memory import AdvancedSQLiteSession


@function_tool
def lookup(order: str) -> str:
    """Look an order up."""
    if order == "missing":
        raise KeyError(order)
    return f"order {order} has shipped"


@function_tool(needs_approval=True)
def refund(order: str) -> str:
    """Refund an order."""
    return "refunded"


async def take_turn(agent, session, given):
    run = Runner.run_streamed(agent, given, session=session)
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, run.cancel)
    async for _ in run.stream_events():
        pass
    if not run.interruptions:
        return run
    state = run.to_state()
    for request in run.interruptions:
        state.reject(request)
    return await take_turn(agent, session, state)


async def main(kind, name):
    Path("bot.pid").write_text(str(os.getpid()))
    agent = Agent(name="support", model="gpt-5", tools=[lookup, refund])
    if kind == "advanced":
        session = AdvancedSQLiteSession(session_id=name, db_path="bot.db", create_tables=True)
    else:
        session = SQLiteSession(name, "bot.db")
    while True:
        prompt = await asyncio.to_thread(Path("inbox").read_text)
        if prompt == "/pop":
            await session.pop_item()
        elif prompt == "/compact":
            await OpenAIResponsesCompactionSession(name, session, compaction_mode="input").run_compaction({"force": True})
        elif prompt == "/branch":
            await session.create_branch_from_turn(2, "other")
        else:
            run = await take_turn(agent, session, prompt)
            if kind == "advanced":
                await session.store_run_usage(run)
        with open("turns", "a") as turns:
            turns.write("\n")


asyncio.run(main(*sys.argv[1:]))
