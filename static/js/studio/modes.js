// The mode switch.
import htmx from "../../vendor/htmx.js";
import { runOf } from "./runs.js";
import { $, emit, notes, on } from "./studio.js";

const choices = $("#composer").elements.mode;

export const currentMode = () => choices.value;

/** A mode that is gone leaves the choice as it is. */
function restore(name) {
  choices.value = name ?? choices.value;
  $("#chat").dataset.mode = currentMode();
}

export function switchMode(name) {
  restore(name);
  notes.set("mode", currentMode());
  emit("mode-changed");
  emit("runs-changed");
}

restore(notes.get("mode"));
$(".modes").addEventListener("change", () => switchMode(currentMode()));

on("modes", () => htmx.trigger(".modes", "refresh"));
$(".modes").addEventListener("htmx:afterSwap", () => {
  const before = $("#chat").dataset.mode;
  restore(before);
  if (currentMode() !== before) switchMode(currentMode());
});

on("runs-changed", () => {
  for (const choice of choices) choice.parentElement.classList.toggle("busy", Boolean(runOf(choice.value)));
});
