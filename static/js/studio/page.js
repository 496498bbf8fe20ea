// Which document is on the page, and the state of saving.
import { api } from "../api.js";
import { showProblem } from "./notices.js";
import { Sheet } from "./sheet.js";
import { $, emit, notes, on, onClick, setText } from "./studio.js";

// A sheet stays alive once opened, so that its undo history and any unsaved text survive a switch.
const sheets = new Map();
const changedWhileLoading = new Set();
let wanted = null;
let shown = null;
let isListed = false;

export const openSheet = () => shown;
export const saveAll = () => Promise.all([...sheets.values()].map((sheet) => sheet.saver.sync()));

/** For whatever works on the server's copy of the open document. */
export function requireSaved() {
  if (shown && !shown.saver.isSaved)
    throw new Error(gettext("The page is not saved yet. Try again when it is."));
}

async function load(id) {
  changedWhileLoading.delete(id);
  const page = await api("GET", `/documents/${id}`);
  if (sheets.has(id)) return;
  const sheet = new Sheet(page);
  sheets.set(id, sheet);
  sheet.element.hidden = true;
  $("#editors").append(sheet.element);
  await sheet.saver.recover();
  // After a reload, the old page can take a moment to let go of what it had not saved.
  setTimeout(() => sheet.saver.recover(), 1500);
  if (changedWhileLoading.has(id)) sheet.saver.refresh();
}

export async function openDocument(id) {
  wanted = id;
  try {
    if (id && !sheets.has(id)) await load(id);
  } catch (error) {
    wanted = shown?.id ?? null;
    throw error;
  }
  if (wanted !== id) return;
  shown = sheets.get(id) ?? null;
  notes.set("document", id);
  for (const sheet of sheets.values()) sheet.element.hidden = sheet !== shown;
  $("#open-document").hidden = !shown;
  $("#open-document").dataset.kind = shown?.kind;
  $("#no-document").hidden = Boolean(shown);
  emit("document-opened");
  emit("sheet-changed");
}

export async function showDocument(id) {
  await openDocument(id);
  emit("show-tab", "page");
}
onClick("[data-open]", (button) => showDocument(button.dataset.open));

$("#documents").addEventListener("htmx:afterSettle", () => {
  if (wanted) return;
  const first = document.getElementById(`open-${notes.get("document")}`) ?? $("#documents [data-open]");
  const isFirstVisit = !isListed && !notes.get("document");
  isListed = true;
  openDocument(first?.dataset.open ?? null)
    // A phone opens on the chat, which would hide the sample's tour or what one was invited to read.
    .then(() => isFirstVisit && shown && !shown.isEmpty && emit("show-tab", "page"))
    .catch((error) => showProblem(error.message));
});

on("document", ({ document_id: id, name, revision, binned }) => {
  const sheet = sheets.get(id);
  if (!sheet) {
    changedWhileLoading.add(id);
  } else if (binned) {
    sheet.saver.keepInBrowser();
    sheet.element.remove();
    sheets.delete(id);
    if (sheet === shown) openDocument(null);
  } else {
    sheet.name = name;
    sheet.saver.hearOf(revision);
    emit("sheet-changed");
  }
});
for (const name of ["suggestion", "comment"])
  on(name, ({ document_id: id }) => sheets.get(id)?.saver.refresh() ?? changedWhileLoading.add(id));
on("connected", () => {
  for (const sheet of sheets.values()) sheet.saver.refresh();
});

on("sheet-changed", () => {
  const unsaved = [...sheets.values()].map((sheet) => sheet.saver).filter((saver) => !saver.isSaved);
  const stuck = unsaved.find((saver) => saver.failure || saver.conflict);
  const state = stuck ? "failed" : unsaved.length ? "saving" : "saved";
  const texts = { failed: gettext("Not saved yet"), saving: gettext("Saving…"), saved: gettext("Saved") };
  $("#save-state").dataset.state = state;
  // Or a screen reader would interrupt each sentence with "Saving" and "Saved".
  $("#save-state").ariaLive = stuck ? "polite" : "off";
  setText("#save-state", texts[state]);
  if ([404, 413, 422].includes(stuck?.failure?.status)) showProblem(stuck.failure.message);
});

// A phone may end a hidden page without any further event.
for (const event of ["pagehide", "visibilitychange"]) {
  addEventListener(event, () => {
    for (const sheet of sheets.values()) sheet.saver.keepInBrowser();
    saveAll();
  });
}
