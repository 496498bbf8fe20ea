// The conversation. The server renders what is saved; only a reply under way is rendered here.
import htmx from "../../vendor/htmx.js";
import { api } from "../api.js";
import { element, renderMarkdown } from "../editor/render.js";
import { currentMode } from "./modes.js";
import { runOf } from "./runs.js";
import { $, emit, on, onClick, setText } from "./studio.js";

const scroller = $("#scroller");
const refresh = () => htmx.trigger("#thread", "refresh");
const fromEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

let following = true;
let lastTop = 0;
let heldFromEnd = null;
let frame = 0;

function noticeScrolling() {
  if (fromEnd() < 8) following = true;
  else if (scroller.scrollTop < lastTop) following = false;
  lastTop = scroller.scrollTop;
}
scroller.addEventListener("scroll", noticeScrolling);
// A diagram takes its room only once it is drawn.
scroller.addEventListener("typeset", () => following && requestAnimationFrame(keepPlace));

function keepPlace() {
  if (following) scroller.scrollTop = scroller.scrollHeight;
  lastTop = scroller.scrollTop;
}

/** The elements are kept from frame to frame, or the reasoning could not be unfolded while it streams. */
function liveParts({ id, text, reasoning }) {
  const part = (tag, className) => $(`#live > ${tag}[data-id="${id}"]`) ?? element(tag, className);
  const [thought, reply] = [part("details", "folded thought"), part("div", "message reply")];
  thought.dataset.id = reply.dataset.id = id;
  if (!thought.children.length)
    thought.append(element("summary", "", gettext("Reasoning")), element("p", ""));
  thought.lastChild.textContent = reasoning ?? "";
  reply.innerHTML = renderMarkdown(text);
  return [reasoning && thought, text && reply].filter(Boolean);
}

function drawLive() {
  noticeScrolling();
  const run = runOf(currentMode());
  const unsaved = run?.messages.filter(({ id }) => !$(`#thread :is(#message-${id}, #thought-${id})`)) ?? [];
  // A run that has just ended keeps its text on show until the saved copy has arrived.
  if (run || !$(".thread[data-active-run]")) {
    const parts = unsaved.flatMap(liveParts);
    for (const old of [...$("#live").children]) if (!parts.includes(old)) old.remove();
    $("#live").append(...parts.filter((part) => !part.isConnected));
  }
  const progress = run?.progress;
  $("#working").hidden = !run || (unsaved.some(({ text }) => text) && !run.draft && !progress);
  setText("#working-text", run?.draft?.text ? gettext("Writing") : (progress?.text ?? gettext("Thinking")));
  $("#working progress").hidden = typeof progress?.fraction !== "number";
  $("#working progress").value = progress?.fraction ?? 0;
  keepPlace();
}

$("#thread").addEventListener("htmx:beforeSwap", ({ target, detail }) => {
  if (target !== $("#thread")) return;
  noticeScrolling();
  if (detail.requestConfig.parameters.mode !== currentMode()) detail.shouldSwap = false;
});
$("#thread").addEventListener("htmx:afterSwap", ({ target }) => {
  if (target !== $("#thread")) return;
  emit("thread-drawn", $(".thread").dataset);
  const top = lastTop;
  const wasFollowing = following;
  drawLive();
  following = wasFollowing;
  scroller.scrollTop = heldFromEnd === null ? top : scroller.scrollHeight - heldFromEnd;
  heldFromEnd = null;
  keepPlace();
});

on("runs-changed", () => {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(drawLive);
});
// Screen readers hear a reply once it is whole, from a region of its own.
on("run-ending", (run) => {
  if (run !== runOf(currentMode())) return;
  const reply = element("div", "");
  reply.innerHTML = renderMarkdown(run.messages.map(({ text }) => text).join("\n\n"));
  $("#heard").replaceChildren(element("p", "", reply.textContent.trim()));
});
on("thread-changed", (mode) => mode === currentMode() && refresh());
for (const name of ["connected", "conversation"]) on(name, refresh);
on("project", () => $(".thread > .empty") && refresh());
on("memory", ({ pending }) => pending === undefined && refresh());
on("sent", () => {
  following = true;
  keepPlace();
});
on("mode-changed", () => {
  $("#thread").replaceChildren();
  $("#live").replaceChildren();
  $("#pages").value = 1;
  following = true;
  refresh();
});

onClick("[data-earlier]", () => {
  heldFromEnd = scroller.scrollHeight - scroller.scrollTop;
  $("#pages").value = Number($("#pages").value) + 1;
  refresh();
});
onClick("[data-remove]", async (button) => {
  await api("DELETE", `/messages/${button.dataset.remove}`);
  refresh();
});
