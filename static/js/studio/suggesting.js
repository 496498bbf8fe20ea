// Suggesting. A second editor takes the place of the shared one, with the writer's additions set into a copy of the text.
// So typing is the browser's own, input methods included, and none of it reaches the document.
import { EditorView, Transaction } from "../../vendor/editor.js";
import {
  commentField,
  followComments,
  newCommentPassage,
  setComments,
  setNewCommentPassage,
} from "../editor/comments.js";
import { cursorsAt, positionOf, setCursors } from "../editor/cursors.js";
import { setPassageDraft } from "../editor/passage.js";
import { followSuggestions, setSuggestions, suggestionsIn } from "../editor/suggestions.js";
import { dispatchTransactions, documentChanged, toDocument, tracked, tracking } from "../editor/tracking.js";
import { emit } from "./studio.js";
import { SuggestionSaver } from "./suggestion_saving.js";

const isTyped = (transaction) =>
  transaction.state.field(tracked) !== transaction.startState.field(tracked) &&
  !transaction.annotation(Transaction.remote);

export class Suggester {
  isOn = false;

  /** `extensions` are those that any editor of the document has. */
  constructor(editor, extensions) {
    this.editor = editor;
    const placeOfCursor = (_state, encoded) => {
      const position = positionOf(editor.shared.state, encoded);
      return position === null ? null : this.#fromShared.mapPos(position);
    };
    this.view = new EditorView({
      doc: editor.shared.state.doc,
      dispatchTransactions,
      extensions: [
        tracking,
        cursorsAt(placeOfCursor),
        extensions,
        EditorView.updateListener.of((update) => this.#updated(update)),
      ],
    });
    this.saver = new SuggestionSaver(editor, this.view, () => this.#showMarks());
    this.saver.trackListed();
  }

  get #fromShared() {
    return toDocument(this.view.state).invertedDesc;
  }

  /** Where a range of this editor is in the document. */
  toShared({ from, to }) {
    const mapping = toDocument(this.view.state);
    return { from: mapping.mapPos(from), to: mapping.mapPos(to) };
  }

  /** Shows this editor or the shared one, at the place where the other was. */
  turn(on) {
    const { shared, element } = this.editor;
    const [old, shown] = on ? [shared, this.view] : [this.view, shared];
    const mapping = on ? this.#fromShared : toDocument(this.view.state);
    const passage = old.state.field(newCommentPassage);
    const effects = [
      old.scrollSnapshot().map(mapping),
      setNewCommentPassage.of(passage && followComments([passage], mapping)[0]),
    ];
    this.isOn = on;
    element.replaceChildren(shown.dom);
    shown.dispatch({ selection: old.state.selection.map(mapping), effects });
    if (!on) this.saver.sync();
  }

  /** For after each update of the shared editor. */
  follow({ docChanged, changes, transactions }) {
    if (docChanged) this.view.dispatch(documentChanged(this.view.state, changes));
    for (const effect of transactions.flatMap((each) => each.effects)) {
      if (effect.is(setCursors)) this.view.dispatch({ effects: effect });
      else if (effect.is(setComments)) this.#showMarks();
      else if (effect.is(setSuggestions)) this.saver.listChanged();
      else if (effect.is(setPassageDraft)) {
        const draft = effect.value && followComments([effect.value], this.#fromShared)[0];
        this.view.dispatch({ effects: setPassageDraft.of(draft) });
      }
    }
  }

  #showMarks() {
    const [{ state }, shared, mapping] = [this.view, this.editor.shared.state, this.#fromShared];
    const spans = new Map(state.field(tracked).spans.map((span) => [span.id, span]));
    const suggestions = suggestionsIn(shared).flatMap((each) => {
      if (spans.has(each.id)) return { ...each, ...spans.get(each.id), isTracked: true };
      return this.saver.hasDropped(each.id) ? [] : followSuggestions([each], mapping, state.doc);
    });
    const comments = followComments(shared.field(commentField), mapping);
    this.view.dispatch({ effects: [setSuggestions.of(suggestions), setComments.of(comments)] });
  }

  #updated(update) {
    const isEdited = update.transactions.some(isTyped);
    if (isEdited) this.saver.edited(update);
    if (!this.isOn) return;
    // Others see the cursor of the shared editor.
    if (isEdited || update.selectionSet)
      this.editor.shared.dispatch({ selection: update.state.selection.map(toDocument(update.state)) });
    if (update.docChanged || update.selectionSet) emit("editor-changed", update);
  }
}
