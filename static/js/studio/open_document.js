// One open document: its editor, and how the server's text gets into it.
import {
  Compartment,
  defaultKeymap,
  drawSelection,
  EditorState,
  EditorView,
  history,
  historyKeymap,
  indentWithTab,
  isolateHistory,
  keymap,
  placeholder,
  search,
  searchKeymap,
  Transaction,
} from "../../vendor/editor.js";
import { appearance, grammarOf } from "../editor/appearance.js";
import { commentField, followComments, newCommentPassage, setComments } from "../editor/comments.js";
import { formattingKeys } from "../editor/formatting.js";
import { changesBetween, toCodePoints, toUnits } from "../editor/offsets.js";
import { passageDraft } from "../editor/passage.js";
import { followSuggestions, setSuggestions, suggestionField } from "../editor/suggestions.js";
import { Saver } from "./autosave.js";
import { ignoreFiles, pasting } from "./paste.js";
import { emit, isViewer } from "./studio.js";

const searchPhrases = EditorState.phrases.of({
  Find: gettext("Find"),
  Replace: gettext("Replace with"),
  next: gettext("Next"),
  previous: gettext("Previous"),
  all: gettext("Select all"),
  "match case": gettext("Match case"),
  regexp: gettext("Pattern"),
  "by word": gettext("Whole word"),
  replace: gettext("Replace"),
  "replace all": gettext("Replace all"),
  close: gettext("Close"),
});

export class Sheet {
  #grammar = new Compartment();
  #hasCursor = false;
  element = document.createElement("div");

  constructor(page) {
    const { id, name, kind, text } = page;
    Object.assign(this, { id, name, kind });
    this.view = new EditorView({
      doc: text,
      parent: this.element,
      extensions: [
        suggestionField,
        commentField,
        newCommentPassage,
        passageDraft,
        appearance(kind, gettext("Document")),
        kind === "code" ? [this.#grammar.of([]), keymap.of([indentWithTab])] : [formattingKeys, pasting],
        ignoreFiles,
        // The first stops typing, and the second the commands that do not ask.
        isViewer ? [EditorState.readOnly.of(true), EditorState.changeFilter.of(() => false)] : [],
        history(),
        drawSelection(),
        search({ top: true }),
        searchPhrases,
        EditorState.allowMultipleSelections.of(true),
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
        isViewer ? [] : placeholder(gettext("Start typing, or say below what should be written.")),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) this.saver.soon();
          const [before, after] = [update.startState, update.state].map(
            (state) => state.field(suggestionField).length,
          );
          // The typing may be undone before it is saved, and the server would then still have the suggestion.
          if (update.docChanged && after < before) this.saver.outdated = true;
          this.#hasCursor ||= update.view.hasFocus;
          if (update.docChanged || update.selectionSet) emit("sheet-changed", update);
        }),
      ],
    });
    this.saver = new Saver(this, page);
    this.takeIn(text, page);
  }

  get text() {
    return this.view.state.doc.toString();
  }

  get isEmpty() {
    return !/\S/.test(this.view.state.sliceDoc(0, 10_000));
  }

  /** The selection as the API wants it. Right only when all is saved. */
  get selection() {
    return this.rangeOf(this.view.state.selection.main);
  }

  rangeOf({ from, to }) {
    const { text, revision } = this.saver.base;
    return { start: toCodePoints(text, from), end: toCodePoints(text, to), revision };
  }

  /** A cursor that the writer has never placed is at the end. */
  ensureCursor() {
    if (!this.#hasCursor)
      this.view.dispatch({ selection: { anchor: this.view.state.doc.length }, scrollIntoView: true });
  }

  /**
   * Changes the text from `before` to `after`, around whatever has been typed since it was `before`.
   * Undo passes over the change, unless it was asked for in this tab.
   */
  rebase(before, after, { askedFor = false } = {}) {
    if (before === after) return;
    const changes = changesBetween(before, after).map(changesBetween(before, this.text));
    const annotations = askedFor ? isolateHistory.of("full") : Transaction.addToHistory.of(false);
    this.view.dispatch({ changes, annotations, filter: false });
  }

  /** Takes in the server's answer, whose text grew from `sent`. */
  takeIn(sent, { text, suggestions, comments, drafts, language }, { askedFor } = {}) {
    this.rebase(sent, text, { askedFor });
    this.drafts = drafts;
    const place = (each) => ({ ...each, from: toUnits(text, each.start), to: toUnits(text, each.end) });
    if (comments.length || this.view.state.field(commentField).length) {
      const followed = followComments(comments.map(place), changesBetween(text, this.text));
      this.view.dispatch({ effects: setComments.of(followed) });
    }
    const placed = suggestions.map(place);
    const shown = placed.length
      ? followSuggestions(placed, changesBetween(text, this.text), this.view.state.doc)
      : [];
    if (shown.length || this.view.state.field(suggestionField).length) {
      this.view.dispatch({ effects: setSuggestions.of(shown) });
    }
    if (this.kind === "code" && language !== this.language) {
      this.language = language;
      grammarOf(language).then((grammar) =>
        this.view.dispatch({ effects: this.#grammar.reconfigure(grammar) }),
      );
    }
  }
}
