// Which document is on the page, and keeping the opened ones in step with the server.
import { fromBase64 } from "../../vendor/editor.js";
import { isLive } from "./live_socket.js";
import { showProblem } from "./notices.js";
import { DocumentEditor } from "./open_document.js";
import { wasStartedHere } from "./runs.js";
import { fetchPage, fetchState, isRefusal, isUnacceptable, RETRY_MS } from "./save_requests.js";
import { $, emit, notes, on, onClick } from "./studio.js";
import { leftBehind, saveLeftBehind, storeUnsaved } from "./unsaved.js";

// A sheet stays alive once opened, so that its undo history and any unsaved text survive a switch.
const sheets = new Map();
const changedWhileLoading = new Set();
let wanted = null;
let shown = null;
let isListed = false;
let recoveryTimer = 0;

export const openSheet = () => shown;
export const allSheets = () => [...sheets.values()];
export const saveAll = () => Promise.all(allSheets().map((sheet) => sheet.saver.sync()));

/** For whatever works on the server's copy of the open document. */
export function requireSaved(sheet = shown) {
  if (sheet && !sheet.saver.isSaved)
    throw new Error(gettext("The page is not saved yet. Try again when it is."));
}

async function load(id) {
  changedWhileLoading.delete(id);
  const [page, state] = await Promise.all([fetchPage(id), fetchState(id).catch(() => null)]);
  if (sheets.has(id)) return sheets.get(id).saver.hearOf(page.revision);
  const sheet = new DocumentEditor(page, state);
  sheet.saver.hearOf(page.revision);
  sheets.set(id, sheet);
  sheet.element.hidden = true;
  $("#editors").append(sheet.element);
  if (changedWhileLoading.has(id)) sheet.saver.refresh();
}

/** Saves what closed tabs left in the browser, in whichever document. */
async function recoverAll() {
  clearTimeout(recoveryTimer);
  recoveryTimer = 0;
  const isInUse = (key) => allSheets().some(({ saver }) => saver.unsavedKey === key);
  for (const unsaved of await leftBehind(isInUse)) {
    const { id, key } = unsaved;
    try {
      await saveLeftBehind(unsaved);
      storeUnsaved(key, null);
      if (!isLive()) sheets.get(id)?.saver.catchUp();
    } catch (error) {
      const problem = isUnacceptable(error) ? error.message : "";
      if (!(problem || isRefusal(error))) recoveryTimer ||= setTimeout(recoverAll, RETRY_MS);
      else if (notes.get(key)) storeUnsaved(key, { ...notes.get(key), refused: true, problem });
    }
  }
}
for (const name of ["connected", "tab-closed"]) on(name, recoverAll);

/** `unless` is asked once the document has loaded. */
export async function openDocument(id, { unless = () => false } = {}) {
  wanted = id;
  try {
    if (id && !sheets.has(id)) await load(id);
  } catch (error) {
    wanted = shown?.id ?? null;
    throw error;
  }
  if (wanted === id && unless()) wanted = shown?.id ?? null;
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

on("document", ({ document_id: id, name, revision, binned, edited, written_by }) => {
  const sheet = sheets.get(id);
  if (!sheet) {
    changedWhileLoading.add(id);
    // It may be back from the bin.
    if (!binned && !edited) recoverAll();
  } else if (binned) {
    // The refusal marks what was not saved. If the browser has no room for that, the sheet is its only copy.
    sheet.saver.sync();
    if (!sheet.saver.keepInBrowser()) return;
    sheet.element.remove();
    sheets.delete(id);
    if (sheet === shown) openDocument(null);
  } else {
    sheet.name = name;
    sheet.saver.hearOf(revision, { askedFor: wasStartedHere(written_by), awaited: Boolean(written_by) });
    // The server says which suggestions and comments have lost or regained their passages.
    if (!edited || sheet.hasMarks || (written_by && sheet.kind === "code")) sheet.saver.refreshSoon();
    emit("sheet-changed");
  }
});
for (const name of ["suggestion", "comment"])
  on(name, ({ document_id: id }) => sheets.get(id)?.saver.refresh() ?? changedWhileLoading.add(id));
on("live-update", ({ document_id: id, update, ...about }) => {
  const { saver } = sheets.get(id) ?? {};
  if (!saver) return changedWhileLoading.add(id);
  if (wasStartedHere(about.written_by)) saver.hearOf(about.revision, { askedFor: true });
  saver.receive({ ...about, update: update && fromBase64(update) });
});
on("live-resync", () => {
  for (const sheet of sheets.values()) sheet.saver.catchUp();
});
on("connected", () => {
  for (const sheet of sheets.values()) sheet.saver.refresh();
});
addEventListener("online", () => emit("live-resync"));

// A phone may end a hidden page without any further event.
for (const event of ["pagehide", "visibilitychange"]) {
  addEventListener(event, () => {
    for (const sheet of sheets.values()) sheet.saver.keepInBrowser();
    saveAll();
  });
}
