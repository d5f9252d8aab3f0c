"""The wiring: begin, plan, retrieve in parallel, assess, loop, write, verify, conclude."""

import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Send

from hopcite.core.types import Answer
from hopcite.graphs import nodes
from hopcite.graphs.answers import conclude
from hopcite.graphs.run import Run
from hopcite.graphs.state import Errand, Question, Result, State
from hopcite.models.chat_budget import StoppedError

Graph = CompiledStateGraph[Any, Any, Any, Any]
RunOf = Callable[[State], Run]
STEPS_PER_ROUND, OTHER_STEPS = 3, 10


def build_graph(run_of: RunOf, input_schema: type[Any] = State) -> Graph:
    """`run_of` finds the Run that a state belongs to."""

    def node(step: Callable[[Run, Any], Any]) -> Any:
        def perform(state: State) -> Any:
            run = run_of(state)
            try:
                update = step(run, state)
            except StoppedError as error:
                return {"stopped": str(error)}
            except KeyboardInterrupt:
                run.budget.cancelled.set()  # a call that is under way stops too
                raise
            return {**update, "run_id": run.record.id} if step is nodes.begin else update

        return perform

    def onward(state: State) -> str | list[Send]:
        if state.get("stopped"):
            return "conclude"
        if state.get("pending") and state["rounds"] < run_of(state).max_hops:
            question, run_id, known = state["question"], state["run_id"], nodes.known_ids(state)
            return [
                Send("retrieve", Errand(question=question, run_id=run_id, asked=asked, known=known))
                for asked in state["pending"]
            ]
        return state.get("stage", "begin")

    graph: StateGraph[Any, Any, Any, Any]
    graph = StateGraph(State, input_schema=input_schema, output_schema=Result)
    for step in (nodes.begin, nodes.plan, nodes.retrieve, nodes.gather, nodes.assess):
        graph.add_node(step.__name__, node(step))
    for last in (nodes.write, nodes.verify, conclude):
        graph.add_node(last.__name__, node(last))
    resumable = ["begin", "plan", "retrieve", "assess", "write", "verify", "conclude"]
    graph.add_conditional_edges(START, onward, ["begin"] if input_schema is Question else resumable)
    graph.add_edge("begin", "plan")
    graph.add_conditional_edges("plan", onward, ["retrieve", "write", "conclude"])
    graph.add_edge("retrieve", "gather")
    graph.add_conditional_edges("gather", onward, ["assess", "write"])
    graph.add_conditional_edges("assess", onward, ["retrieve", "write", "conclude"])
    graph.add_conditional_edges("write", onward, ["verify", "conclude"])
    graph.add_edge("verify", "conclude")
    graph.add_edge("conclude", END)
    return graph.compile(name="hopcite")


def step_limit(max_hops: int) -> RunnableConfig:
    return {"recursion_limit": STEPS_PER_ROUND * max_hops + OTHER_STEPS}


def answer(run: Run) -> Answer:
    """Runs the graph, from the run's checkpoint if it has one."""
    graph, config = _shared_graph(), step_limit(run.max_hops)
    start = State(question=run.record.turn.question, stopped="", rounds=0, arrivals=[])
    with ExitStack() as stack:
        # Called from a node of someone else's graph, this one must not inherit its checkpointer.
        stack.callback(var_child_runnable_config.reset, var_child_runnable_config.set(None))
        if not (run.costs_money and run.save()):
            return cast(Answer, graph.invoke(start, config, context=run)["answer"])
        from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
        from langgraph.checkpoint.sqlite import SqliteSaver

        file = run.checkpoints.graph_file(run.record.id)
        connection = stack.enter_context(closing(sqlite3.connect(file, check_same_thread=False)))
        saver = SqliteSaver(connection, serde=JsonPlusSerializer(allowed_msgpack_modules=None))
        graph = graph.copy({"checkpointer": saver})
        config["configurable"] = {"thread_id": run.record.id}
        return cast(Answer, graph.invoke(start, config, context=run, durability="sync")["answer"])


@cache
def _shared_graph() -> Graph:
    return build_graph(lambda _: get_runtime(Run).context)
