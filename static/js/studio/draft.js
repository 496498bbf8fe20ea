// A draft as it streams: in place for a passage, else as an overlay. Neither is text that could be autosaved.
import { EditorState, EditorView } from "../../vendor/editor.js";
import { appearance, styleNonce } from "../editor/appearance.js";
import { changesBetween, toUnits } from "../editor/offsets.js";
import { passageDraft, setPassageDraft } from "../editor/passage.js";
import { openDocument, openSheet } from "./page.js";
import { activeRuns } from "./runs.js";
import { send } from "./socket.js";
import { $, on, onClick, setText } from "./studio.js";

const overlay = new EditorView({ parent: $("#draft"), extensions: styleNonce });
/** The draft on show, with its sheet. `whole` is settled when it begins, since typing changes the length. */
let shown = null;
let peeking = false;
let openWhenSent = null;
let frame = 0;

const draftingRun = () => activeRuns().find((run) => run.draft && run.draft.document_id === openSheet()?.id);

function begin(sheet, draft) {
  const { text } = sheet.saver.base;
  const [from, to] = [toUnits(text, draft.start), toUnits(text, draft.end)].map((at) =>
    Math.min(at, text.length),
  );
  shown = { sheet, id: draft.id, whole: from === 0 && to === text.length };
  peeking = false;
  if (shown.whole) {
    const extensions = [appearance(sheet.kind, gettext("Draft")), EditorView.editable.of(false)];
    overlay.setState(EditorState.create({ extensions }));
    return;
  }
  const typed = changesBetween(text, sheet.text);
  const place = { from: typed.mapPos(from, 1), to: typed.mapPos(to, -1), text: "" };
  const { main } = sheet.view.state.selection;
  const selection = main.from === place.from && main.to === place.to ? { anchor: place.to } : undefined;
  sheet.view.dispatch({ effects: setPassageDraft.of(place), selection });
}

function end() {
  if (!shown.whole) shown.sheet.view.dispatch({ effects: setPassageDraft.of(null) });
  shown = null;
}

function stream(text) {
  if (!shown.whole) {
    const place = shown.sheet.view.state.field(passageDraft);
    if (place.text !== text) shown.sheet.view.dispatch({ effects: setPassageDraft.of({ ...place, text }) });
    return;
  }
  const { scrollHeight, scrollTop, clientHeight } = overlay.scrollDOM;
  const doc = overlay.state.toText(text);
  const from = Math.min(overlay.state.doc.length, doc.length);
  overlay.dispatch({ changes: { from, to: overlay.state.doc.length, insert: doc.slice(from) } });
  if (scrollHeight - scrollTop - clientHeight < 40)
    overlay.scrollDOM.scrollTop = overlay.scrollDOM.scrollHeight;
}

function draw() {
  const sheet = openSheet();
  const draft = draftingRun()?.draft;
  // A finished draft stays until the saved text has arrived, or the old text would flash.
  const { isBehind, conflict, failure } = sheet?.saver ?? {};
  if (!draft && shown?.sheet === sheet && isBehind && !conflict && !failure) return;
  if (shown && shown.id !== draft?.id) end();
  if (draft && !shown) begin(sheet, draft);
  // The overlay would swallow the keys of someone who is typing.
  peeking ||= Boolean(shown && sheet.view.hasFocus);
  const covers = Boolean(shown?.whole && draft.text && !peeking);
  $("#drafting").hidden = !draft;
  setText(
    "#draft-note",
    draft?.note || gettext("Writing. The document changes only when the draft is complete."),
  );
  $("#peek").hidden = !shown?.whole || sheet.isEmpty;
  $("#peek").textContent = peeking ? gettext("Show the draft") : gettext("Show my text");
  $("#draft").hidden = !covers;
  $("#editors").hidden = covers;
  if (draft) stream(draft.text);
}

// In the next frame, because an editor may not be changed while it is reporting a change.
function drawSoon() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}
for (const name of ["runs-changed", "sheet-changed"]) on(name, drawSoon);
onClick("#peek", () => {
  peeking = !peeking;
  draw();
});
onClick("#stop-draft", () => send({ type: "cancel", run_id: draftingRun()?.id }));
on("sent", () => {
  openWhenSent = openSheet();
});
on("draft-began", (id) => {
  // Not if the writer has turned to other work since they asked.
  const working =
    openSheet() !== openWhenSent || document.activeElement.matches(".cm-content, #document-name");
  if (id !== openSheet()?.id && !working) {
    openDocument(id).then(() => {
      openWhenSent = openSheet();
    });
  }
});
