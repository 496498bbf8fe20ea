// Above the page: the document's name and language, and choosing an image.
import { api } from "../api.js";
import { isEnter } from "../keys.js";
import { showProblem } from "./notices.js";
import { openSheet } from "./page.js";
import { insertImages } from "./paste.js";
import { $, emit, on } from "./studio.js";

const nameField = $("#document-name");

on("document-opened", () => {
  nameField.value = openSheet()?.name ?? "";
});
on("sheet-changed", () => {
  const name = openSheet()?.name ?? "";
  if (document.activeElement !== nameField && nameField.value !== name) nameField.value = name;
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

$("#image-file").addEventListener("change", ({ target }) => {
  insertImages(openSheet().view, [...target.files]);
  target.value = "";
});
