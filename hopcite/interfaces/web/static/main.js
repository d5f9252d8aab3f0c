// Asking, and the thread of answers.
import { post, stream } from "./api.js";
import { $, button, element, fileName, joined, progressText } from "./dom.js";
import { scope } from "./library.js";
import { close, showCitation } from "./reader.js";

const KEPT_ANSWERS = 20;
const SAVE_FORMATS = { md: "Markdown", html: "HTML", json: "JSON" };

let answers = JSON.parse(sessionStorage.answers ?? "[]");
let asking;

function remember() {
  $("welcome").hidden = $("thread").children.length > 0;
  $("clear").hidden = !$("welcome").hidden;
  $("follow-label").hidden = !answers.length;
  try {
    sessionStorage.answers = JSON.stringify(answers.slice(-KEPT_ANSWERS));
  } catch {
    sessionStorage.removeItem("answers"); // over the browser's quota; the page still shows them
  }
}

const failure = (text) => element("p", { className: "notice", role: "alert" }, text);

async function save(answer, format) {
  const href = URL.createObjectURL(await (await post(`render/${format}`, answer)).blob());
  element("a", { href, download: `answer-${answer.id}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function showAnswer(turn, answer) {
  turn.innerHTML = await (await post("render/fragment", answer)).text(); // escaped by the server
  const saves = Object.entries(SAVE_FORMATS).map(([format, label]) =>
    button(label, () => save(answer, format).catch((error) => turn.append(failure(error.message))), "link"),
  );
  turn.append(element("div", { className: "row quiet" }, "Save as", ...saves));
  turn.onclick = (event) => {
    const id = event.target.closest("[data-citation]")?.dataset.citation;
    const citation = answer.citations.find((citation) => citation.id === id);
    if (!citation?.path) return; // a web page is not in the index: the link goes to its quote
    if (!event.target.closest("a") && !getSelection().isCollapsed) return;
    event.preventDefault();
    for (const mark of $("thread").querySelectorAll("mark")) mark.classList.toggle("chosen", mark.dataset.citation === id);
    showCitation(id, event.target);
  };
}

// Shows the question at once, and returns what shows each event under it. Drafts are not shown.
function showWaiting(turn, question) {
  const hops = element("ol", { className: "hc-hops", ariaLive: "polite" });
  const state = element("p", { className: "quiet working" }, "Searching");
  const heading = element("h2", { className: "hc-question", dir: "auto" }, question);
  turn.append(element("div", { className: "hopcite" }, heading, hops, state));
  return (event) => {
    if (event.type === "notice") state.textContent = event.text;
    if (event.type === "progress") state.textContent = progressText(event);
    if (event.type === "draft") state.textContent = "Checking the draft against its quotes";
    if (event.type !== "hop") return;
    const { question, entity, found } = event.hop;
    const outcome = joined(entity && `through ${entity}`, found.map(fileName).join(", ") || "nothing new");
    hops.append(element("li", {}, element("div", {}, question), element("small", {}, outcome)));
  };
}

function setAsking(controller) {
  asking = controller;
  $("stop").hidden = !asking;
  $("submit").disabled = $("clear").disabled = Boolean(asking);
}

$("ask").onsubmit = async (event) => {
  event.preventDefault();
  const question = $("question").value.trim();
  if (!question || asking) return;
  const turn = $("thread").appendChild(element("article"));
  const onEvent = showWaiting(turn, question);
  const follow_up = $("follow").checked ? answers.at(-1)?.id : null;
  $("question").value = "";
  setAsking(new AbortController());
  remember();
  turn.scrollIntoView();
  try {
    const { answer } = await stream("ask/stream", { question, follow_up, ...scope() }, "answer", onEvent, asking.signal);
    answers.push(answer);
    await showAnswer(turn, answer);
    turn.scrollIntoView();
    $("announce").textContent = `${turn.querySelector(".hc-status").textContent} Quotes: ${answer.citations.length}.`;
  } catch (error) {
    turn.querySelector(".working").replaceWith(failure(error.name === "AbortError" ? "Stopped." : error.message));
    $("question").value ||= question;
  }
  setAsking(null);
  remember();
};

$("question").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("ask").requestSubmit();
};
$("stop").onclick = () => asking.abort();
$("clear").onclick = () => {
  answers = [];
  close();
  $("thread").replaceChildren();
  remember();
  $("question").focus();
};

const restoring = answers.map((answer) => {
  const turn = $("thread").appendChild(element("article"));
  return showAnswer(turn, answer).catch((error) => turn.append(failure(error.message)));
});
remember();
await Promise.all(restoring);
$("thread").lastChild?.scrollIntoView();
