// The conversation. The server renders what is saved; only a reply under way is rendered here.
import htmx from "../../vendor/htmx.js";
import { api } from "../api.js";
import { renderMarkdown } from "../editor/render.js";
import { currentMode } from "./modes.js";
import { runOf } from "./runs.js";
import { $, on, onClick } from "./studio.js";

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

function keepPlace() {
  if (following) scroller.scrollTop = scroller.scrollHeight;
  lastTop = scroller.scrollTop;
}

function drawLive() {
  noticeScrolling();
  const run = runOf(currentMode());
  const unsaved = run?.messages.filter(({ id }) => !document.getElementById(`message-${id}`)) ?? [];
  // A run that has just ended keeps its text on show until the saved copy has arrived.
  if (run || !$(".thread[data-active-run]")) {
    $("#live").innerHTML = unsaved
      .map(({ text }) => `<div class="message reply">${renderMarkdown(text)}</div>`)
      .join("");
  }
  const progress = run?.progress;
  $("#working").hidden = !run || (unsaved.length > 0 && !run.draft && !progress);
  $("#working-text").textContent = run?.draft?.text
    ? gettext("Writing")
    : (progress?.text ?? gettext("Thinking"));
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
on("thread-changed", (mode) => mode === currentMode() && refresh());
on("connected", refresh);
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
