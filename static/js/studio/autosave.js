// Keeps an editor in step with the server: sends what is typed, and takes in what others change.
import { mergeUpdates, toBase64 } from "../../vendor/editor.js";
import { SharedText } from "../editor/shared_text.js";
import { isLive } from "./live_socket.js";
import {
  fetchPage,
  fetchState,
  isRefusal,
  isUnacceptable,
  mergeText,
  RETRY_MS,
  storeUpdates,
  UPDATES_AT_ONCE,
} from "./save_requests.js";
import { emit } from "./studio.js";
import { newUnsavedKey, nextSaveId, storeUnsaved } from "./unsaved.js";

/** Between two saves over HTTP. Over the socket, each key goes at once. */
const PAUSE_MS = 600;
/** Updates from two servers can overtake each other. */
const GAP_MS = 300;
/** A page's suggestions and comments come with its whole text. */
const REFRESH_MS = 1000;
/** Others' keys are drawn together, so that many of them leave time for one's own. */
const DRAW_MS = 20;
const DRAW_UNSEEN_MS = 400;

/** Gives a function that runs `work` once the run under way has ended. Calls that wait together share one run. */
function oneAtATime(work) {
  let running = Promise.resolve();
  let next = null;
  return () => {
    next ??= running.then(() => {
      next = null;
      return work();
    });
    running = next.catch(() => {});
    return next;
  };
}

export class Saver {
  #editor;
  /** Null while the text fits no state of the server's. It is then saved as a text that grew from `#baseText`. */
  #shared = null;
  #baseText;
  /** The text whose answer has not come. It is sent again as it was, so that it counts once. */
  #unanswered = null;
  /** Up to here, every update of the server's is shown or in `#toShow`. */
  #receivedRevision;
  #newestRevision = 0;
  #ownRevision = 0;
  #awaitedRevision = 0;
  /** By revision, the updates that came before an earlier one. */
  #early = new Map();
  #toShow = [];
  /** The revisions that this tab asked for without typing them, such as a rewrite. Undo takes them back. */
  #askedFor = new Set();
  #asking = 0;
  #needsState = false;
  #isFetchingState = false;
  #isDrawDue = false;
  #isKept = false;
  #timers = {};
  /** The newest revision that the editor shows. */
  revision;
  unsavedKey;
  failure = null;

  /** Without a `state`, the editor works all the same, and gets one when it can. */
  constructor(editor, page, state) {
    this.#editor = editor;
    this.#baseText = page.text;
    this.revision = this.#receivedRevision = page.revision;
    this.unsavedKey = newUnsavedKey(page.id);
    if (state) this.#attach(state);
    else this.soon();
  }

  get isSaved() {
    if (this.#shared) return !this.#shared.unsent.length;
    return !this.#unanswered && this.#editor.text === this.#baseText;
  }

  /** A change that nobody typed, such as a finished draft, is on its way into the editor. */
  get isBehind() {
    return this.#awaitedRevision > this.revision;
  }

  /** The text without what is unsaved. */
  get savedText() {
    return this.#shared?.confirmedText ?? this.#baseText;
  }

  /** For after a change in the editor. */
  soon() {
    if (this.#shared && isLive() && !this.failure) this.#exchange();
    else this.#after("save", PAUSE_MS, this.#exchange);
  }

  /** Resolves once all is saved and `revision` is that of the editor's text, or that has failed. */
  async sync() {
    await this.#exchange();
    if (this.#ownRevision > this.#receivedRevision && !this.failure) await this.catchUp();
    await this.#allShown();
  }

  catchUp() {
    this.#needsState = true;
    return this.#exchange();
  }

  /** An update from the live socket, in the order in which it came. */
  receive({ epoch, revision, update, typed, span }) {
    if (!update || epoch !== this.#shared?.epoch) {
      if (revision > this.#receivedRevision || epoch !== this.#shared?.epoch) this.#catchUpSoon();
    } else if (revision > this.#receivedRevision) {
      this.#early.set(revision, { update, typed, span });
      this.#acceptInOrder();
      this.hearOf(revision, { awaited: !typed });
    }
  }

  hearOf(revision, { askedFor = false, awaited = askedFor } = {}) {
    if (awaited) this.#awaitedRevision = Math.max(this.#awaitedRevision, revision);
    this.#newestRevision = Math.max(this.#newestRevision, revision);
    if (askedFor) this.#askedFor.add(revision);
    const wanted = this.#newestRevision;
    if (wanted <= this.#receivedRevision) return;
    this.#after("gap", GAP_MS, () =>
      wanted > this.#receivedRevision ? this.#catchUpSoon() : this.hearOf(0),
    );
  }

  /** Makes a request that changes the text, so that Undo can take the change back. Gives the answer. */
  async askFor(request) {
    // If the request changes nothing, its answer has the revision that was there, which may be another's.
    if (!isLive()) await this.catchUp();
    await this.sync();
    const before = this.#receivedRevision;
    this.#asking++;
    try {
      const answer = await request();
      if (answer?.id === this.#editor.id)
        this.hearOf(answer.revision, { askedFor: answer.revision > before });
      return answer;
    } finally {
      this.#asking--;
      this.#show();
    }
  }

  /** For what is on the page besides the text: suggestions, comments, drafts and the language. */
  refresh = oneAtATime(async () => {
    try {
      await this.sync();
      const page = await fetchPage(this.#editor.id);
      // The page's places are in its own text, so the editor must have that.
      if (page.revision > this.#receivedRevision) await this.catchUp();
      await this.#allShown();
      this.#editor.showPage(page);
      emit("editor-changed");
    } catch (error) {
      if (!isRefusal(error)) this.#after("refresh", RETRY_MS, this.refresh);
    }
  });

  refreshSoon() {
    this.#after("refresh", REFRESH_MS, this.refresh);
  }

  /** Gives up the typing that is not saved. */
  discard() {
    this.#detach();
    this.#unanswered = null;
    this.#editor.replaceText(this.#baseText);
    this.keepInBrowser();
    this.#exchange();
  }

  /** Gives whether the browser had room. */
  keepInBrowser() {
    if (this.isSaved && !this.#isKept) return true;
    this.#isKept = !this.isSaved;
    if (this.isSaved) return storeUnsaved(this.unsavedKey, null);
    const { name, text } = this.#editor;
    return storeUnsaved(this.unsavedKey, {
      name,
      text,
      base: { text: this.savedText },
      unanswered: this.#unanswered,
      epoch: this.#shared?.epoch,
      updates: this.#shared?.unsent.map(toBase64),
      refused: isRefusal(this.failure),
    });
  }

  #after(name, delay, work) {
    this.#timers[name] ||= setTimeout(() => {
      this.#timers[name] = 0;
      work();
    }, delay);
  }

  #catchUpSoon() {
    this.#needsState = true;
    this.#after("state", this.failure ? RETRY_MS : 0, this.#exchange);
  }

  #exchange = oneAtATime(async () => {
    try {
      if (this.#shared && this.#needsState) await this.#takeInState();
      if (this.#shared) await this.#sendUpdates();
      if (!this.#shared) await this.#sendText();
      this.failure = null;
    } catch (error) {
      this.failure = error;
      const isFinal = isUnacceptable(error) || (isRefusal(error) && error.status === 404);
      if (!isFinal) this.#after("retry", RETRY_MS, this.#exchange);
    }
    // Storing a long text blocks typing, so it is done only on trouble and on leaving.
    if (this.failure || document.hidden || this.#isKept) this.keepInBrowser();
    emit("editor-changed");
  });

  async #sendUpdates() {
    const { epoch, unsent } = this.#shared;
    try {
      for (let left = unsent.length; left > 0; left -= UPDATES_AT_ONCE) {
        const batch = unsent.slice(0, UPDATES_AT_ONCE);
        const { revision, is_new, update } = await storeUpdates(this.#editor.id, epoch, batch);
        if (unsent !== this.#shared?.unsent) return;
        unsent.splice(0, batch.length);
        this.#shared.confirm(update);
        this.#ownRevision = revision;
        if (is_new) this.receive({ epoch, revision, update, typed: true });
        this.hearOf(revision);
      }
    } catch (error) {
      if (!isUnacceptable(error)) throw error;
      this.#detach();
    }
  }

  async #sendText() {
    if (!this.isSaved) {
      this.#unanswered ??= { text: this.#editor.text, save_id: nextSaveId() };
      const sent = this.#unanswered;
      await mergeText(this.#editor.id, this.#baseText, sent).catch((error) => {
        if (isUnacceptable(error)) this.#unanswered = null;
        throw error;
      });
      [this.#baseText, this.#unanswered, this.revision] = [sent.text, null, 0];
    }
    this.#needsState = false;
    const state = this.isSaved && (await fetchState(this.#editor.id));
    if (state && this.isSaved && !this.#editor.isComposing) this.#attach(state);
    else this.soon();
  }

  async #takeInState() {
    this.#needsState = false;
    // Meanwhile no update is accepted, or the state would seem to have lost it.
    this.#isFetchingState = true;
    try {
      const state = await fetchState(this.#editor.id);
      const update = this.#shared?.newIn(state);
      if (update) this.#accept({ update }, state.revision);
      else this.#detach();
    } catch (error) {
      this.#needsState = true;
      throw error;
    } finally {
      this.#isFetchingState = false;
      this.#acceptInOrder();
    }
  }

  #attach(state) {
    const shared = new SharedText(state);
    this.#editor.replaceText(shared.confirmedText);
    this.#editor.bind(shared.extension);
    this.#shared = shared;
    this.revision = this.#receivedRevision = state.revision;
    this.#newestRevision = this.#ownRevision = this.#awaitedRevision = 0;
    if (this.#baseText !== shared.confirmedText) this.refreshSoon();
    this.#baseText = "";
  }

  #detach() {
    this.#baseText = this.savedText;
    this.#shared = null;
    this.#toShow = [];
    this.#early.clear();
    this.#askedFor.clear();
    this.#editor.bind([]);
  }

  #acceptInOrder() {
    if (this.#isFetchingState) return;
    for (let next = this.#receivedRevision + 1; this.#early.has(next); next++)
      this.#accept(this.#early.get(next), next);
    for (const revision of this.#early.keys())
      if (revision <= this.#receivedRevision) this.#early.delete(revision);
  }

  #accept({ update, typed, span }, last) {
    this.#toShow.push({ update, first: this.#receivedRevision + 1, last, typed });
    this.#receivedRevision = last;
    if (!typed || (span && this.#editor.isInView(...span))) this.#showSoon();
    else this.#after("drawUnseen", DRAW_UNSEEN_MS, () => this.#showSoon());
  }

  #showSoon() {
    this.#isDrawDue = Boolean(this.#timers.draw);
    if (!this.#isDrawDue) this.#show();
  }

  #isAskedFor({ first, last, typed }) {
    for (let revision = first; revision <= last; revision++) if (!this.#askedFor.has(revision)) return false;
    return first <= last && !typed;
  }

  #show() {
    if (!this.#toShow.length) return;
    this.#after("draw", DRAW_MS, () => this.#isDrawDue && this.#show());
    // A change under an input method would commit its half-typed letters.
    this.#isDrawDue = this.#editor.isComposing || this.#asking > 0;
    if (this.#isDrawDue) return;
    while (this.#toShow.length) {
      const undoable = this.#isAskedFor(this.#toShow[0]);
      const end = this.#toShow.findIndex((each) => this.#isAskedFor(each) !== undoable);
      const together = this.#toShow.splice(0, end < 0 ? this.#toShow.length : end);
      this.revision = together.at(-1).last;
      this.#shared.show(mergeUpdates(together.map(({ update }) => update)), { undoable });
    }
    emit("editor-changed");
  }

  async #allShown() {
    for (this.#show(); this.#toShow.length; this.#show())
      await new Promise((resolve) => setTimeout(resolve, DRAW_MS));
  }
}
