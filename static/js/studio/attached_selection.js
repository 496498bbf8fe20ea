// The selection or the cursor goes with the composer's next message, until it is detached.
import { plainText } from "../editor/render.js";
import { currentEditor } from "./page.js";
import { $, on, onClick, setText } from "./studio.js";

const AROUND = 200;
const LONGEST = 100_000;
const SHOWN = 60;
/** The editors in which the writer has placed the cursor since detaching it. */
const placed = new WeakSet();

const slice = ({ doc }, from, to) =>
  doc.sliceString(Math.max(from, 0), to).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");

/** The document's own. While the writer is suggesting, the editor on show has old and new words side by side. */
function attachedState() {
  const editor = currentEditor();
  return editor && placed.has(editor) && !editor.isEmpty ? editor.shared.state : null;
}

/** The member that it adds to a turn. As text, so it holds whatever others type meanwhile. */
export function attachedSelection() {
  const state = attachedState();
  if (!state) return {};
  const { from, to } = state.selection.main;
  const text = slice(state, from, Math.min(to, from + LONGEST));
  return {
    selected: { text, before: slice(state, from - AROUND, from), after: slice(state, to, to + AROUND) },
  };
}

const withoutMarks = (markdown) =>
  plainText(markdown.replace(/^(#{1,6}|>|[-*+]) |(?<!\\)\||\n/gm, " "))
    .replace(/ +/g, " ")
    .trim();

function draw() {
  const state = attachedState();
  $("#attached-selection").hidden = !state;
  if (!state) return;
  const { from, to, empty } = state.selection.main;
  const line = state.doc.lineAt(from);
  const words = empty
    ? slice(state, line.from, Math.min(line.to, line.from + SHOWN))
    : slice(state, from, Math.min(to, from + SHOWN));
  setText("#attached-selection strong", empty ? gettext("Cursor") : gettext("Selection"));
  setText("#attached-selection span", withoutMarks(words) || currentEditor().name);
}

on("editor-changed", (update) => {
  const isOwn = update?.selectionSet && update.view === currentEditor()?.view && update.view.hasFocus;
  if (isOwn) placed.add(currentEditor());
  draw();
});
on("ask-about-selection", () => {
  placed.add(currentEditor());
  draw();
  $("#composer").elements.message.focus();
});
onClick("#attached-selection button", () => {
  placed.delete(currentEditor());
  draw();
  $("#composer").elements.message.focus();
});
