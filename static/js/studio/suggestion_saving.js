// Keeping a writer's tracked changes and the server's suggestions the same. Until one is saved, the browser has a copy.
import { api } from "../api.js";
import { toCodePoints } from "../editor/offsets.js";
import { suggestionsIn } from "../editor/suggestions.js";
import { newId, retrack, track, trackedSuggestions, untrack } from "../editor/tracking.js";
import { showProblem } from "./notices.js";
import { emit, notes, on } from "./studio.js";

const PAUSE_MS = 600;
const RETRY_MS = 2000;
const CONTEXT = 40;
const NOTE = "suggestion:";
/** The ids of those that an editor in this tab has yet to save. */
const held = new Set();

const readsAs = (one, other) => ["old", "new", "group"].every((name) => one?.[name] === other?.[name]);
const willPass = ({ status }) => [0, 401, 409, 429].includes(status) || status >= 500;
const unless = (statuses) => (error) => {
  if (!statuses.includes(error.status)) throw error;
};
const fetchSuggestion = (id) => api("GET", `/suggestions/${id}`).catch(unless([404]));
const withdraw = (id) => api("DELETE", `/suggestions/${id}`).catch(unless([404, 409]));
const wholeCharacters = (text) => text.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");

/** What was typed into a suggestion after the text that was accepted. */
function typedSince(accepted, typed) {
  const [old, characters] = [[...accepted], [...typed]];
  const same = characters.findIndex((character, index) => character !== old[index]);
  return same < 0 ? "" : characters.slice(same).join("");
}

export class SuggestionSaver {
  #unsaved = new Set();
  /** An answer that was on its way may still list these. */
  #gone = new Set();
  #queue = Promise.resolve();
  #timer = 0;
  #refusal = "";
  hasFailed = false;

  /** `showMarks` draws the server's suggestions again. */
  constructor(editor, view, showMarks) {
    Object.assign(this, { editor, view, showMarks });
  }

  get isSaved() {
    return !this.#unsaved.size;
  }

  get #tracked() {
    return trackedSuggestions(this.view.state);
  }

  /** Whether the writer has taken it back, or it is settled, though the server's last list has it. */
  hasDropped(id) {
    return this.#unsaved.has(id) || this.#gone.has(id);
  }

  listChanged() {
    if (!this.view.composing) this.trackListed();
    this.soon(this.isSaved ? 0 : PAUSE_MS);
  }

  edited({ startState, state }) {
    const [before, now] = [startState, state].map(trackedSuggestions);
    for (const id of new Set([...before.keys(), ...now.keys()]))
      if (!readsAs(before.get(id), now.get(id))) this.#hold(id);
    this.soon(PAUSE_MS);
  }

  soon(delay) {
    this.#timer ||= setTimeout(() => this.sync(), delay);
  }

  sync() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    this.#queue = this.#queue.then(async () => {
      try {
        await this.#saveAll();
        await this.#takeIn();
        this.hasFailed = false;
        this.#refusal = "";
      } catch (error) {
        this.hasFailed = true;
        if (willPass(error)) this.soon(RETRY_MS);
        else if (error.message !== this.#refusal) {
          this.#refusal = error.message;
          showProblem(error.message);
        }
      }
      emit("editor-changed");
    });
    return this.#queue;
  }

  #hold(id) {
    for (const ids of [this.#unsaved, held]) ids.add(id);
    notes.set(NOTE + id, { documentId: this.editor.id, body: this.#bodyOf(id) });
  }

  #release(id) {
    for (const ids of [this.#unsaved, held]) ids.delete(id);
    notes.set(NOTE + id, null);
  }

  /** Null for one that changes nothing any more. */
  #bodyOf(id) {
    const suggestion = this.#tracked.get(id);
    if (suggestion?.old === suggestion?.new) return null;
    const { from, old, group } = suggestion;
    const slice = (from, to) => wholeCharacters(this.editor.shared.state.sliceDoc(Math.max(from, 0), to));
    const to = from + old.length;
    const around = { before: slice(from - CONTEXT, from), after: slice(to, to + CONTEXT) };
    return { id, group, start: from, old, new: suggestion.new, ...around };
  }

  async #saveAll() {
    // A half-composed word is not yet the writer's.
    if (this.view.composing) return this.soon(PAUSE_MS);
    // When two have become one, that is saved before the other goes.
    const ids = [...this.#unsaved].sort((a, b) => this.#tracked.has(b) - this.#tracked.has(a));
    for (const id of ids) {
      const body = this.#bodyOf(id);
      if (body) await this.#save(body);
      else await withdraw(id);
      if (!this.#tracked.has(id)) this.#gone.add(id);
      if (readsAs(body, this.#bodyOf(id))) this.#release(id);
    }
  }

  async #save(body) {
    const start = toCodePoints(this.editor.text, body.start);
    try {
      await api("POST", `/documents/${this.editor.id}/suggestions`, { ...body, start });
    } catch (error) {
      const stored = error.status === 409 && (await fetchSuggestion(body.id));
      if (!stored || stored.status === "open" || this.view.composing) throw error;
      this.#outlive(stored);
    }
  }

  /** It was settled while the writer typed on in it. What nobody has seen yet becomes a new suggestion. */
  #outlive({ id, status, new: accepted }) {
    const [{ state }, suggestion, keptAs] = [this.view, this.#tracked.get(id), newId()];
    if (!suggestion) return;
    const keep = typedSince(accepted, suggestion.new).length;
    this.view.dispatch(
      status === "accepted" ? untrack(state, id, { keep, keptAs }) : retrack(state, id, keptAs),
    );
    this.#release(id);
    this.#hold(keptAs);
    this.soon(0);
  }

  /** What was settled goes, and what the writer suggested earlier or in another tab comes. */
  async #takeIn() {
    const listed = () => suggestionsIn(this.editor.shared.state).filter((each) => each.own);
    const listedAs = (id) => listed().find((each) => each.id === id);
    for (const [id, suggestion] of this.#tracked) {
      if (this.#unsaved.has(id) || readsAs(suggestion, listedAs(id))) continue;
      // The list may be older than the last save.
      const stored = await fetchSuggestion(id);
      const isOver = stored?.status !== "open";
      const isChanged = readsAs(stored, listedAs(id)) && !readsAs(stored, this.#tracked.get(id));
      if (this.view.composing) return this.soon(PAUSE_MS);
      if (this.#unsaved.has(id) || !this.#tracked.has(id) || !(isOver || isChanged)) continue;
      if (stored && isOver) this.#gone.add(id);
      this.view.dispatch(untrack(this.view.state, id));
    }
    if (!this.view.composing) this.trackListed();
  }

  trackListed() {
    const known = this.#tracked;
    for (const each of suggestionsIn(this.editor.shared.state)) {
      if (!each.own || known.has(each.id) || this.hasDropped(each.id)) continue;
      const transaction = track(this.view.state, each);
      if (transaction) this.view.dispatch(transaction);
    }
    this.showMarks();
  }
}

/** Saves what a closed tab left. If its place is gone, the words are offered at the document's end. */
async function recover(id, { documentId, body }) {
  if (!body) return withdraw(id);
  const save = (changes) => api("POST", `/documents/${documentId}/suggestions`, { ...body, ...changes });
  if (await save().catch(unless([409]))) return;
  const stored = await fetchSuggestion(id);
  const words = stored?.status === "accepted" ? typedSince(stored.new, body.new) : body.new;
  const again = { id: stored && stored.status !== "open" ? newId() : id, new: words };
  if (stored?.status === "accepted") Object.assign(again, { old: "", before: stored.new });
  if ((again.old ?? body.old) === words || (await save(again).catch(unless([409]))) || !words) return;
  const { text } = await api("GET", `/documents/${documentId}`);
  await save({ ...again, old: "", before: "", after: "", start: toCodePoints(text, text.length) });
}

on("connected", async () => {
  for (const name of notes.names(NOTE)) {
    const [id, note] = [name.slice(NOTE.length), notes.get(name)];
    if (!note || held.has(id)) continue;
    // One that is refused stays, for when its document is back from the bin.
    await recover(id, note).then(
      () => held.has(id) || notes.set(name, null),
      () => {},
    );
  }
});
