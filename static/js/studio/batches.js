// Work on many documents: from a form to the window with its cost and progress. Also translating a document.
import { reloadWindow, showWindow } from "./dialogs.js";
import { showProblem } from "./notices.js";
import { $, on, onClick } from "./studio.js";
import { takeTurn } from "./turns.js";

const REDRAW_MS = 400;
let timer = 0;

on("form-sent", ({ form, answer }) => {
  // Another button of such a form may call another route.
  if ("opensBatch" in form.dataset && answer?.spent)
    showWindow(`/batches/${answer.id}`).catch((error) => showProblem(error.message));
});

function redrawSoon() {
  if (timer) return;
  timer = setTimeout(() => {
    timer = 0;
    if ($("#window[open] [data-batch]")) reloadWindow();
  }, REDRAW_MS);
}
for (const name of ["batch", "connected", "form-refused"]) on(name, redrawSoon);

onClick("[data-tick]", (button) => {
  for (const box of button.closest("fieldset").querySelectorAll("input"))
    box.checked = button.dataset.tick === "all";
});

$("#window").addEventListener("submit", ({ target }) => {
  if (target.id !== "translate") return;
  const language = target.elements.language.value;
  takeTurn(() => ({ language, as_new_document: true }));
});
