// Typing that the server does not have yet, kept in the browser under a key for each tab.
import { emit, isViewer, memberId, notes } from "./studio.js";

const tab = crypto.getRandomValues(new Uint32Array(2)).join("-");
const watchedTabs = new Set([tab]);

// Held for as long as this tab lives. Browsers offer locks only on localhost and over https.
navigator.locks?.request(tab, () => new Promise(() => {}));
let saves = 0;

export const nextSaveId = () => `${tab}:${++saves}`;

/** Each has `maySave`, which is false if it was typed before a removal from the project or a demotion. */
export function unsavedTexts() {
  return notes.names("unsaved:").map((key) => {
    const [, id, from] = key.split(":");
    const { member = memberId, ...unsaved } = notes.get(key) ?? {};
    return { ...unsaved, key, id, tab: from, isOwn: from === tab, maySave: member === memberId && !isViewer };
  });
}

/** Null removes it. Gives whether the browser had room. */
export function storeUnsaved(key, unsaved) {
  if (!unsaved && !notes.names(key).length) return true;
  const kept = notes.set(key, unsaved);
  emit("unsaved-changed");
  return kept;
}

export const keepUnsaved = (id, unsaved) =>
  storeUnsaved(`unsaved:${id}:${tab}`, unsaved && { ...unsaved, member: memberId });

/** Takes over what one closed tab left behind, provided that `hasRoom` still holds by then. */
export async function takeUnsaved(id, hasRoom) {
  const open = (await navigator.locks?.query())?.held.map((lock) => lock.name) ?? [];
  const found = unsavedTexts().find(
    (each) => each.id === id && each.maySave && (each.isOwn || !open.includes(each.tab)),
  );
  if (!found || !hasRoom()) return null;
  const unsaved = notes.get(found.key);
  storeUnsaved(found.key, null);
  keepUnsaved(id, unsaved);
  return unsaved;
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
