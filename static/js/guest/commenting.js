// A guest selects a passage, and comments on it or suggests a change. The buttons are at the foot of the screen,
// since a phone puts its own menu and handles beside a selection.
import { PageText } from "./page_text.js";

const $ = (selector) => document.querySelector(selector);
const [composer, form, ownDialog] = [$("#composer"), $("#contribution"), $("#own-dialog")];
const fields = form.elements;
const NAME = "guest-name";
const UNSENT = `unsent ${location.pathname}`;

let page = new PageText($("article"));
let range = null;
// What is being written: its kind, its selection, and the fields `text` and `wording`.
let unsent = stored(UNSENT);
let newsTimer = 0;

/** A browser that blocks cookies also refuses storage. */
function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}
function store(key, value) {
  try {
    if (value) localStorage.setItem(key, JSON.stringify(value));
    else localStorage.removeItem(key);
  } catch {
    // It lasts as long as the page does.
  }
}

const hasNewWording = () => unsent && unsent.wording !== unsent.selection.quote;
const hasWords = () => Boolean(unsent?.text || unsent?.earlier || hasNewWording());

function keep(now) {
  unsent = now;
  store(UNSENT, hasWords() && unsent);
  $("#resume").hidden = !hasWords();
}

function showProblem(dialog, message) {
  const notice = Object.assign(dialog.querySelector("[role=alert]"), {
    textContent: message,
    hidden: !message,
  });
  if (message) notice.scrollIntoView({ block: "nearest" });
}

function showOwn() {
  const own = [...$("#own").querySelectorAll("section")];
  $("#show-own").hidden = !own.length;
  $("#show-own span").textContent = own.length;
  if (!own.length) ownDialog.close();
  const ranges = own.map(({ dataset }) => dataset.end && page.rangeOf(+dataset.start, +dataset.end));
  CSS.highlights?.set("own", new Highlight(...ranges.filter(Boolean)));
}

function showSelected(now) {
  range = now;
  $("#selected").hidden = !range;
  $("#idle").hidden = Boolean(range);
}

function compose() {
  const { kind, selection, text, wording, earlier } = unsent;
  for (const part of composer.querySelectorAll("[data-for]")) part.hidden = part.dataset.for !== kind;
  form.querySelector("blockquote").textContent = selection.quote;
  $("#earlier").hidden = !earlier;
  $("#earlier span").textContent = earlier;
  Object.assign(fields.text, { value: text, required: kind === "comment" });
  fields.wording.value = wording;
  fields.name.value ||= stored(NAME) ?? "";
  showProblem(composer, "");
  composer.showModal();
  fields[kind === "comment" ? "text" : "wording"].focus();
}

/** The answer is the guest's list. A refusal is an error with its `status`. */
async function send(method, address, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(address, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error(gettext("The server cannot be reached. Try again in a moment."));
  });
  if (!response.ok) {
    const { detail } = await response.json().catch(() => ({}));
    throw Object.assign(new Error(detail ?? gettext("The server could not do that.")), {
      status: response.status,
    });
  }
  $("#own").innerHTML = await response.text();
  // The list's places are in the text as it is now.
  if ($("#own > div").dataset.fingerprint !== page.article.dataset.fingerprint) await showNewestText();
  showOwn();
}

async function showNewestText() {
  const response = await fetch(location.pathname).catch(() => null);
  if (!response?.ok) return;
  const newest = new DOMParser().parseFromString(await response.text(), "text/html");
  $("article").replaceWith(newest.querySelector("article"));
  $("#own > div").replaceWith(newest.querySelector("#own > div"));
  page = new PageText($("article"));
  showOwn();
}

let clearing = 0;
document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const now = selection.isCollapsed ? null : selection.getRangeAt(0).cloneRange();
  clearTimeout(clearing);
  if (now?.intersectsNode(page.article)) showSelected(now);
  // On a phone, the tap on a button clears the selection before it becomes a click.
  else clearing = setTimeout(() => showSelected(null), 400);
});
$("#selected").addEventListener("mousedown", (event) => event.preventDefault());

$("#selected").addEventListener("click", ({ target }) => {
  const kind = target.closest("[data-begin]")?.dataset.begin;
  const selection = kind && range && page.describe(range);
  if (!selection) return;
  // Unsent words go with the new selection, as they must after the passage has changed.
  const isSame = unsent?.selection.quote === selection.quote;
  const earlier = hasNewWording() && !isSame ? unsent.wording : unsent?.earlier;
  keep({
    kind,
    selection,
    earlier,
    text: unsent?.text ?? "",
    wording: isSame ? unsent.wording : selection.quote,
  });
  getSelection().removeAllRanges();
  showSelected(null);
  compose();
});
$("#resume").addEventListener("click", compose);
$("#discard").addEventListener("click", () => {
  keep(null);
  composer.close();
});
form.addEventListener("input", () => {
  keep({ ...unsent, text: fields.text.value, wording: fields.wording.value });
  store(NAME, fields.name.value);
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const sent = unsent;
  const wording = sent.kind === "suggestion" ? sent.wording : null;
  try {
    await send("POST", form.action, { ...sent.selection, name: fields.name.value, text: sent.text, wording });
    if (unsent === sent) {
      keep(null);
      composer.close();
    }
    $("#news").textContent = gettext("Sent. Thank you.");
    clearTimeout(newsTimer);
    newsTimer = setTimeout(() => $("#news").replaceChildren(), 4000);
  } catch (error) {
    if (error.status === 409) await showNewestText();
    showProblem(composer, error.message);
  }
  form.ariaBusy = null;
});

$("#show-own").addEventListener("click", () => {
  showProblem(ownDialog, "");
  ownDialog.showModal();
});
$("#own").addEventListener("click", ({ target }) => {
  const { withdraw, ask } = target.closest("[data-withdraw]")?.dataset ?? {};
  if (withdraw && confirm(ask))
    send("DELETE", withdraw).catch((error) => showProblem(ownDialog, error.message));
});

keep(unsent);
showOwn();
