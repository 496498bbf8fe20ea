// Keeps a sheet in step with the server: saves what was typed, and takes in what others changed.
import { api } from "../api.js";
import { emit, memberId } from "./studio.js";
import { keepUnsaved, nextSaveId, takeUnsaved } from "./unsaved.js";

const PAUSE_MS = 600;
export const RETRY_MS = 3000;
const TIMEOUT_MS = 10_000;

/** The document or the right to edit it is gone. A proxy's 403 or 404 has no `detail`. */
export const isRefusal = (error) => [403, 404].includes(error?.status) && Boolean(error.body.detail);

export class Saver {
  #sheet;
  #newestRevision = 0;
  /** The revisions that this tab asked for without typing them, such as a rewrite. */
  #askedFor = new Set();
  /** The save whose answer has not come. It is sent again as it was, so that it counts once. */
  #unanswered = null;
  #recoversOnceSaved = false;
  #timer = 0;
  #timeout = TIMEOUT_MS;
  #queue = Promise.resolve();
  outdated = false;
  conflict = null;
  failure = null;

  constructor(sheet, { text, revision }) {
    this.#sheet = sheet;
    /** The text and revision that the sheet's text grew from. */
    this.base = { text, revision };
  }

  /** While a save is unanswered, the server may have another text, even if the sheet is back at its base. */
  get isSaved() {
    const { text } = this.base;
    return (
      !this.#unanswered && this.#sheet.view.state.doc.length === text.length && this.#sheet.text === text
    );
  }

  get isBehind() {
    return this.#newestRevision > this.base.revision;
  }

  /** Saves what closed tabs could not, one after another. */
  recover() {
    this.#recoversOnceSaved = false;
    return this.#enqueue(async () => {
      while (this.isSaved) {
        const unsaved = await takeUnsaved(this.#sheet.id, () => this.isSaved);
        if (!unsaved) break;
        this.#newestRevision = Math.max(this.#newestRevision, this.base.revision);
        this.base = unsaved.base;
        this.#unanswered = unsaved.unanswered;
        this.#sheet.rebase(this.#sheet.text, unsaved.text);
        this.outdated = true;
        await this.#exchange();
      }
      this.#recoversOnceSaved = !this.isSaved;
    });
  }

  soon(delay = PAUSE_MS) {
    this.#timer ||= setTimeout(() => this.sync(), delay);
  }

  hearOf(revision, { askedFor = false } = {}) {
    this.#newestRevision = Math.max(this.#newestRevision, revision);
    if (askedFor) this.#askedFor.add(revision);
    // After the request under way, which may be the very save that this is news of.
    this.#queue.then(() => this.isBehind && this.sync());
  }

  /** Makes a request that changes the text, so that Undo can take the change back. Gives the answer. */
  askFor(request) {
    return this.#enqueue(async () => {
      // If the request changes nothing, its answer has the revision that was there, which may be another's.
      this.outdated = true;
      await this.#exchange();
      const answer = await request();
      if (answer?.id === this.#sheet.id) this.hearOf(answer.revision, { askedFor: true });
      return answer;
    });
  }

  /** For what can change without a new revision: suggestions, drafts and the language. */
  refresh() {
    this.outdated = true;
    return this.sync();
  }

  /** `keep` settles a conflict: "mine" or "theirs". */
  sync(keep) {
    clearTimeout(this.#timer);
    this.#timer = 0;
    return this.#enqueue(() => this.#exchange(keep));
  }

  /** Gives up the typing that is not saved. */
  discard() {
    this.#unanswered = null;
    this.#sheet.rebase(this.#sheet.text, this.base.text);
    this.keepInBrowser();
  }

  /** Gives whether the browser had room. */
  keepInBrowser() {
    const { id, name, text } = this.#sheet;
    const unsaved = { name, text, base: this.base, unanswered: this.#unanswered };
    return keepUnsaved(id, this.isSaved ? null : { ...unsaved, refused: isRefusal(this.failure) });
  }

  /** One request at a time. */
  #enqueue(work) {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  async #exchange(keep) {
    if (this.isSaved && !(this.isBehind || this.outdated || this.failure || this.conflict)) return;
    const again = this.#unanswered;
    const text = again?.text ?? this.#sheet.text;
    const saves = !this.isSaved;
    this.outdated = false;
    try {
      const page = await (saves ? this.#save(text, keep) : this.#request("GET"));
      // A change under an input method would commit its half-typed letters.
      while (page.text !== text && this.#sheet.view.composing)
        await new Promise((resolve) => setTimeout(resolve, 100));
      const askedFor = !keep && this.#isAllAskedFor(this.base.revision + 1, page.revision - (saves ? 1 : 0));
      this.base = { text: page.text, revision: page.revision };
      this.#unanswered = this.failure = this.conflict = null;
      this.#sheet.takeIn(text, page, { askedFor });
    } catch (error) {
      const needsAnotherText = [409, 413, 422].includes(error.status);
      if (needsAnotherText) this.#unanswered = null;
      else if (!(isRefusal(error) && error.status === 404)) this.soon(RETRY_MS);
      this.failure = error.status === 409 ? null : error;
      if (error.status === 409) this.conflict = error.body;
    }
    // Storing a long text blocks typing, so it is done only on trouble and on leaving.
    if (this.failure || this.conflict || document.hidden) this.keepInBrowser();
    else keepUnsaved(this.#sheet.id, null);
    emit("sheet-changed");
    if (this.#recoversOnceSaved && this.isSaved) this.recover();
    if (again && !this.#unanswered && !this.failure) await this.#exchange();
  }

  #isAllAskedFor(first, last) {
    for (let revision = first; revision <= last; revision++) if (!this.#askedFor.has(revision)) return false;
    return first <= last;
  }

  async #save(text, keep) {
    this.#unanswered ??= { text, save_id: nextSaveId() };
    if (document.hidden) this.keepInBrowser();
    const body = {
      ...this.#unanswered,
      base_revision: this.base.revision,
      autosave: true,
      member_id: memberId,
    };
    try {
      return await this.#request("PUT", body);
    } catch (error) {
      if (error.status !== 409) throw error;
      return this.#request("PUT", { ...body, base_text: this.base.text, keep });
    }
  }

  /** A request that hangs would hold up every later save. Each wait is longer, so that a slow line gets through. */
  async #request(method, body) {
    const controller = new AbortController();
    const timer = setTimeout(() => {
      this.#timeout *= 2;
      controller.abort();
    }, this.#timeout);
    try {
      return await api(method, `/documents/${this.#sheet.id}`, body, controller.signal);
    } finally {
      clearTimeout(timer);
    }
  }
}
