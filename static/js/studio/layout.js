// Folding the sides, the docked panel, the tabs of a phone, and focus mode.
import { isEscape } from "../keys.js";
import { currentEditor } from "./page.js";
import { $, emit, notes, on, onClick } from "./studio.js";

const all = (selector) => document.querySelectorAll(selector);
let opener = null;

function fold(side, folded) {
  document.body.classList.toggle(`fold-${side}`, folded);
  $(`[data-fold=${side}]`).setAttribute("aria-expanded", !folded);
  notes.set(`fold-${side}`, folded);
}

function showPanel(name) {
  $("#panel").hidden = !name;
  for (const section of all("#panel > section")) section.hidden = section.id !== `${name}-panel`;
  for (const button of all(".bar [data-panel]"))
    button.setAttribute("aria-pressed", button.dataset.panel === name);
  notes.set("panel", name);
  if (name) emit("panel-opened");
}

function showTab(name) {
  document.body.dataset.tab = name;
  for (const button of all("[data-show]")) button.setAttribute("aria-current", button.dataset.show === name);
}

const inFocusMode = () => document.body.classList.contains("focus-mode");

function setFocusMode(isOn) {
  document.body.classList.toggle("focus-mode", isOn);
  $("#focus-mode").ariaPressed = isOn;
}

function toggleFocusMode() {
  setFocusMode(!inFocusMode());
  showTab("page");
  currentEditor().view.focus();
}
onClick("#focus-mode", toggleFocusMode);
onClick("[data-comment]", () => setFocusMode(false));
on("document-opened", () => currentEditor() || setFocusMode(false));
// On the page, so that it comes after the editor has had the key, and before menus close.
$("#page").addEventListener("keydown", (event) => {
  if (isEscape(event) && !event.defaultPrevented && !$(".menu[open]")) setFocusMode(false);
});
addEventListener(
  "keydown",
  (event) => {
    if (event.code !== "KeyF" || !event.shiftKey || !(event.ctrlKey || event.metaKey) || !currentEditor())
      return;
    event.preventDefault();
    event.stopPropagation();
    toggleFocusMode();
  },
  true,
);

onClick("[data-fold]", (button) =>
  fold(button.dataset.fold, button.getAttribute("aria-expanded") === "true"),
);
onClick("[data-panel]", (button) => {
  const name =
    button.getAttribute("aria-pressed") === "true" && $("#panel").offsetParent ? "" : button.dataset.panel;
  showPanel(name);
  setFocusMode(false);
  if (!name) return opener?.focus();
  showTab("project");
  opener = button;
  $(`#${name}-panel`).focus();
});
onClick("[data-skip]", ({ dataset: { skip } }) => {
  emit("show-tab", skip);
  const places = skip === "chat" ? "#composer textarea" : "#editors .cm-content, #page button";
  const shown = [...all(places)].filter((each) => each.offsetParent);
  (shown.find((each) => each.isContentEditable) ?? shown[0])?.focus();
});
onClick("[data-show]", ({ dataset }) => {
  // On a phone the panel takes the documents' place.
  if (dataset.show === "project") showPanel("");
  showTab(dataset.show);
});
on("show-tab", (name) => {
  if (name !== "page") setFocusMode(false);
  if (name === "chat") fold("chat", false);
  showTab(name);
});
on("show-panel", showPanel);

for (const side of ["project", "chat"]) fold(side, Boolean(notes.get(`fold-${side}`)));
showPanel(notes.get("panel"));
showTab("chat");
