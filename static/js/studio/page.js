// Which document is on the page, and keeping the opened ones in step with the server.
import { fromBase64 } from "../../vendor/editor.js";
import { DocumentEditor } from "./document_editor.js";
import { isLive } from "./live_socket.js";
import { showProblem } from "./notices.js";
import { wasStartedHere } from "./runs.js";
import { fetchPage, fetchState, isRefusal, isUnacceptable, RETRY_MS } from "./save_requests.js";
import { $, emit, notes, on, onClick } from "./studio.js";
import { leftBehind, saveLeftBehind, storeUnsaved } from "./unsaved.js";

// An editor stays alive once opened, so that its undo history and any unsaved text survive a switch.
const editors = new Map();
const changedWhileLoading = new Set();
let wanted = null;
let shown = null;
let isListed = false;
let recoveryTimer = 0;

export const currentEditor = () => shown;
export const allEditors = () => [...editors.values()];
export const saveAll = () => Promise.all(allEditors().map((editor) => editor.saver.sync()));

/** For whatever works on the server's copy of the open document. */
export function requireSaved(editor = shown) {
  if (editor && !editor.saver.isSaved)
    throw new Error(gettext("The page is not saved yet. Try again when it is."));
}

async function load(id) {
  changedWhileLoading.delete(id);
  const [page, state] = await Promise.all([fetchPage(id), fetchState(id).catch(() => null)]);
  if (editors.has(id)) return editors.get(id).saver.hearOf(page.revision);
  const editor = new DocumentEditor(page, state);
  editor.saver.hearOf(page.revision);
  editors.set(id, editor);
  editor.element.hidden = true;
  $("#editors").append(editor.element);
  if (changedWhileLoading.has(id)) editor.saver.refresh();
}

/** Saves what closed tabs left in the browser, in whichever document. */
async function recoverAll() {
  clearTimeout(recoveryTimer);
  recoveryTimer = 0;
  const isInUse = (key) => allEditors().some(({ saver }) => saver.unsavedKey === key);
  for (const unsaved of await leftBehind(isInUse)) {
    const { id, key } = unsaved;
    try {
      await saveLeftBehind(unsaved);
      storeUnsaved(key, null);
      if (!isLive()) editors.get(id)?.saver.catchUp();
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
    if (id && !editors.has(id)) await load(id);
  } catch (error) {
    wanted = shown?.id ?? null;
    throw error;
  }
  if (wanted === id && unless()) wanted = shown?.id ?? null;
  if (wanted !== id) return;
  shown = editors.get(id) ?? null;
  notes.set("document", id);
  for (const editor of editors.values()) editor.element.hidden = editor !== shown;
  $("#open-document").hidden = !shown;
  $("#open-document").dataset.kind = shown?.kind;
  $("#no-document").hidden = Boolean(shown);
  emit("document-opened");
  emit("editor-changed");
}

export async function showDocument(id) {
  await openDocument(id);
  emit("document-shown");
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
  const editor = editors.get(id);
  if (!editor) {
    changedWhileLoading.add(id);
    // It may be back from the bin.
    if (!binned && !edited) recoverAll();
    // It may take the place of the open one, as another attempt's does. The list then opens it.
    if (!binned && !edited && isListed && !wanted && !notes.get("document")) notes.set("document", id);
  } else if (binned) {
    // The refusal marks what was not saved. If the browser has no room for that, the editor is its only copy.
    editor.saver.sync();
    if (!editor.saver.keepInBrowser()) return;
    editor.element.remove();
    editors.delete(id);
    if (editor === shown) openDocument(null);
  } else {
    editor.name = name;
    editor.saver.hearOf(revision, { askedFor: wasStartedHere(written_by), awaited: Boolean(written_by) });
    // The server says which suggestions and comments have lost or regained their passages.
    if (!edited || editor.hasMarks || (written_by && editor.kind === "code")) editor.saver.refreshSoon();
    emit("editor-changed");
  }
});
for (const name of ["suggestion", "comment"])
  on(name, ({ document_id: id }) => editors.get(id)?.saver.refresh() ?? changedWhileLoading.add(id));
on("live-update", ({ document_id: id, update, ...about }) => {
  const { saver } = editors.get(id) ?? {};
  if (!saver) return changedWhileLoading.add(id);
  if (wasStartedHere(about.written_by)) saver.hearOf(about.revision, { askedFor: true });
  saver.receive({ ...about, update: update && fromBase64(update) });
});
on("live-resync", () => {
  for (const editor of editors.values()) editor.saver.catchUp();
});
on("connected", () => {
  for (const editor of editors.values()) editor.saver.refresh();
});
addEventListener("online", () => emit("live-resync"));

// A phone may end a hidden page without any further event.
for (const event of ["pagehide", "visibilitychange"]) {
  addEventListener(event, () => {
    for (const editor of editors.values()) editor.saver.keepInBrowser();
    saveAll();
  });
}
