// The save indicator, and typing that the server has refused, which the writer can copy out.
import { changesBetween } from "../editor/offsets.js";
import { element } from "../editor/render.js";
import { copy } from "./clipboard.js";
import { dismissProblem, showProblem } from "./notices.js";
import { allEditors, currentEditor } from "./page.js";
import { isUnacceptable } from "./save_requests.js";
import { $, on, onClick, setText } from "./studio.js";
import { storeUnsaved, unsavedTexts } from "./unsaved.js";

/** A key is saved within milliseconds, and the indicator would flicker with each. */
const SAVING_SHOWS_MS = 500;
/** Requests other than a save of the text, such as for a name or an image. */
const pending = new Set();
let isNaming = false;
let kept = [];
let shownRefused = "";
let shownProblem = "";
let savingUntil = 0;
let timer = 0;

const isRefused = ({ refused, maySave }) => refused || !maySave;
const isStuck = ({ saver }) => !saver.isSaved && saver.failure;

function currentState() {
  const suggesting = allEditors().flatMap(({ suggester }) =>
    suggester?.saver.isSaved === false ? suggester.saver : [],
  );
  if (allEditors().some(isStuck) || suggesting.some(({ hasFailed }) => hasFailed))
    return ["failed", gettext("Not saved yet")];
  if (kept.some(isRefused)) return ["failed", gettext("Not saved")];
  if (pending.size || suggesting.length || allEditors().some(({ saver }) => !saver.isSaved))
    return ["saving", gettext("Saving…")];
  // What another tab has kept is that tab's to save for as long as it is open.
  if (isNaming || kept.length) return ["saving", gettext("Not saved yet")];
  return ["saved", gettext("Saved")];
}

const problemOf = ({ saver: { failure } }) => (isUnacceptable(failure) ? failure.message : "");

function drawState() {
  const [state, text] = currentState();
  clearTimeout(timer);
  savingUntil =
    state === "saving" ? performance.now() + SAVING_SHOWS_MS : state === "saved" ? savingUntil : 0;
  if (state === "saved" && performance.now() < savingUntil) {
    timer = setTimeout(drawState, savingUntil - performance.now());
    return;
  }
  $("#save-state").dataset.state = state;
  // Or a screen reader would interrupt each sentence with "Saving" and "Saved".
  $("#save-state").ariaLive = state === "failed" ? "polite" : "off";
  setText("#save-state", text);
  const problem = allEditors().filter(isStuck).map(problemOf).find(Boolean) ?? "";
  if (problem === shownProblem) return;
  if (problem) showProblem(problem);
  else dismissProblem(shownProblem);
  shownProblem = problem;
}

function changedParagraphs({ base, text }) {
  const starts = new Map();
  changesBetween(base.text, text).iterChangedRanges((_from, _to, from, to) => {
    let start = text.slice(0, from).lastIndexOf("\n") + 1;
    for (const line of text.slice(start, `${text}\n`.indexOf("\n", to)).split("\n")) {
      if (line.trim()) starts.set(start, line);
      start += line.length + 1;
    }
  });
  return [...starts.values()];
}

function noticeOf(unsaved) {
  const notice = $("#refused-notice").content.firstElementChild.cloneNode(true);
  const wording = gettext("What you typed in “%s” was not saved, because you could no longer edit it.");
  notice.dataset.key = unsaved.key;
  const name = unsaved.name ?? "…";
  notice.querySelector(".wording").textContent = unsaved.problem
    ? interpolate(gettext("What you typed in “%s” was not saved. %s"), [name, unsaved.problem])
    : interpolate(wording, [name]);
  notice.querySelector(".diff").append(...changedParagraphs(unsaved).map((each) => element("p", "", each)));
  return notice;
}

function drawKept() {
  kept = unsavedTexts();
  const refused = kept.filter(isRefused);
  const contents = JSON.stringify(refused.map(({ key, text }) => [key, text]));
  if (contents !== shownRefused) $("#refused").replaceChildren(...refused.map(noticeOf));
  shownRefused = contents;
  drawState();
}

const textOf = (button) => kept.find(({ key }) => key === button.closest("[data-key]").dataset.key);
const editorOf = ({ key }) => allEditors().find(({ saver }) => saver.unsavedKey === key);

onClick("[data-copy-refused]", (button) => {
  const unsaved = textOf(button);
  return copy({ "text/plain": (editorOf(unsaved) ?? unsaved).text }, gettext("Copied."));
});
onClick("[data-discard-refused]", (button) => {
  const unsaved = textOf(button);
  if (!confirm(button.dataset.ask)) return;
  editorOf(unsaved)?.saver.discard();
  storeUnsaved(unsaved.key, null);
});

on("editor-changed", drawState);
on("unsaved-changed", drawKept);
on("saving", async (request) => {
  pending.add(request);
  drawState();
  await Promise.allSettled([request]);
  pending.delete(request);
  drawState();
});
for (const name of ["input", "blur"]) {
  $("#document-name").addEventListener(name, ({ target }) => {
    isNaming = name === "input" && target.value !== currentEditor()?.name;
    drawState();
  });
}
addEventListener("beforeunload", (event) => {
  const isKept = allEditors().every(({ saver }) => saver.keepInBrowser());
  if (!isKept || pending.size || isNaming) event.preventDefault();
});
drawKept();
