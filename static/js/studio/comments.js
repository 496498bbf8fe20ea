// Writing a comment, and going between a thread and its passage. A half-typed one is kept in the browser.
import htmx from "../../vendor/htmx.js";
import { api } from "../api.js";
import { commentField, newCommentPassage, setNewCommentPassage } from "../editor/comments.js";
import { suggestionsIn } from "../editor/suggestions.js";
import { isEnter, isEscape } from "../keys.js";
import { showProblem } from "./notices.js";
import { currentEditor, openDocument, requireSaved } from "./page.js";
import { $, emit, notes, on, onClick } from "./studio.js";

const QUOTED = 160;
const form = $("#new-comment");
const box = form.elements.text;
const threads = () => currentEditor()?.view.state.field(commentField) ?? [];
const passageIn = (state) => state.field(newCommentPassage) ?? state.selection.main;
const quoteIn = (state, { from, to } = passageIn(state)) => state.sliceDoc(from, Math.min(to, from + QUOTED));
const pin = ({ view }, passage) => view.dispatch({ effects: setNewCommentPassage.of(passage) });
let current = null;
let placed = "";

function keep(editor, text) {
  const { state } = editor.view;
  const { from, to } = state.field(newCommentPassage) ?? { from: 0, to: 0 };
  notes.set(`comment:${editor.id}`, text && { text, from, to, quote: quoteIn(state, { from, to }) });
}

/** Where the passage was or, if the text has changed meanwhile, where it alone now stands. */
function locate(text, { from, to, quote }) {
  if (text.startsWith(quote, from)) return { from, to: Math.min(to, text.length) };
  const found = text.indexOf(quote);
  if (found < 0 || found !== text.lastIndexOf(quote)) return null;
  return { from: found, to: Math.min(found + to - from, text.length) };
}

function draw() {
  const state = currentEditor()?.view.state;
  const quote = state ? quoteIn(state) : "";
  form.hidden = !quote && !box.value;
  form.firstElementChild.textContent = quote;
  $("#comment-count").textContent = threads().length || "";
  const now = threads().map((each) => each.from < each.to && each.id);
  if (placed !== String(now)) emit("comments-moved");
  placed = String(now);
}

function write(editor, text) {
  const { state } = editor.view;
  const { from, to } = passageIn(state);
  pin(editor, text ? { from, to } : null);
  keep(editor, text);
}

on("editor-changed", (update) => {
  if (update?.docChanged && update.view === currentEditor()?.view && box.value)
    keep(currentEditor(), box.value);
  draw();
});
on("document-opened", () => {
  const editor = currentEditor();
  const kept = editor && notes.get(`comment:${editor.id}`);
  box.value = kept?.text ?? "";
  if (!kept && editor) pin(editor, null);
  else if (kept && !editor.view.state.field(newCommentPassage)) pin(editor, locate(editor.text, kept));
});
box.addEventListener("input", () => {
  write(currentEditor(), box.value);
  draw();
});

/** A comment that is already begun moves to the selection. */
function begin() {
  const editor = currentEditor();
  if (editor && !editor.view.state.selection.main.empty) {
    pin(editor, null);
    write(editor, box.value);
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
  if (isEscape(event)) currentEditor()?.view.focus();
  if (isEnter(event) && !event.shiftKey) {
    event.preventDefault();
    form.requestSubmit();
  }
});

/** Takes the text that was sent out of the box. Anything typed since stays. */
function clear(editor, sent) {
  const isOpen = editor === currentEditor();
  const typed = isOpen ? box.value : (notes.get(`comment:${editor.id}`)?.text ?? "");
  const rest = typed.startsWith(sent) ? typed.slice(sent.length) : typed;
  write(editor, rest);
  if (isOpen) box.value = rest;
  if (isOpen && !rest) {
    editor.view.dispatch({ selection: { anchor: editor.view.state.selection.main.to } });
    editor.view.focus();
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [editor, text] = [currentEditor(), box.value];
  if (!editor || form.ariaBusy) return;
  form.ariaBusy = "true";
  try {
    await editor.saver.sync();
    requireSaved(editor);
    const body = { text, ...editor.rangeOf(passageIn(editor.view.state)) };
    current = (await api("POST", `/documents/${editor.id}/comments`, body)).id;
    clear(editor, text);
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

// The inbox and its mails lead to a thread or a suggestion by the address.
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
} else if (link.has("suggestion")) {
  history.replaceState(null, "", location.pathname);
  openDocument(link.get("document")).then(
    () => goToSuggestion(link.get("suggestion")),
    (error) => showProblem(error.message),
  );
}
for (const name of ["notification", "connected"]) on(name, () => htmx.trigger("#inbox", "refresh"));

function goToCurrent() {
  const thread = threads().find(({ id }) => id === current);
  if (thread) currentEditor().view.dispatch({ selection: { anchor: thread.from }, scrollIntoView: true });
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
  currentEditor().view.focus();
});
onClick("[data-go-to-suggestion]", ({ dataset }) => goToSuggestion(dataset.goToSuggestion));

function goToSuggestion(wanted) {
  const { view } = currentEditor();
  const suggestion = suggestionsIn(view.state).find(({ id }) => id === wanted);
  emit("show-tab", "page");
  if (suggestion) view.dispatch({ selection: { anchor: suggestion.from }, scrollIntoView: true });
  view.focus();
}
