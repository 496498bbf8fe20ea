// Pasting and dropping into prose: formatted text becomes Markdown, and an image is stored with the project.
import { Decoration, EditorView, StateEffect, StateField } from "../../vendor/editor.js";
import { api, upload } from "../api.js";
import { inCode } from "../editor/formatting.js";
import { currentCell } from "../editor/table_cells.js";
import { showProblem, showReport } from "./notices.js";
import { emit, projectId } from "./studio.js";

// Code editors put spans and divs on the clipboard too; their plain text is the better copy.
const FORMATTED = /<(p|h[1-6]|li|table|b|strong|i|em|a|img|blockquote)[\s>]/i;
const hold = StateEffect.define({
  map: ({ value, from, to }, changes) => value.range(changes.mapPos(from, 1), changes.mapPos(to, 1)),
});

/** What was pasted as plain text, while its better form is on the way. */
const pasted = StateField.define({
  create: () => Decoration.none,
  update(ranges, { changes, effects }) {
    const add = effects.filter((effect) => effect.is(hold)).map((effect) => effect.value);
    return ranges.map(changes).update({ add });
  },
});

/** Inserts `first` at once, so that typing can go on and a failure loses nothing, then swaps in the better text. */
async function pasteThen(view, first, better, fallback = first) {
  const { from, to } = view.state.selection.main;
  const insert = view.state.toText(first);
  const mark = Decoration.mark({});
  const selection = { anchor: from + insert.length };
  const effects = hold.of(mark.range(from, selection.anchor));
  view.dispatch({
    changes: { from, to, insert },
    selection,
    effects,
    userEvent: "input.paste",
    scrollIntoView: true,
  });
  const text = await better.catch((error) => {
    showProblem(error.message);
    return fallback;
  });
  for (const cursor = view.state.field(pasted).iter(); cursor.value; cursor.next()) {
    if (cursor.value === mark && view.state.sliceDoc(cursor.from, cursor.to) === insert.toString()) {
      view.dispatch({
        changes: { from: cursor.from, to: cursor.to, insert: text },
        userEvent: "input.paste",
      });
      return;
    }
  }
}

export function insertImages(view, files) {
  for (const file of files) {
    const stored = upload(`/projects/${projectId}/images`, file).then(({ url }) => `![](${url})`);
    emit("saving", pasteThen(view, gettext("[Uploading an image…]"), stored, ""));
  }
}

const imagesIn = (transfer) => [...transfer.files].filter((file) => file.type.startsWith("image/"));

export const pasting = [
  pasted,
  EditorView.domEventHandlers({
    paste({ clipboardData }, view) {
      const html = clipboardData.getData("text/html");
      const plain = clipboardData.getData("text/plain");
      // A cell cannot hold paragraphs, lists or another table.
      const staysPlain = inCode(view.state) || (currentCell(view.state) && /[\n\t|]/.test(plain));
      // Word adds a picture of the copied text, so text goes before images.
      if (plain.trim() && FORMATTED.test(html) && !staysPlain) {
        const converted = api("POST", `/projects/${projectId}/markdown`, { html });
        pasteThen(
          view,
          plain,
          converted.then(({ text, warnings }) => {
            if (warnings.length) showReport(warnings);
            return text.trim() ? plain.match(/^ */)[0] + text.trim() + plain.match(/ *$/)[0] : plain;
          }),
        );
        return true;
      }
      if (plain.trim() && html) return false;
      insertImages(view, imagesIn(clipboardData));
      return imagesIn(clipboardData).length > 0;
    },
    drop(event, view) {
      const images = imagesIn(event.dataTransfer);
      if (images.length) {
        view.dispatch({ selection: { anchor: view.posAtCoords({ x: event.x, y: event.y }, false) } });
        insertImages(view, images);
      }
      return images.length > 0;
    },
  }),
];

/** Left to itself, the editor puts a dropped file's contents into the text, and a pasted file deletes the selection. */
export const ignoreFiles = EditorView.domEventHandlers({
  drop: ({ dataTransfer }) => dataTransfer.files.length > 0,
  paste: ({ clipboardData }) => clipboardData.files.length > 0 && !clipboardData.getData("text/plain"),
});
