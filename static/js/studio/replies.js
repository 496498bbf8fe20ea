// The buttons under a reply: copying it, putting it on a page, and the memories that it was given.
import { api } from "../api.js";
import { insertBlock } from "../editor/formatting.js";
import { copy } from "./clipboard.js";
import { unfold } from "./fragments.js";
import { openSheet, showDocument } from "./page.js";
import { $, emit, onClick, projectId } from "./studio.js";

const textOf = (button) => button.closest("[data-source]").dataset.source;

onClick("[data-copy]", (button) => copy({ "text/plain": textOf(button) }, gettext("Copied.")));

onClick("[data-place]", async (button) => {
  const text = textOf(button).trim();
  if (button.dataset.place === "page" && openSheet()) {
    openSheet().ensureCursor();
    insertBlock(openSheet().view, text);
    emit("show-tab", "page");
  } else {
    await showDocument((await api("POST", `/projects/${projectId}/documents`, { text })).id);
  }
});

// The thread is drawn again whenever a background job ends, which must not fold what the writer is reading.
const openGiven = new Set();
const givenButtons = (runId) => [...document.querySelectorAll(`[data-given="${runId}"]`)];
const replyOf = (button) => `${button.dataset.given} ${givenButtons(button.dataset.given).indexOf(button)}`;
function drawGiven(button) {
  const place = button.parentElement.nextElementSibling;
  return unfold(button, place, `/runs/${button.dataset.given}/memories`, openGiven.has(replyOf(button)));
}
onClick("[data-given]", (button) => {
  if (!openGiven.delete(replyOf(button))) openGiven.add(replyOf(button));
  return drawGiven(button);
});
$("#thread").addEventListener("htmx:afterSwap", ({ target }) => {
  if (target === $("#thread") && openGiven.size) target.querySelectorAll("[data-given]").forEach(drawGiven);
});
