import { $ } from "./dom.js";

const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  sessionStorage.token = given;
  history.replaceState(null, "", location.pathname);
}

let unlocking;
function askForToken() {
  unlocking ??= new Promise((resolve) => {
    $("unlock").showModal();
    $("unlock").onclose = () => {
      sessionStorage.token = $("token").value;
      $("token").value = "";
      unlocking = null;
      resolve();
    };
  });
  return unlocking;
}

async function request(path, options) {
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const response = await fetch(`api/${path}`, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Is hopcite serve still running?");
  });
  if (response.status === 401) return askForToken().then(() => request(path, options));
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Error(body.detail ?? `The server failed with status ${response.status}.`);
}

export const get = async (path, query = {}, signal = null) =>
  (await request(`${path}?${new URLSearchParams(query)}`, { signal })).json();

export const post = (path, body, signal = null) =>
  request(path, { method: "POST", body: JSON.stringify(body), signal });

// Hands each event to `onEvent`, and returns the last, whose type is `until`.
export async function stream(path, body, until, onEvent, signal = null) {
  const reader = (await post(path, body, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (pending + part.value).split("\n");
    pending = lines.pop();
    for (const line of lines.filter((line) => line.startsWith("data:"))) {
      const event = JSON.parse(line.slice("data:".length));
      if (event.type === "error") throw new Error(event.detail);
      if (event.type === until) return event;
      onEvent(event);
    }
  }
  throw new Error("The server stopped before it had finished.");
}
