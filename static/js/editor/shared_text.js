// An editor's text as a Yjs document, beside a second one that lacks what the server has yet to confirm.
import {
  applyUpdate,
  Doc,
  EditorView,
  encodeStateAsUpdate,
  encodeStateVector,
  isolateHistory,
  Transaction,
  YSyncConfig,
  ySync,
  ySyncAnnotation,
  ySyncFacet,
} from "../../vendor/editor.js";

/** The part of a transaction that marks it as the server's. No filter may change it, or the texts would part. */
export const fromServer = ({ undoable = false } = {}) => ({
  filter: false,
  annotations: [
    Transaction.remote.of(true),
    undoable ? isolateHistory.of("full") : Transaction.addToHistory.of(false),
  ],
});

let applying = null;

/** y-codemirror.next dispatches others' changes as if they were typed here. */
export class SharedView extends EditorView {
  dispatch(...specs) {
    const [spec] = specs;
    if (applying && [spec?.annotations].flat().some((each) => each?.type === ySyncAnnotation))
      super.dispatch({ ...spec, ...applying, annotations: [...spec.annotations, ...applying.annotations] });
    else super.dispatch(...specs);
  }
}

function docOf(state) {
  const doc = new Doc();
  applyUpdate(doc, state);
  return doc;
}

const lackedBy = (doc, other) => encodeStateAsUpdate(other, encodeStateVector(doc));

export class SharedText {
  #shown;
  #confirmed;
  /** The updates that were typed here, until the server has them. */
  unsent = [];

  constructor({ epoch, state }) {
    this.epoch = epoch;
    this.#shown = docOf(state);
    this.#confirmed = docOf(state);
    const config = new YSyncConfig(this.#shown.getText("text"), null);
    this.extension = [ySyncFacet.of(config), ySync];
    this.#shown.on("update", (update, origin) => origin === config && this.unsent.push(update));
  }

  get confirmedText() {
    return this.#confirmed.getText("text").toString();
  }

  confirm(update) {
    applyUpdate(this.#confirmed, update);
  }

  /** Puts an update of the server's into the editor. */
  show(update, options) {
    this.confirm(update);
    applying = fromServer(options);
    try {
      applyUpdate(this.#shown, update);
    } finally {
      applying = null;
    }
  }

  /** What the server's whole state adds. Null if it lacks something that it once confirmed. */
  newIn({ epoch, state }) {
    if (epoch !== this.epoch) return null;
    const server = docOf(state);
    const update = lackedBy(this.#confirmed, server);
    let hasLost = false;
    server.on("update", () => {
      hasLost = true;
    });
    applyUpdate(server, lackedBy(server, this.#confirmed));
    return hasLost ? null : update;
  }
}
