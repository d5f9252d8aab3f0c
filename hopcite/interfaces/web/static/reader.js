// The panel that shows a quote in its source.
import { get } from "./api.js";
import { $, button, element, fileName, joined } from "./dom.js";

const WIDEST_REACH = 20;

let excerpt, view, opener, loading;

export const showCitation = (id, from) => open(from, (signal) => get("read", { id }, signal));

export const showDocument = ({ path, source }, from) =>
  open(from, (signal) => get("open", { path, source }, signal));

// A newer request replaces an older one, however their replies arrive.
async function load(work) {
  loading?.abort();
  loading = new AbortController();
  try {
    await work(loading.signal);
  } catch (error) {
    if (error.name !== "AbortError") note(error.message);
  }
}

function open(from, fetchExcerpt) {
  opener = from;
  for (const id of ["reader-title", "reader-place", "reader-body"]) $(id).replaceChildren();
  note("");
  $("reader-tools").hidden = true;
  $("reader").hidden = false;
  $("reader").focus();
  return load(async (signal) => {
    excerpt = await fetchExcerpt(signal);
    Object.assign($("reader-title"), { textContent: fileName(excerpt.source) || "Source", title: excerpt.source });
    showPlace();
    showText();
    if (excerpt.state === "current" && excerpt.page && /\.pdf$/i.test(excerpt.path)) {
      await showPage(excerpt.page, signal);
      $("reader-tools").hidden = false;
    }
  });
}

export function close() {
  if ($("reader").hidden) return;
  loading?.abort();
  $("reader").hidden = true;
  opener?.focus();
}

function note(text) {
  $("reader-note").textContent = text;
  $("reader-note").hidden = !text;
}

function show(content, isPage) {
  $("show-page").ariaPressed = isPage;
  $("show-text").ariaPressed = !isPage;
  $("pager").hidden = !isPage;
  $("reader-body").replaceChildren(content);
  $("reader-body").scrollTop = 0;
  centreQuote();
}

const centreQuote = () =>
  $("reader-body").querySelector("mark")?.scrollIntoView({ block: "center", inline: "nearest" });

function showText() {
  note(excerpt.note);
  const text = element("div", { className: "hc-text", dir: "auto" }, excerpt.before, element("mark", {}, excerpt.quote), excerpt.after);
  const more = (side, label) => excerpt[side] && button(label, () => readOn(side), "link");
  show(element("div", { className: "hopcite" }, more("earlier", "Read back"), text, more("later", "Read on")), false);
}

// Widens the text around a quote; after that, moves through the document.
const readOn = (side) =>
  load(async (signal) => {
    const id = excerpt.quote && !excerpt.widened ? excerpt.id : `${excerpt[side]}:0-0`;
    excerpt = { ...(await get("read", { id, reach: WIDEST_REACH }, signal)), widened: true };
    showPlace();
    showText();
  });

function showPlace() {
  $("reader-place").textContent = joined(excerpt.page && `page ${excerpt.page}`, excerpt.location, excerpt.date);
}

async function showPage(number, signal) {
  view = await get("page", { id: excerpt.id, number }, signal);
  const image = element("img", { src: view.image, alt: `Page ${view.page} of ${fileName(excerpt.source)}` });
  await image.decode();
  signal.throwIfAborted();
  const marks = excerpt.quote ? view.boxes.map(highlight) : [];
  const lost = excerpt.quote && view.page === excerpt.page && !marks.length;
  note(lost ? "The quote cannot be placed on this page, which may be a scan. See the text." : "");
  $("page-number").textContent = `${view.page} of ${view.pages}`;
  $("page-back").disabled = view.page === 1;
  $("page-on").disabled = view.page === view.pages;
  show(element("div", { className: "sheet" }, image, ...marks), true);
}

function highlight(box) {
  const mark = element("mark");
  for (const [side, share] of Object.entries(box)) mark.style[side] = `${share * 100}%`;
  return mark;
}

const turnTo = (number) => load((signal) => showPage(number, signal));

$("reader-close").onclick = close;
$("show-text").onclick = showText;
$("show-page").onclick = () => turnTo(excerpt.page);
$("page-back").onclick = () => turnTo(view.page - 1);
$("page-on").onclick = () => turnTo(view.page + 1);
$("zoom").onclick = () => {
  $("zoom").ariaPressed = $("reader-body").classList.toggle("zoomed");
  centreQuote();
};
addEventListener("keydown", (event) => event.key === "Escape" && close());
