"""The page in a real browser, against a real server."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.results import HOSTILE, MAKER, OWNER, QUESTION, pdf_of
from tests.support.servers import serving

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
TOKEN = "a-token-for-the-tests"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


def ask(page, question):
    count = page.locator("article").count()
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")
    turn = page.locator("article").nth(count)
    expect(turn.get_by_role("button", name="JSON")).to_be_visible()
    return turn


def test_an_analysts_session(write, tmp_path):
    write("owners.txt", f"Bees swarm in summer. {OWNER}")
    write("<i>odd.txt", f"The otter password is {HOSTILE}")
    write("empty.txt", "")
    folder = write("maker.pdf", pdf_of("A cover.", MAKER)).parent
    expect.set_options(timeout=60_000)
    with serving(tmp_path, "serve", folder, HOPCITE_TOKEN=TOKEN) as url, sync_playwright() as tool:
        page = tool.chromium.launch(executable_path=CHROMIUM, args=OFFLINE).new_page()
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: requests.append(request.url))

        page.goto(url)
        page.get_by_label("token").fill(TOKEN)
        page.keyboard.press("Enter")
        page.get_by_text("1 file unread").click()
        expect(page.locator("#unread li")).to_contain_text("empty.txt")

        turn = ask(page, QUESTION)
        expect(turn.locator(".hc-trail")).to_contain_text("Veltmark Energy")
        turn.locator(".hc-quote mark", has_text=MAKER).click()
        expect(page.get_by_alt_text("Page 2 of maker.pdf")).to_be_visible()
        expect(page.locator(".sheet mark")).to_be_visible()
        turn.locator(".hc-quote", has_text=OWNER).get_by_role("link").click()
        expect(page.locator("#reader mark")).to_have_text(OWNER)
        page.keyboard.press("Escape")
        expect(page.locator("#reader")).to_be_hidden()
        with page.expect_download() as download:
            turn.get_by_role("button", name="JSON").click()
        assert json.loads(Path(download.value.path()).read_bytes())["question"] == QUESTION

        page.get_by_label("Search in <i>odd.txt").check()
        page.get_by_label("Follow up").check()
        turn = ask(page, "<i>What</i> is the otter password?")
        expect(turn).to_contain_text("in 1 document")
        expect(turn).to_contain_text("<script>alert(1)</script>")
        page.get_by_role("button", name="<i>odd.txt").click()
        expect(page.locator("#reader")).to_contain_text("<script>alert(1)</script>")
        expect(page.locator("body i, body script, img[src=x]")).to_have_count(0)
        page.keyboard.press("Escape")

        write("new.txt", " ".join(f"Owl {n} flies." for n in range(2500)))
        page.get_by_role("button", name="Sync").click()
        expect(page.locator("#sync-state")).to_have_text("1 added")
        expect(page.locator("#documents li")).to_have_count(4)
        page.get_by_role("button", name="new.txt").click()
        page.get_by_role("button", name="Read on").click()
        expect(page.locator("#reader")).to_contain_text("Owl 2499 flies.")
        page.keyboard.press("Escape")

        page.set_viewport_size({"width": 360, "height": 700})
        page.reload()
        expect(page.locator("article .hc-status")).to_have_count(2)
        assert page.locator("#scroller").evaluate("node => node.scrollWidth <= 360")
        assert faults == []
        assert all(request.startswith((url, "data:", "blob:")) for request in requests)
