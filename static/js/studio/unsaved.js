// Typing that the server does not have yet, kept in the browser under a key for each tab and document.
import { fromBase64 } from "../../vendor/editor.js";
import { isUnacceptable, mergeText, storeUpdates, UPDATES_AT_ONCE } from "./save_requests.js";
import { emit, isViewer, memberId, notes } from "./studio.js";

const tab = crypto.getRandomValues(new Uint32Array(2)).join("-");
const watchedTabs = new Set([tab]);

// Held for as long as this tab lives. Browsers offer locks only on localhost and over https.
navigator.locks?.request(tab, () => new Promise(() => {}));
let count = 0;

export const nextSaveId = () => `${tab}:${++count}`;
export const newUnsavedKey = (id) => `unsaved:${id}:${tab}:${++count}`;

/** Each has `maySave`, which is false if it was typed before a removal from the project or a demotion. */
export function unsavedTexts() {
  return notes.names("unsaved:").map((key) => {
    const [, id, from] = key.split(":");
    const { member = memberId, ...unsaved } = notes.get(key) ?? {};
    return { ...unsaved, key, id, tab: from, maySave: member === memberId && !isViewer };
  });
}

/** Null removes it. Gives whether the browser had room. */
export function storeUnsaved(key, unsaved) {
  const kept = notes.set(key, unsaved && { member: memberId, count: ++count, ...unsaved });
  emit("unsaved-changed");
  return kept;
}

/** Those that may be saved, and that no editor is at work on, here or in another tab. */
export async function leftBehind(isInUse) {
  const open = (await navigator.locks?.query())?.held.map((lock) => lock.name) ?? [];
  return unsavedTexts().filter(
    (each) => each.maySave && (each.tab === tab ? !isInUse(each.key) : !open.includes(each.tab)),
  );
}

/** Two tabs may do this at once, or one again after a failure: each part counts once. */
export async function saveLeftBehind({ id, tab: from, count = 0, epoch, updates, base, text, unanswered }) {
  try {
    for (let start = 0; start < updates?.length; start += UPDATES_AT_ONCE)
      await storeUpdates(id, epoch, updates.slice(start, start + UPDATES_AT_ONCE).map(fromBase64));
    if (updates) return;
  } catch (error) {
    if (!isUnacceptable(error)) throw error;
  }
  if (unanswered) await mergeText(id, base.text, unanswered);
  await mergeText(id, (unanswered ?? base).text, { text, save_id: `${from}-left:${count}` });
}

/** A tab's lock is granted when that tab has closed. */
function watchTabs() {
  for (const { tab: other } of unsavedTexts()) {
    if (!watchedTabs.has(other)) navigator.locks?.request(other, () => {}).then(() => emit("tab-closed"));
    watchedTabs.add(other);
  }
}

addEventListener("storage", ({ key }) => {
  if (!key?.includes(":unsaved:")) return;
  watchTabs();
  emit("unsaved-changed");
});
watchTabs();
// Or it would enter the document unasked, on the day that they are made an editor again.
if (isViewer) for (const { key } of unsavedTexts()) notes.set(key, { ...notes.get(key), member: null });
