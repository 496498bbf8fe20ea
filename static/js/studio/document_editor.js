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
  keymap,
  placeholder,
  search,
  searchKeymap,
  Transaction,
} from "../../vendor/editor.js";
import { appearance, grammarOf } from "../editor/appearance.js";
import { commentField, followComments, newCommentPassage, setComments } from "../editor/comments.js";
import { cursorsAt, positionOf, setCursors, sharedSelection } from "../editor/cursors.js";
import { formattingKeys } from "../editor/formatting.js";
import { insertMenu } from "../editor/insert_menu.js";
import { changesBetween, toCodePoints, toUnits } from "../editor/offsets.js";
import { passageDraft } from "../editor/passage.js";
import { fromServer, SharedView } from "../editor/shared_text.js";
import { followSuggestions, setSuggestions, suggestionField } from "../editor/suggestions.js";
import { Saver } from "./autosave.js";
import { ignoreFiles, pasting } from "./paste.js";
import { emit, isViewer } from "./studio.js";
import { Suggester } from "./suggesting.js";

const VIEW_MARGIN = 2000;
const isTyped = (transaction) => transaction.docChanged && !transaction.annotation(Transaction.remote);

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

export class DocumentEditor {
  #sharing = new Compartment();
  #grammar = new Compartment();
  #hasCursor = false;
  /** Null until the writer first suggests. */
  suggester = null;
  element = document.createElement("div");

  constructor(page, state) {
    const { id, name, kind, text } = page;
    Object.assign(this, { id, name, kind });
    this.shared = new SharedView({
      doc: text,
      parent: this.element,
      extensions: [
        this.#sharing.of([]),
        cursorsAt(positionOf),
        this.#editing([]),
        // The first stops typing, and the second the commands that do not ask.
        isViewer ? [EditorState.readOnly.of(true), EditorState.changeFilter.of(() => false)] : [],
        isViewer ? [] : placeholder(gettext("Start typing, or say below what should be written.")),
        EditorView.updateListener.of((update) => {
          if (update.transactions.some(isTyped)) this.saver.soon();
          this.suggester?.follow(update);
          this.#hasCursor ||= update.view.hasFocus;
          if (update.view === this.view && (update.docChanged || update.selectionSet))
            emit("editor-changed", update);
        }),
      ],
    });
    this.saver = new Saver(this, page, state);
    this.showPage(page);
  }

  #editing(grammar) {
    const { kind } = this;
    return [
      suggestionField,
      commentField,
      newCommentPassage,
      passageDraft,
      appearance(kind, gettext("Document")),
      kind === "code"
        ? [this.#grammar.of(grammar), keymap.of([indentWithTab])]
        : [formattingKeys, insertMenu, pasting],
      ignoreFiles,
      history(),
      drawSelection(),
      search({ top: true }),
      searchPhrases,
      EditorState.allowMultipleSelections.of(true),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
    ];
  }

  /** The editor on show. While the writer is suggesting, its text and positions are not the document's. */
  get view() {
    return this.suggester?.isOn ? this.suggester.view : this.shared;
  }

  suggest(on) {
    if (on === (this.view !== this.shared)) return;
    const notice = EditorView.updateListener.of(({ view }) => {
      this.#hasCursor ||= view.hasFocus;
    });
    this.suggester ??= new Suggester(this, [
      this.#editing(this.#grammar.get(this.shared.state) ?? []),
      notice,
    ]);
    this.suggester.turn(on);
  }

  get text() {
    return this.shared.state.doc.toString();
  }

  get isComposing() {
    return this.view.composing;
  }

  /** Roughly, for a range in the server's code points. */
  isInView(start, end) {
    const { from, to } = this.view.viewport;
    return !this.element.hidden && start <= to + VIEW_MARGIN && end >= from - VIEW_MARGIN;
  }

  get isEmpty() {
    return !/\S/.test(this.shared.state.sliceDoc(0, 10_000));
  }

  /** The selection as the API wants it. Right only when all is saved. */
  get selection() {
    return this.rangeOf(this.view.state.selection.main);
  }

  rangeOf(range) {
    const { from, to } = this.suggester?.isOn ? this.suggester.toShared(range) : range;
    const { text } = this;
    return { start: toCodePoints(text, from), end: toCodePoints(text, to), revision: this.saver.revision };
  }

  /** A cursor that the writer has never placed is at the end. */
  ensureCursor() {
    if (!this.#hasCursor)
      this.view.dispatch({ selection: { anchor: this.view.state.doc.length }, scrollIntoView: true });
  }

  /** For others to see, once the writer has placed it. */
  get sharedCursor() {
    return this.#hasCursor ? sharedSelection(this.shared.state) : {};
  }

  showCursors(cursors) {
    this.shared.dispatch({ effects: setCursors.of(cursors) });
  }

  /** Connects the editor to a Yjs text that reads as it does, or to none. */
  bind(extension) {
    this.shared.dispatch({ effects: this.#sharing.reconfigure(extension) });
  }

  /** For while it is connected to none. */
  replaceText(text) {
    if (text !== this.text)
      this.shared.dispatch({ changes: changesBetween(this.text, text), ...fromServer() });
  }

  /** Shows what the server has on the page besides the text. The editor may have moved on from its text. */
  showPage({ text, revision, suggestions, comments, drafts, language }) {
    this.pageRevision = revision;
    this.hasMarks = suggestions.length + comments.length + drafts.length > 0;
    const since = suggestions.length + comments.length ? changesBetween(text, this.text) : null;
    this.drafts = drafts;
    const place = (each) => ({ ...each, from: toUnits(text, each.start), to: toUnits(text, each.end) });
    if (comments.length || this.shared.state.field(commentField).length) {
      const followed = followComments(comments.map(place), since);
      this.shared.dispatch({ effects: setComments.of(followed) });
    }
    const shown = followSuggestions(suggestions.map(place), since, this.shared.state.doc);
    if (shown.length || this.shared.state.field(suggestionField).length) {
      this.shared.dispatch({ effects: setSuggestions.of(shown) });
    }
    if (this.kind === "code" && language !== this.language) {
      this.language = language;
      grammarOf(language).then((grammar) => {
        for (const view of [this.shared, this.suggester?.view])
          view?.dispatch({ effects: this.#grammar.reconfigure(grammar) });
      });
    }
  }
}
