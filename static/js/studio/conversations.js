// Choosing among conversations, and taking the last turn again.
import { switchMode } from "./modes.js";
import { showProblem } from "./notices.js";
import { saveAll } from "./page.js";
import { send } from "./socket.js";
import { $, emit, isSuggesting, on, onClick } from "./studio.js";

on("form-sent", ({ form }) => form.dataset.toMode && switchMode(form.dataset.toMode));
onClick("[data-rename]", (button) => {
  const form = button.parentElement.querySelector(".renaming");
  form.hidden = false;
  form.elements.title.select();
});

async function resend(message_id, message) {
  await saveAll();
  send({ type: "resend", message_id, message, as_suggestions: isSuggesting() });
  emit("sent");
}
onClick("[data-regenerate]", (button) => resend(button.dataset.regenerate));

// The dialog closes only once the server has the edited text.
$("#window").addEventListener("submit", (event) => {
  const { dataset, elements } = event.target;
  if (!dataset.resend) return;
  event.preventDefault();
  resend(dataset.resend, elements.message.value).then(
    () => event.target.setAttribute("data-sent", ""),
    (error) => showProblem(error.message),
  );
});
on("run-event", ({ type }) => type === "run" && $("#window[open] [data-sent]") && $("#window").close());
