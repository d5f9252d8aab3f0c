// The list of documents, the scope chosen in it, and sync.
import { get, stream } from "./api.js";
import { $, button, counted, element, fileName, folderName, joined, progressText } from "./dom.js";
import { showDocument } from "./reader.js";

const ticked = new Set();
const folders = new Set();
let listing;

export function scope() {
  const only = [...ticked, $("pattern").value.trim()].filter(Boolean);
  return { only, after: $("after").value || null, before: $("before").value || null };
}

function describeScope() {
  const { after, before } = scope();
  const names = [ticked.size && counted(ticked.size, "document"), $("pattern").value.trim()];
  const limits = joined(names.filter(Boolean).join(" and "), after && `from ${after}`, before && `to ${before}`);
  $("scope-summary").textContent = limits ? `Only ${limits}` : "All documents";
  $("ticked").textContent = limits ? "The search is limited" : "Tick to limit the search";
  $("reset-scope").hidden = !limits;
}

function row(info, withFolder) {
  const name = fileName(info.source);
  const box = element("input", { type: "checkbox", checked: ticked.has(info.source), ariaLabel: `Search in ${name}` });
  box.onchange = () => {
    ticked[box.checked ? "add" : "delete"](info.source);
    describeScope();
  };
  const link = button(name, () => showDocument(info, link), "link");
  link.title = `${info.title}\n${info.source}`;
  const facts = joined(withFolder && folderName(info.source), info.date, info.pages && counted(info.pages, "page"), info.stale && "older version");
  return element("li", {}, box, element("div", {}, link, element("div", { className: "quiet" }, facts)));
}

async function list(offset = 0) {
  listing?.abort();
  listing = new AbortController();
  const query = { matching: $("filter").value, offset };
  const { total, documents, unread } = await get("documents", query, listing.signal);
  for (const { source } of documents) folders.add(folderName(source));
  $("documents")[offset ? "append" : "replaceChildren"](...documents.map((info) => row(info, folders.size > 1)));
  if (!total) $("documents").append(element("li", { className: "quiet" }, "No documents."));
  $("more").hidden = offset + documents.length >= total;
  $("unread").hidden = !unread.length;
  $("unread").querySelector("summary").textContent = `${counted(unread.length, "file")} unread`;
  const reasons = unread.map(({ source, reason }) => element("li", {}, element("b", { title: source }, fileName(source)), `: ${reason}`));
  $("unread").querySelector("ul").replaceChildren(...reasons);
}

function report(error) {
  if (error.name !== "AbortError") $("sync-state").textContent = error.message;
}

async function refresh() {
  const about = await get("about");
  const model = about.model === "none" ? "no language model" : about.model;
  $("about").textContent = joined(about.folders.join(", "), counted(about.documents, "document"), model, about.web && "web search on");
  $("sync").hidden = !about.folders.length;
  await list();
}

function showProgress(event) {
  if (event.type !== "progress") return;
  Object.assign($("sync-bar"), { max: event.total || 1, value: event.done });
  $("sync-state").textContent = progressText(event);
}

$("sync").onclick = async () => {
  $("sync").disabled = true;
  $("sync-bar").hidden = false;
  $("sync-bar").removeAttribute("value");
  $("sync-state").textContent = "Looking for changes";
  try {
    const { report: result } = await stream("sync", {}, "report", showProgress);
    await refresh();
    const changes = ["added", "updated", "removed"].map((name) => result[name] && `${result[name]} ${name}`);
    $("sync-state").textContent = joined(joined(...changes) || "No changes", ...result.warnings);
  } catch (error) {
    report(error);
  }
  $("sync").disabled = false;
  $("sync-bar").hidden = true;
};

$("reset-scope").onclick = () => {
  ticked.clear();
  for (const box of $("documents").querySelectorAll("input")) box.checked = false;
  for (const id of ["pattern", "after", "before"]) $(id).value = "";
  describeScope();
};

function setOpen(open) {
  $("library").hidden = !open;
  $("toggle-library").ariaExpanded = open;
}

const wide = matchMedia("(min-width: 60rem)");
wide.onchange = () => setOpen(wide.matches);
$("toggle-library").onclick = () => setOpen($("library").hidden);
$("filter").oninput = () => list().catch(report);
$("more").onclick = () => list($("documents").children.length).catch(report);
for (const id of ["pattern", "after", "before"]) $(id).oninput = describeScope;

setOpen(wide.matches);
describeScope();
refresh().catch(report);
