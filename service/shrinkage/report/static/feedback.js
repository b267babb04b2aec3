// Progress and errors, shown next to whatever started the work.

import { Problem } from "./service.js";

const byId = (id) => document.getElementById(id);
const bar = document.querySelector("progress");
let running = null;

export function announce(text) {
  byId("announcement").textContent = text;
}

/** Run `work({signal, onProgress})` in place of any work under way, with its feedback in the element `place`. */
export async function attempt(place, doing, work) {
  running?.abort();
  const controller = (running = new AbortController());
  const onProgress = (sent) => {
    byId("progress-text").textContent = sent < 1 ? `Sending the file: ${Math.floor(100 * sent)}%` : `${doing}…`;
    if (sent < 1) bar.value = sent;
    else bar.removeAttribute("value");
  };
  const starter = document.activeElement;
  byId("cancel").onclick = () => {
    controller.abort();
    starter.focus();
    announce("Cancelled.");
  };
  byId(place).append(byId("feedback"));
  byId("problem").hidden = true;
  byId("progress").hidden = false;
  byId("progress").scrollIntoView({ block: "nearest" });
  onProgress(1);
  announce(doing);
  try {
    await work({ signal: controller.signal, onProgress });
  } catch (error) {
    if (controller.signal.aborted) return;
    showProblem(error, () => attempt(place, doing, work));
  } finally {
    if (running === controller) byId("progress").hidden = true;
  }
}

function showProblem(error, retry) {
  const [first, ...others] = error instanceof Problem ? error.errors : [];
  byId("problem-text").textContent = error.message;
  byId("problem-list").replaceChildren(
    ...others.map(({ message }) => Object.assign(document.createElement("li"), { textContent: message })),
  );
  // A message names its fix as in a command: encoding=cp1252. That field is more use than "the file".
  const mentioned = error.message.match(/\b[a-z_]+(?==)/g) ?? [];
  const places = first?.location === "file" ? [...mentioned, "file"] : [first?.location, ...mentioned];
  const control = first && places.map(controlFor).find(Boolean);
  const mend = byId("mend");
  mend.hidden = Boolean(first) && !control;
  mend.textContent = control ? `Go to “${labelOf(control)}”` : "Try again";
  mend.onclick = control ? () => reveal(control) : retry;
  byId("problem").hidden = false;
  byId("problem").focus();
}

function controlFor(location) {
  const name = CSS.escape(location);
  const control = document.querySelector(`main :is([name="${name}"], [data-field="${name}"])`);
  return control?.closest("[hidden]") ? null : control;
}

function labelOf(control) {
  return control.dataset.label ?? control.labels[0].firstChild.textContent.trim();
}

export function reveal(control) {
  control.closest("details")?.setAttribute("open", "");
  control.focus();
}
