// A draft as it streams: in place for a passage, else as an overlay. Neither is text that could be autosaved.
import { EditorState, EditorView } from "../../vendor/editor.js";
import { appearance, styleNonce } from "../editor/appearance.js";
import { changesBetween, toUnits } from "../editor/offsets.js";
import { passageDraft, setPassageDraft } from "../editor/passage.js";
import { currentEditor, openDocument } from "./page.js";
import { activeRuns } from "./runs.js";
import { send } from "./socket.js";
import { $, on, onClick, setText } from "./studio.js";

const overlay = new EditorView({ parent: $("#draft"), extensions: styleNonce });
/** The draft on show, with its editor. `whole` is settled when it begins, since typing changes the length. */
let shown = null;
let peeking = false;
let openWhenSent = null;
let frame = 0;

const draftingRun = () =>
  activeRuns().find((run) => run.draft && run.draft.document_id === currentEditor()?.id);

function begin(editor, draft) {
  const text = editor.saver.savedText;
  const [from, to] = [toUnits(text, draft.start), toUnits(text, draft.end)].map((at) =>
    Math.min(at, text.length),
  );
  shown = { editor, id: draft.id, whole: from === 0 && to === text.length };
  peeking = false;
  if (shown.whole) {
    const readOnly = [EditorView.editable.of(false), EditorState.readOnly.of(true)];
    const extensions = [appearance(editor.kind, gettext("Draft")), readOnly];
    overlay.setState(EditorState.create({ extensions }));
    return;
  }
  const typed = changesBetween(text, editor.text);
  const place = { from: typed.mapPos(from, 1), to: typed.mapPos(to, -1), text: "" };
  const { main } = editor.shared.state.selection;
  const selection = main.from === place.from && main.to === place.to ? { anchor: place.to } : undefined;
  editor.shared.dispatch({ effects: setPassageDraft.of(place), selection });
  // While the writer is suggesting, the cursor waits where the suggestion will be, so that Accept means that one.
  if (selection && editor.view !== editor.shared)
    editor.view.dispatch({ selection: { anchor: editor.view.state.selection.main.from } });
}

function end() {
  if (!shown.whole) shown.editor.shared.dispatch({ effects: setPassageDraft.of(null) });
  shown = null;
}

function stream(text) {
  if (!shown.whole) {
    const place = shown.editor.shared.state.field(passageDraft);
    if (place.text !== text)
      shown.editor.shared.dispatch({ effects: setPassageDraft.of({ ...place, text }) });
    return;
  }
  const { scrollHeight, scrollTop, clientHeight } = overlay.scrollDOM;
  const doc = overlay.state.toText(text);
  const from = Math.min(overlay.state.doc.length, doc.length);
  overlay.dispatch({ changes: { from, to: overlay.state.doc.length, insert: doc.slice(from) } });
  if (scrollHeight - scrollTop - clientHeight < 40)
    overlay.scrollDOM.scrollTop = overlay.scrollDOM.scrollHeight;
}

function cover(covers) {
  const hadFocus = !covers && $("#draft").contains(document.activeElement);
  $("#draft").hidden = !covers;
  $("#editors").hidden = covers;
  if (hadFocus) currentEditor()?.view.focus();
}

/** Puts the cursor into the writer's own text. A selection there is let go, since a key would replace it unseen. */
function returnToText() {
  const { view } = shown.editor;
  peeking = true;
  cover(false);
  shown.editor.ensureCursor();
  const anchor = view.state.selection.main.to;
  view.dispatch({ selection: { anchor }, scrollIntoView: true });
  view.focus();
  // The browser may put its caret at the start, which the editor corrects too late for the key under way.
  const { node, offset } = view.domAtPos(anchor);
  getSelection().collapse(node, offset);
  drawSoon();
}

function draw() {
  const editor = currentEditor();
  const draft = draftingRun()?.draft;
  // A finished draft stays until the saved text has arrived, or the old text would flash.
  const { isBehind, failure } = editor?.saver ?? {};
  if (!draft && shown?.editor === editor && isBehind && !failure) return;
  if (shown && shown.id !== draft?.id) end();
  if (draft && !shown) begin(editor, draft);
  // The overlay would swallow the keys of someone who is typing.
  peeking ||= Boolean(shown && editor.element.contains(document.activeElement));
  const covers = Boolean(shown?.whole && draft.text && !peeking);
  $("#drafting").hidden = !draft;
  setText(
    "#draft-note",
    draft?.note || gettext("Writing. The document changes only when the draft is complete."),
  );
  $("#peek").hidden = !shown?.whole || (editor.isEmpty && !peeking);
  $("#peek").textContent = peeking ? gettext("Show the draft") : gettext("Show my text");
  cover(covers);
  if (draft) stream(draft.text);
}

// In the next frame, because an editor may not be changed while it is reporting a change.
function drawSoon() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}
for (const name of ["runs-changed", "editor-changed"]) on(name, drawSoon);
onClick("#peek", () => {
  if (!peeking) return returnToText();
  peeking = false;
  draw();
});
// Not a drag, which selects part of the draft to copy it.
onClick("#draft .cm-content", () => shown && getSelection().isCollapsed && returnToText());

/** Whether the key would type on the page, and nothing that has the focus takes it. */
function isStray({ key, target, ctrlKey, metaKey }) {
  if (target.closest("#editors, input, textarea, select, dialog")) return false;
  if (target !== document.body && !target.closest("#page")) return false;
  if (ctrlKey || metaKey) return key === "v";
  if ([" ", "Enter"].includes(key)) return !target.matches("button:enabled, summary, a");
  return key.length === 1 || ["Backspace", "Delete", "Dead", "Process"].includes(key);
}
// The browser gives the key's character to whatever has the focus once this event is over.
addEventListener(
  "keydown",
  (event) => {
    if (!shown || !$("#open-document").offsetParent || !isStray(event)) return;
    event.stopPropagation();
    returnToText();
  },
  true,
);
onClick("#stop-draft", () => send({ type: "cancel", run_id: draftingRun()?.id }));
on("sent", () => {
  openWhenSent = currentEditor();
});
const isTyping = () =>
  Boolean(document.activeElement.closest("#editors, #document-name, .comment :is(input, textarea)"));
on("draft-began", async (id) => {
  // What was open may have gone to the bin with an earlier attempt.
  const hasTurnedAway = currentEditor() !== openWhenSent && openWhenSent?.element.isConnected !== false;
  if (id === currentEditor()?.id || hasTurnedAway || isTyping()) return;
  await openDocument(id, { unless: isTyping });
  if (id === currentEditor()?.id) openWhenSent = currentEditor();
});
