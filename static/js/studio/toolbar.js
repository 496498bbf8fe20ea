// Above the page: the document's name and language, and choosing an image.
import { api } from "../api.js";
import { isEnter } from "../keys.js";
import { showProblem } from "./notices.js";
import { currentEditor } from "./page.js";
import { insertImages } from "./paste.js";
import { $, emit, on } from "./studio.js";

const nameField = $("#document-name");

on("document-opened", () => {
  nameField.value = currentEditor()?.name ?? "";
});
on("editor-changed", () => {
  const name = currentEditor()?.name ?? "";
  if (document.activeElement !== nameField && nameField.value !== name) nameField.value = name;
  if (document.activeElement !== $("#language")) $("#language").value = currentEditor()?.language;
});

async function change(fields) {
  const editor = currentEditor();
  try {
    editor.name = (await api("PATCH", `/documents/${editor.id}`, fields)).name;
  } catch (error) {
    showProblem(error.message);
  }
  editor.saver.refresh();
}
nameField.addEventListener("change", () => emit("saving", change({ name: nameField.value })));
$("#language").addEventListener("change", ({ target }) => emit("saving", change({ language: target.value })));
nameField.addEventListener("keydown", (event) => {
  if (!isEnter(event)) return;
  event.preventDefault();
  currentEditor().view.focus();
});

$("#image-file").addEventListener("change", ({ target }) => {
  insertImages(currentEditor().view, [...target.files]);
  target.value = "";
});
