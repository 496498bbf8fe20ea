// The buttons under a reply: copying it, putting it on a page, and its details.
import { api } from "../api.js";
import { insertBlock } from "../editor/formatting.js";
import { copy } from "./clipboard.js";
import { unfold } from "./fragments.js";
import { currentEditor, showDocument } from "./page.js";
import { $, emit, onClick, projectId } from "./studio.js";

const textOf = (button) => button.closest("[data-source]").dataset.source;

onClick("[data-copy]", (button) => copy({ "text/plain": textOf(button) }, gettext("Copied.")));

onClick("[data-place]", async (button) => {
  const text = textOf(button).trim();
  if (button.dataset.place === "page" && currentEditor()) {
    currentEditor().ensureCursor();
    insertBlock(currentEditor().view, text);
    emit("show-tab", "page");
  } else {
    await showDocument((await api("POST", `/projects/${projectId}/documents`, { text })).id);
  }
});

// The thread is drawn again whenever a background job ends, which must not fold what the writer is reading.
const unfolded = new Set();
function drawDetails(button) {
  const details = button.parentElement.nextElementSibling;
  details.hidden = !unfolded.has(button.id);
  return unfold(
    button,
    details.querySelector(".given"),
    `/runs/${button.dataset.given}/memories`,
    !details.hidden,
  );
}
onClick("[data-given]", (button) => {
  if (!unfolded.delete(button.id)) unfolded.add(button.id);
  return drawDetails(button);
});
$("#thread").addEventListener("htmx:afterSwap", ({ target }) => {
  if (target === $("#thread") && unfolded.size) target.querySelectorAll("[data-given]").forEach(drawDetails);
});
