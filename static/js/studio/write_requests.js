// Under the page: asking the agent to write or change the selection or, with none, the whole document.
import { isEnter, isEscape } from "../keys.js";
import { currentMode } from "./modes.js";
import { currentEditor } from "./page.js";
import { runOf } from "./runs.js";
import { $, emit, on, onClick } from "./studio.js";
import { sendFrom, takeTurn } from "./turns.js";

const form = $("#write");
const { instruction } = form.elements;
const range = () => currentEditor().view.state.selection.main;
const scope = () => (!currentEditor() || range().empty ? {} : { selection: currentEditor().selection });

on("editor-changed", () => {
  const editor = currentEditor();
  if (!editor) return;
  const state = range().empty ? (editor.isEmpty ? "empty" : "whole") : "selection";
  if (form.dataset.state === state) return;
  form.dataset.state = state;
  [$("#write-label").textContent, instruction.placeholder] = {
    empty: [gettext("Write"), gettext("What should it say?")],
    whole: [gettext("Rewrite"), gettext("What should change?")],
    selection: [gettext("Rewrite"), gettext("What should change in the selection?")],
  }[state];
  $("#write-here").hidden = state !== "whole";
  $("#actions").hidden = state === "empty";
});
on("runs-changed", () => {
  for (const button of form.querySelectorAll(":scope > button"))
    button.disabled = Boolean(runOf(currentMode()));
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const next = currentEditor().isEmpty ? "generateArtifact" : "rewriteArtifact";
  sendFrom(instruction, () => (range().empty ? { next } : scope()));
});
onClick("#write-here", () => {
  currentEditor().ensureCursor();
  return sendFrom(instruction, () => ({ selection: currentEditor().selection }));
});

onClick("#ask-about", () => {
  emit("show-tab", "chat");
  emit("ask-about-selection");
});

function act(action) {
  const as_new_document = $("#as-new").checked && !action.suggest;
  return takeTurn(() => ({ ...action, ...scope(), as_new_document }));
}
onClick("[data-suggest]", () => act({ suggest: true }));
onClick("[data-action]", ({ dataset }) => act({ [dataset.action]: dataset.value ?? true }));
$("#other-language").addEventListener("keydown", (event) => {
  if (!isEnter(event)) return;
  event.preventDefault();
  if (!event.target.value.trim()) return;
  $("#actions").open = false;
  $("#actions > summary").focus();
  act({ language: event.target.value });
});

document.addEventListener("keydown", (event) => {
  if (event.key === "j" && (event.ctrlKey || event.metaKey) && currentEditor()) {
    event.preventDefault();
    instruction.focus();
  } else if (isEscape(event) && event.target === instruction) {
    event.preventDefault();
    currentEditor().view.focus();
  }
});
