// Folding the sides, the docked panel, and the tabs of a phone.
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

onClick("[data-fold]", (button) =>
  fold(button.dataset.fold, button.getAttribute("aria-expanded") === "true"),
);
onClick("[data-panel]", (button) => {
  const name =
    button.getAttribute("aria-pressed") === "true" && $("#panel").offsetParent ? "" : button.dataset.panel;
  showPanel(name);
  if (!name) return opener?.focus();
  showTab("project");
  opener = button;
  $(`#${name}-panel`).focus();
});
onClick("[data-skip]", ({ dataset: { skip } }) => {
  if (skip === "chat") fold("chat", false);
  showTab(skip);
  const places = skip === "chat" ? "#composer textarea" : "#editors .cm-content, #page button";
  const shown = [...all(places)].filter((each) => each.offsetParent);
  (shown.find((each) => each.isContentEditable) ?? shown[0])?.focus();
});
onClick("[data-show]", ({ dataset }) => {
  // On a phone the panel takes the documents' place.
  if (dataset.show === "project") showPanel("");
  showTab(dataset.show);
});
on("show-tab", showTab);
on("show-panel", showPanel);

for (const side of ["project", "chat"]) fold(side, Boolean(notes.get(`fold-${side}`)));
showPanel(notes.get("panel"));
showTab("chat");
