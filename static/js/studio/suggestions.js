// What waits for the writer's verdict on the page: suggestions, and a draft on offer.
import { EditorView } from "../../vendor/editor.js";
import { api, fetchInto } from "../api.js";
import { currentSuggestion, describe, suggestionsIn, wholeOf } from "../editor/suggestions.js";
import { showNews } from "./notices.js";
import { currentEditor } from "./page.js";
import { $, emit, isSuggesting, isViewer, notes, on, onClick, setText } from "./studio.js";
import { takeTurn } from "./turns.js";

let shownOffer = null;
/** The revision that the offer was last compared with. */
let comparedWith = null;

/** The first part of each suggestion, and which of them is the current one's. */
function countSuggestions(state) {
  const firsts = new Map();
  for (const each of suggestionsIn(state)) if (!firsts.has(wholeOf(each))) firsts.set(wholeOf(each), each);
  const current = currentSuggestion(state);
  return { all: [...firsts.values()], index: current ? [...firsts.keys()].indexOf(wholeOf(current)) : -1 };
}

function drawSuggestions({ view }) {
  const { all, index } = countSuggestions(view.state);
  const current = currentSuggestion(view.state);
  if (!current && $("#suggestions :focus-visible")) view.focus();
  // It stays while one suggests, or the page would jump under the first word.
  $("#suggestions").hidden = !current && !isSuggesting();
  for (const button of $("#suggestions").querySelectorAll("button")) button.disabled = !current;
  $("#withdraw").hidden = !current?.own;
  $("[data-verdict=reject]:not([data-all])").hidden = Boolean(current?.own);
  $("#suggestion-place").textContent = `${index + 1} / ${all.length}`;
  const hint = gettext("You are suggesting. What you type enters the text only when an editor accepts.");
  setText("#suggestion-reason", current ? describe(current) || gettext("Suggested change") : hint);
  // One that changes nothing is a remark, for which the check had no ready fix.
  const isRemark = Boolean(current?.segments.every(({ kind }) => kind !== "added" && kind !== "removed"));
  $("[data-verdict=accept]:not([data-all])").hidden = isRemark;
  $("#work-on-remark").hidden = !isRemark;
}

function drawOffer({ id, drafts, saver, pageRevision }) {
  const offer = drafts.at(-1) ?? null;
  $("#offer").classList.toggle("outdated", !saver.isSaved || saver.revision > pageRevision);
  if (offer !== shownOffer) $("#offer").replaceChildren();
  else if (pageRevision === comparedWith) return;
  shownOffer = offer;
  comparedWith = pageRevision;
  if (!offer) return;
  // Only the comparison is drawn again, so that no button is replaced under a click or read out anew.
  fetchInto($("#offer-changes") ?? $("#offer"), `/documents/${id}/offer`).catch(() => {
    comparedWith = null;
  });
}

on("editor-changed", () => {
  for (const draw of currentEditor() ? [drawSuggestions, drawOffer] : []) draw(currentEditor());
});

function applySwitch() {
  $("#suggesting").ariaPressed = isSuggesting();
  currentEditor()?.suggest(isSuggesting());
}
document.body.classList.toggle("suggesting", Boolean(notes.get("suggesting")));
on("document-opened", applySwitch);
onClick("#suggesting", () => {
  notes.set("suggesting", document.body.classList.toggle("suggesting"));
  applySwitch();
  currentEditor().view.focus();
  emit("editor-changed");
});
$("#editors").addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  const types =
    (key.length === 1 || key === "Process") && !ctrlKey && !metaKey && target.matches(".cm-content");
  if (types && isViewer && !isSuggesting()) showNews(gettext("To propose a change, turn on Suggesting."));
});

onClick("#withdraw", async () => {
  const editor = currentEditor();
  const { id, group } = currentSuggestion(editor.view.state);
  const parts = suggestionsIn(editor.view.state).filter((each) => each.own && each.group === group);
  await editor.suggester?.saver.sync();
  for (const part of group ? parts : [{ id }]) await api("DELETE", `/suggestions/${part.id}`);
  await editor.saver.refresh();
});

function goTo(step) {
  const { view } = currentEditor();
  const { all, index } = countSuggestions(view.state);
  const next = all.at((index + step) % all.length);
  if (next) view.dispatch({ selection: { anchor: next.from }, scrollIntoView: true });
}
onClick("[data-step]", (button) => goTo(Number(button.dataset.step)));

on("form-sent", async ({ form, answer }) => {
  if (!form.matches(".findings form")) return;
  const { saver, view } = currentEditor();
  await saver.refresh();
  const made = suggestionsIn(view.state).find(({ id }) => id === answer.id);
  if (!made) return;
  view.dispatch({
    selection: { anchor: made.to, head: made.from },
    effects: EditorView.scrollIntoView(made.from, { y: "center" }),
  });
  view.focus();
});

onClick("[data-verdict]", async ({ dataset }) => {
  const editor = currentEditor();
  const one = `/suggestions/${currentSuggestion(editor.view.state).id}`;
  const byPeople = suggestionsIn(editor.view.state).filter(({ by_person, own }) => by_person && !own);
  const seen = Object.fromEntries(byPeople.map((each) => [each.id, [each.old, each.new]]));
  await Promise.all([editor.saver.sync(), editor.suggester?.saver.sync()]);
  const path = `${"all" in dataset ? `/documents/${editor.id}/suggestions` : one}/${dataset.verdict}`;
  const settle = () => api("POST", path, { seen });
  await (dataset.verdict === "accept" ? editor.saver.askFor(settle) : settle()).finally(editor.saver.refresh);
  if (editor === currentEditor()) goTo(0);
});

onClick("#work-on-remark", () => {
  const { reason, old } = currentSuggestion(currentEditor().view.state);
  emit("show-tab", "chat");
  emit("compose", `${(reason || old).replace(/^/gm, "> ")}\n\n${gettext("Mend this in the document.")} `);
});

// Captured, so that the editor does not take these keys for its own.
$("#page").addEventListener(
  "keydown",
  (event) => {
    const keys = { F8: event.shiftKey ? "[data-step='-1']" : "[data-step='1']" };
    if (event.altKey) keys.Enter = `[data-verdict=${event.shiftKey ? "reject" : "accept"}]:not([data-all])`;
    if ($("#suggestions").hidden || !keys[event.key]) return;
    event.preventDefault();
    event.stopPropagation();
    $(keys[event.key]).click();
  },
  true,
);

onClick("[data-continue]", (button) => takeTurn(() => ({ draft_id: button.dataset.continue })));
