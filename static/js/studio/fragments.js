// Parts that the server renders. One with data-fragment="/path" is fetched, while in view, after each event in
// its data-on. {document} and {mode} in the path stand for the open ones.
import { fetchInto } from "../api.js";
import { currentMode } from "./modes.js";
import { currentEditor } from "./page.js";
import { on } from "./studio.js";

export const filledIn = (path) =>
  path.replace("{document}", currentEditor()?.id).replace("{mode}", currentMode());

function load(place) {
  const { fragment } = place.dataset;
  if (fragment.includes("{document}") && !currentEditor()) place.replaceChildren();
  else if (!place.parentElement.closest("[hidden]"))
    // A request that fails is made again when the socket reconnects.
    fetchInto(place, filledIn(fragment)).catch(() => {});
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

/** A part that `button` shows and hides. */
export async function unfold(button, place, path, shown) {
  button.setAttribute("aria-expanded", shown);
  place.hidden = !shown;
  if (shown) await fetchInto(place, path);
}
