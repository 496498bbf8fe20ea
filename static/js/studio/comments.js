// Writing a comment, and going between a thread and its passage. A half-typed one is kept in the browser.
import htmx from "../../vendor/htmx.js";
import { api } from "../api.js";
import { commentField, newCommentPassage, setNewCommentPassage } from "../editor/comments.js";
import { suggestionsIn } from "../editor/suggestions.js";
import { isEnter, isEscape } from "../keys.js";
import { showProblem } from "./notices.js";
import { openDocument, openSheet, requireSaved } from "./page.js";
import { $, emit, notes, on, onClick } from "./studio.js";

const QUOTED = 160;
const form = $("#new-comment");
const box = form.elements.text;
const threads = () => openSheet()?.view.state.field(commentField) ?? [];
const passageIn = (state) => state.field(newCommentPassage) ?? state.selection.main;
const quoteIn = (state, { from, to } = passageIn(state)) => state.sliceDoc(from, Math.min(to, from + QUOTED));
const pin = ({ view }, passage) => view.dispatch({ effects: setNewCommentPassage.of(passage) });
let current = null;
let placed = "";

function keep(sheet, text) {
  const { state } = sheet.view;
  const { from, to } = state.field(newCommentPassage) ?? { from: 0, to: 0 };
  notes.set(`comment:${sheet.id}`, text && { text, from, to, quote: quoteIn(state, { from, to }) });
}

/** Where the passage was or, if the text has changed meanwhile, where it alone now stands. */
function locate(text, { from, to, quote }) {
  if (text.startsWith(quote, from)) return { from, to: Math.min(to, text.length) };
  const found = text.indexOf(quote);
  if (found < 0 || found !== text.lastIndexOf(quote)) return null;
  return { from: found, to: Math.min(found + to - from, text.length) };
}

function draw() {
  const state = openSheet()?.view.state;
  const quote = state ? quoteIn(state) : "";
  form.hidden = !quote && !box.value;
  form.firstElementChild.textContent = quote;
  $("#comment-count").textContent = threads().length || "";
  const now = threads().map((each) => each.from < each.to && each.id);
  if (placed !== String(now)) emit("comments-moved");
  placed = String(now);
}

function write(sheet, text) {
  const { state } = sheet.view;
  const { from, to } = passageIn(state);
  pin(sheet, text ? { from, to } : null);
  keep(sheet, text);
}

on("sheet-changed", (update) => {
  if (update?.docChanged && update.view === openSheet()?.view && box.value) keep(openSheet(), box.value);
  draw();
});
on("document-opened", () => {
  const sheet = openSheet();
  const kept = sheet && notes.get(`comment:${sheet.id}`);
  box.value = kept?.text ?? "";
  if (!kept && sheet) pin(sheet, null);
  else if (kept && !sheet.view.state.field(newCommentPassage)) pin(sheet, locate(sheet.text, kept));
});
box.addEventListener("input", () => {
  write(openSheet(), box.value);
  draw();
});

/** A comment that is already begun moves to the selection. */
function begin() {
  const sheet = openSheet();
  if (sheet && !sheet.view.state.selection.main.empty) {
    pin(sheet, null);
    write(sheet, box.value);
    draw();
  }
  emit("show-panel", "comments");
  emit("show-tab", "project");
  box.focus();
}
onClick("#comment-on", begin);
document.addEventListener("keydown", (event) => {
  if (event.code === "KeyM" && event.altKey && (event.ctrlKey || event.metaKey)) begin();
  if (event.target !== box) return;
  if (isEscape(event)) openSheet()?.view.focus();
  if (isEnter(event) && !event.shiftKey) {
    event.preventDefault();
    form.requestSubmit();
  }
});

/** Takes the text that was sent out of the box. Anything typed since stays. */
function clear(sheet, sent) {
  const isOpen = sheet === openSheet();
  const typed = isOpen ? box.value : (notes.get(`comment:${sheet.id}`)?.text ?? "");
  const rest = typed.startsWith(sent) ? typed.slice(sent.length) : typed;
  write(sheet, rest);
  if (isOpen) box.value = rest;
  if (isOpen && !rest) {
    sheet.view.dispatch({ selection: { anchor: sheet.view.state.selection.main.to } });
    sheet.view.focus();
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [sheet, text] = [openSheet(), box.value];
  if (!sheet || form.ariaBusy) return;
  form.ariaBusy = "true";
  try {
    await sheet.saver.sync();
    requireSaved(sheet);
    const body = { text, ...sheet.rangeOf(passageIn(sheet.view.state)) };
    current = (await api("POST", `/documents/${sheet.id}/comments`, body)).id;
    clear(sheet, text);
    showProblem("");
  } catch (error) {
    showProblem(error.message);
  }
  form.ariaBusy = null;
});

function markCurrent() {
  for (const thread of document.querySelectorAll("#comments .comment"))
    thread.classList.toggle("current", thread.id === `comment-${current}`);
}
$("#comments").addEventListener("htmx:afterSettle", () => {
  markCurrent();
  const thread = isLinkPending && $("#comments .current");
  if (!thread) return;
  isLinkPending = false;
  thread.closest("details")?.setAttribute("open", "");
  thread.scrollIntoView({ block: "nearest" });
});

// The inbox and its mails lead to a thread by the address.
const link = new URLSearchParams(location.search);
let isLinkPending = link.has("comment");
if (isLinkPending) {
  history.replaceState(null, "", location.pathname);
  current = link.get("comment");
  openDocument(link.get("document")).then(
    () => {
      emit("show-panel", "comments");
      emit("show-tab", "project");
      goToCurrent();
    },
    (error) => showProblem(error.message),
  );
}
for (const name of ["notification", "connected"]) on(name, () => htmx.trigger("#inbox", "refresh"));

function goToCurrent() {
  const thread = threads().find(({ id }) => id === current);
  if (thread) openSheet().view.dispatch({ selection: { anchor: thread.from }, scrollIntoView: true });
}

onClick("[data-comment]", ({ dataset }) => {
  current = dataset.comment;
  if ($("#comments-panel").hidden || $("#panel").hidden) emit("show-panel", "comments");
  markCurrent();
  $("#comments .current")?.scrollIntoView({ block: "nearest" });
});
onClick("[data-go-to-comment]", ({ dataset }) => {
  current = dataset.goToComment;
  markCurrent();
  emit("show-tab", "page");
  goToCurrent();
  openSheet().view.focus();
});
onClick("[data-go-to-suggestion]", ({ dataset }) => {
  const { view } = openSheet();
  const suggestion = suggestionsIn(view.state).find(({ id }) => id === dataset.goToSuggestion);
  emit("show-tab", "page");
  if (suggestion) view.dispatch({ selection: { anchor: suggestion.from }, scrollIntoView: true });
  view.focus();
});
