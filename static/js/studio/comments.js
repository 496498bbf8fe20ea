// Writing a comment, and going between a thread and its passage.
import { api } from "../api.js";
import { commentField } from "../editor/comments.js";
import { isEnter, isEscape } from "../keys.js";
import { showProblem } from "./notices.js";
import { openSheet, requireSaved } from "./page.js";
import { $, emit, on, onClick } from "./studio.js";

const form = $("#new-comment");
const box = form.elements.text;
const threads = () => openSheet()?.view.state.field(commentField) ?? [];
let current = null;
let placed = "";

on("sheet-changed", () => {
  const state = openSheet()?.view.state;
  const { from, to } = state?.selection.main ?? {};
  form.hidden = from === to && !box.value;
  form.firstElementChild.textContent = state?.sliceDoc(from, Math.min(to, from + 160)) ?? "";
  $("#comment-count").textContent = threads().length || "";
  const now = threads().map((each) => each.from < each.to && each.id);
  if (placed !== String(now)) emit("comments-moved");
  placed = String(now);
});

function begin() {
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

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const sheet = openSheet();
  if (!sheet || form.ariaBusy) return;
  form.ariaBusy = "true";
  try {
    await sheet.saver.sync();
    requireSaved();
    const body = { text: box.value, ...sheet.selection };
    current = (await api("POST", `/documents/${sheet.id}/comments`, body)).id;
    form.reset();
    showProblem("");
    sheet.view.dispatch({ selection: { anchor: sheet.view.state.selection.main.to } });
    sheet.view.focus();
  } catch (error) {
    showProblem(error.message);
  }
  form.ariaBusy = null;
});

function markCurrent() {
  for (const thread of document.querySelectorAll("#comments .comment"))
    thread.classList.toggle("current", thread.id === `comment-${current}`);
}
$("#comments").addEventListener("htmx:afterSettle", markCurrent);

onClick("[data-comment]", ({ dataset }) => {
  current = dataset.comment;
  if ($("#comments-panel").hidden || $("#panel").hidden) emit("show-panel", "comments");
  markCurrent();
  $("#comments .current")?.scrollIntoView({ block: "nearest" });
});
onClick("[data-go-to-comment]", ({ dataset }) => {
  current = dataset.goToComment;
  markCurrent();
  const thread = threads().find(({ id }) => id === current);
  emit("show-tab", "page");
  if (thread) openSheet().view.dispatch({ selection: { anchor: thread.from }, scrollIntoView: true });
  openSheet().view.focus();
});
