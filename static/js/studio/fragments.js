// Parts that the server renders. One with data-fragment="/path" is fetched, while in view, after each event in
// its data-on. {document} and {mode} in the path stand for the open ones.
import htmx from "../../vendor/htmx.js";
import { currentMode } from "./modes.js";
import { openSheet } from "./page.js";
import { on } from "./studio.js";

export const filledIn = (path) =>
  path.replace("{document}", openSheet()?.id).replace("{mode}", currentMode());

function load(place) {
  const { fragment } = place.dataset;
  if (fragment.includes("{document}") && !openSheet()) place.replaceChildren();
  else if (!place.parentElement.closest("[hidden]"))
    // A request that fails is made again when the socket reconnects.
    htmx.ajax("GET", filledIn(fragment), { source: place, target: place }).catch(() => {});
}

for (const place of document.querySelectorAll("[data-fragment]")) {
  // A burst of events, such as from splitting an outline, makes one request.
  let timer = 0;
  const soon = () => {
    clearTimeout(timer);
    timer = setTimeout(() => load(place), 30);
  };
  place.setAttribute("hx-sync", "this:queue last");
  for (const name of [...place.dataset.on.split(" "), "panel-opened", "connected"]) on(name, soon);
}

// What the writer has unfolded or ticked stays so when its part is drawn again.
const stateOf = (element) => (element.matches("details") ? "open" : "checked");
const kept = new WeakMap();
document.addEventListener("htmx:beforeSwap", ({ detail: { target } }) => {
  const states = [...target.querySelectorAll("details[id], .pills input[id]")];
  kept.set(target, new Map(states.map((each) => [each.id, each[stateOf(each)]])));
});
document.addEventListener("htmx:afterSwap", ({ detail: { target } }) => {
  for (const [id, state] of kept.get(target) ?? []) {
    const element = document.getElementById(id);
    if (element) element[stateOf(element)] = state;
  }
});
