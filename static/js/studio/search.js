// The search box over the project's documents.
import { toUnits } from "../editor/offsets.js";
import { currentEditor, showDocument } from "./page.js";
import { $, onClick } from "./studio.js";

$("#search").addEventListener("input", ({ target }) => {
  $("#documents").hidden = Boolean(target.value.trim());
  $("#passages").hidden = !target.value.trim();
});

onClick("[data-passage]", async ({ dataset }) => {
  await showDocument(dataset.passage);
  const { view, text } = currentEditor();
  const [anchor, head] = [dataset.start, dataset.end].map((at) =>
    Math.min(toUnits(text, Number(at)), text.length),
  );
  view.dispatch({ selection: { anchor, head }, scrollIntoView: true });
  view.focus();
});
