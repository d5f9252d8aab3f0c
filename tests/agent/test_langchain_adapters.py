import asyncio
import json
from typing import TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from hopcite import Answer
from tests.support.results import MAKER, OWNER, QUESTION, write_folder

pytestmark = pytest.mark.usefixtures("word_reasoner")


def test_the_tool_runs_in_a_graph_and_cannot_leave_its_scope(researcher, write):
    researcher.ingest(write_folder(write).parent)
    tool = researcher.as_tool(only="open")
    graph = StateGraph(MessagesState).add_node("tools", ToolNode([tool])).add_edge(START, "tools")
    call = {"name": "research", "args": {"question": QUESTION, "only": "*"}, "id": "1"}
    message = graph.compile().invoke({"messages": [AIMessage("", tool_calls=[call])]})
    reply = message["messages"][-1]
    assert list(tool.args) == ["question"]
    assert {MAKER, OWNER} <= {c["quote"] for c in json.loads(reply.content)["citations"]}
    assert reply.artifact.coverage.documents == 2
    assert "blank" in asyncio.run(tool.ainvoke({"question": " "}))


class Job(TypedDict):
    question: str
    answer: Answer


def test_the_subgraph_answers_each_question_of_a_thread_afresh(researcher, write):
    researcher.ingest(write_folder(write).parent)
    graph = StateGraph(Job).add_node("research", researcher.as_graph(only="open"))
    graph = graph.add_edge(START, "research").compile(checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    first = graph.invoke({"question": QUESTION}, thread)["answer"]
    second = asyncio.run(graph.ainvoke({"question": "When do bees swarm?"}, thread))["answer"]
    assert {citation.quote for citation in first.citations} == {MAKER, OWNER}
    assert [citation.quote for citation in second.citations] == ["Bees swarm in summer."]


def test_the_retriever_gives_the_passages_of_search(researcher, write):
    researcher.ingest(write_folder(write).parent)
    documents = researcher.as_retriever(k=2, only="open").invoke(QUESTION)
    passages = researcher.search(QUESTION, 2, only="open")
    assert len(documents) == 2
    assert [(d.id, d.page_content, d.metadata["source"]) for d in documents] == [
        (p.id, p.text, p.source) for p in passages
    ]
