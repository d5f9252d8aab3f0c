import asyncio
import json

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from tests.support.results import MAKER, OWNER, QUESTION, write_folder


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


def test_the_retriever_gives_the_passages_of_search(researcher, write):
    researcher.ingest(write_folder(write).parent)
    documents = researcher.as_retriever(k=2, only="open").invoke(QUESTION)
    passages = researcher.search(QUESTION, 2, only="open")
    assert len(documents) == 2
    assert [(d.id, d.page_content, d.metadata["source"]) for d in documents] == [
        (p.id, p.text, p.source) for p in passages
    ]
