// The conversation's controls, which start, stop and retry turns.
import { isEnter } from "../keys.js";
import { attachedSelection } from "./attached_selection.js";
import { extras, letGoOf } from "./attachments.js";
import { currentMode, switchMode } from "./modes.js";
import { showProblem } from "./notices.js";
import { runOf } from "./runs.js";
import { send } from "./socket.js";
import { $, emit, notes, on, onClick } from "./studio.js";
import { sendFrom, takeTurn } from "./turns.js";

const box = $("#composer").elements.message;

box.value = notes.get("composer") ?? "";
box.addEventListener("input", () => notes.set("composer", box.value));
box.addEventListener("keydown", (event) => {
  if (!isEnter(event) || event.shiftKey) return;
  event.preventDefault();
  $("#composer").requestSubmit();
});
on("compose", (opening) => {
  box.value = opening + box.value;
  notes.set("composer", box.value);
  box.focus();
});

$("#composer").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!box.value.trim()) return;
  const fields = await extras().catch((error) => showProblem(error.message));
  if (fields && (await sendFrom(box, () => ({ ...fields, ...attachedSelection() }))))
    letGoOf(fields.attachments);
});

onClick("#stop", () => send({ type: "cancel", run_id: runOf(currentMode())?.id }));
onClick("[data-say]", (button) => takeTurn(() => ({ message: button.dataset.say })));
onClick("[data-turn]", (button) => {
  const fields = JSON.parse(button.dataset.turn);
  // The server gives this work to the Assistant, whose conversation then shows its progress.
  if (fields.write_all) switchMode("assistant");
  return takeTurn(() => fields);
});
onClick("[data-retry]", (button) => {
  send({ type: "retry", run_id: button.dataset.retry });
  button.disabled = true;
  emit("sent");
});

function showBusy() {
  const busy = Boolean(runOf(currentMode()));
  if ($(busy ? "#send:focus-visible" : "#stop:focus-visible")) box.focus();
  $("#send").hidden = busy;
  $("#stop").hidden = !busy;
  for (const button of document.querySelectorAll("[data-turn], #review .primary")) button.disabled = busy;
}
on("runs-changed", showBusy);
document.addEventListener("htmx:afterSettle", showBusy);
