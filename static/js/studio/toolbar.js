// Above the page: the document's name, its count, and the formatting buttons.
import { api } from "../api.js";
import { countWords } from "../editor/count.js";
import { commands } from "../editor/formatting.js";
import { isEnter } from "../keys.js";
import { showProblem } from "./notices.js";
import { openSheet } from "./page.js";
import { insertImages } from "./paste.js";
import { $, emit, on, onClick } from "./studio.js";

const nameField = $("#document-name");
let counting = 0;

function count() {
  const sheet = openSheet();
  if (!sheet) return;
  const { from, to } = sheet.view.state.selection.main;
  const isCode = sheet.kind === "code";
  const total = isCode ? sheet.view.state.doc.lines : countWords(sheet.text);
  const unit = isCode ? ngettext("%s line", "%s lines", total) : ngettext("%s word", "%s words", total);
  const part =
    from < to && !isCode ? `${countWords(sheet.view.state.sliceDoc(from, to)).toLocaleString()} / ` : "";
  $("#count").textContent = interpolate(unit, [part + total.toLocaleString()]);
}

on("document-opened", () => {
  nameField.value = openSheet()?.name ?? "";
});
on("sheet-changed", () => {
  clearTimeout(counting);
  counting = setTimeout(count, 250);
  if (document.activeElement !== nameField) nameField.value = openSheet()?.name ?? "";
  if (document.activeElement !== $("#language")) $("#language").value = openSheet()?.language;
});

async function change(fields) {
  const sheet = openSheet();
  try {
    sheet.name = (await api("PATCH", `/documents/${sheet.id}`, fields)).name;
  } catch (error) {
    showProblem(error.message);
  }
  sheet.saver.refresh();
}
nameField.addEventListener("change", () => emit("saving", change({ name: nameField.value })));
$("#language").addEventListener("change", ({ target }) => emit("saving", change({ language: target.value })));
nameField.addEventListener("keydown", (event) => {
  if (!isEnter(event)) return;
  event.preventDefault();
  openSheet().view.focus();
});

onClick("[data-command]", (button) => {
  openSheet().view.focus();
  commands[button.dataset.command](openSheet().view);
});
$("#image-file").addEventListener("change", ({ target }) => {
  insertImages(openSheet().view, [...target.files]);
  target.value = "";
});
