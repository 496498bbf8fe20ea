// The story notes panel, and links to passages from it and from replies.
import { EditorView } from "../../vendor/editor.js";
import { api } from "../api.js";
import { toUnits } from "../editor/offsets.js";
import { showProblem } from "./notices.js";
import { currentEditor, saveAll, showDocument } from "./page.js";
import { $, emit, on, onClick, projectId } from "./studio.js";

const LINK = /#passage-(\w+)$/;
const list = $("#story-list");
const search = $("#story-search");
const path = list.dataset.fragment;
const view = { tab: "notes", subject: "", q: "" };

function show(change) {
  Object.assign(view, change);
  list.dataset.fragment = `${path}?${new URLSearchParams(view)}`;
  search.hidden = view.tab !== "notes";
  if (search.value !== view.q) search.value = view.q;
  for (const tab of $("#story-tabs").children) tab.ariaPressed = tab.dataset.storyTab === view.tab;
  for (const form of list.querySelectorAll("[data-correctable] > form")) form.hidden = true;
  emit("story-view");
}
onClick("[data-story-tab]", ({ dataset }) => show({ tab: dataset.storyTab, subject: "", q: "" }));
onClick("[data-subject]", ({ dataset }) => {
  show({ subject: dataset.subject, q: "" });
  // The button is about to be replaced.
  $("#story-panel").focus();
});
search.addEventListener("input", () => show({ q: search.value }));

// Each pause in typing is an event, and the panel need not follow so closely.
let timer = 0;
on("document", () => {
  clearTimeout(timer);
  timer = setTimeout(() => emit("story-text"), 1000);
});

// The model may have changed, and with it the cost.
on("form-refused", ({ form }) => form.dataset.api?.includes("/story/") && emit("story-text"));

onClick("[data-correct]", (button) => {
  const form = button.closest("[data-correctable]").querySelector(":scope > form");
  form.hidden = false;
  form.querySelector("textarea").focus();
});
// A form is also reset once it is saved.
list.addEventListener("reset", ({ target }) => {
  if (!target.matches("[data-correctable] > form")) return;
  target.hidden = true;
  emit("story-view");
});
// The progress of a reading must not take away a correction that is being typed.
list.addEventListener("htmx:beforeSwap", (event) => {
  if (list.querySelector("[data-correctable] > form:not([hidden])")) event.preventDefault();
});
list.addEventListener("submit", ({ target: form }) => {
  if ("names" in form.dataset) form.dataset.body = JSON.stringify({ names: form.lines.value.split("\n") });
});

async function showPassage(anchor) {
  await saveAll();
  const { document_id, start, quote } = await api("GET", `/projects/${projectId}/story/passages/${anchor}`);
  await showDocument(document_id);
  const { view: page, text } = currentEditor();
  const from = Math.min(toUnits(text, start), text.length);
  page.dispatch({
    selection: { anchor: Math.min(from + quote.length, text.length), head: from },
    effects: EditorView.scrollIntoView(from, { y: "center" }),
  });
  page.focus();
}
const follow = (anchor) => showPassage(anchor).catch((error) => showProblem(error.message));

document.addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='#passage-']")?.hash.match(LINK)?.[1];
  if (!anchor || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  follow(anchor);
});
on("form-sent", ({ form }) => form.dataset.fixes && follow(form.dataset.fixes));

// A link that was opened in a tab of its own.
const opened = location.hash.match(LINK)?.[1];
if (opened) $("#documents").addEventListener("htmx:afterSettle", () => follow(opened), { once: true });
