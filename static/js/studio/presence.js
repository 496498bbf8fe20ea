// Who else has the document open and where their cursors are, and telling them the same.
import { element } from "../editor/render.js";
import { sendLive } from "./live_socket.js";
import { allEditors, currentEditor } from "./page.js";
import { $, on } from "./studio.js";

const SEND_MS = 80;
const REPEAT_MS = 20_000;
/** A server that is killed says no goodbye. A hidden tab repeats itself only once a minute. */
const FORGET_MS = 90_000;
const COLOURS = 6;
const MOST_SHOWN = 4;

/** By connection. */
const others = new Map();
let sent = "";
let sending = 0;
let drawing = 0;
let shownPeople = "";

function send({ again = false, is_new = false } = {}) {
  const editor = currentEditor();
  const place = { document_id: editor?.id ?? null, ...editor?.sharedCursor };
  if (!again && JSON.stringify(place) === sent) return;
  sent = JSON.stringify(place);
  sendLive({ type: "cursor", ...place, is_new });
}

/** People get their colours in the order in which this tab meets them, so that the first six all differ. */
const met = [];
function colourOf(userId) {
  if (!met.includes(userId)) met.push(userId);
  return `person-${met.indexOf(userId) % COLOURS}`;
}

const inDocument = (id) => [...others.values()].filter((each) => each.document_id === id);

function drawPeople() {
  const here = inDocument(currentEditor()?.id).filter((each) => each.user_id !== document.body.dataset.user);
  const people = [...new Map(here.map(({ name, colour }) => [name, colour]))];
  if (JSON.stringify(people) === shownPeople) return;
  shownPeople = JSON.stringify(people);
  const badges = people
    .slice(0, MOST_SHOWN)
    .map(([name, colour]) => element("span", colour, [...name][0].toUpperCase()));
  if (people.length > MOST_SHOWN) badges.push(element("span", "", `+${people.length - MOST_SHOWN}`));
  const names = new Intl.ListFormat(document.documentElement.lang).format(people.map(([name]) => name));
  const title = interpolate(gettext("Also in this document: %s"), [names]);
  Object.assign($("#present"), { hidden: !people.length, title, ariaLabel: title }).replaceChildren(
    ...badges,
  );
}

function draw() {
  drawing = 0;
  drawPeople();
  for (const editor of allEditors())
    editor.showCursors(inDocument(editor.id).filter(({ anchor, head }) => anchor && head));
}

function drawSoon() {
  if (!drawing) drawing = requestAnimationFrame(draw);
}

on("live-cursor", (cursor) => {
  if (!cursor.document_id) others.delete(cursor.sender);
  else others.set(cursor.sender, { ...cursor, colour: colourOf(cursor.user_id), heardAt: Date.now() });
  if (cursor.is_new) send({ again: true });
  drawSoon();
});
on("live-resync", () => send({ again: true, is_new: true }));
on("live-closed", () => {
  others.clear();
  drawSoon();
});
on("document-opened", drawSoon);
function sendSoon() {
  if (sending) return;
  sending = setTimeout(() => {
    sending = 0;
    send();
  }, SEND_MS);
}
on("editor-changed", sendSoon);
$("#editors").addEventListener("focusin", sendSoon);
setInterval(() => {
  send({ again: true });
  for (const [sender, { heardAt }] of others) if (Date.now() - heardAt > FORGET_MS) others.delete(sender);
  drawSoon();
}, REPEAT_MS);
