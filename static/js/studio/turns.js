// Sending a turn, and learning whether the server has it.
import { currentMode } from "./modes.js";
import { showProblem } from "./notices.js";
import { currentEditor, requireSaved, saveAll } from "./page.js";
import { send } from "./socket.js";
import { emit, isSuggesting, on } from "./studio.js";

const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
let waiting = null;
let composingIn = null;

for (const name of ["compositionstart", "compositionend"]) {
  document.addEventListener(name, ({ target }) => {
    composingIn = name === "compositionstart" ? target : null;
  });
}

function settle(accepted) {
  waiting?.resolve(accepted);
  waiting = null;
}

/**
 * Resolves to whether the turn was accepted. `fields` is called once the page is saved,
 * so that a selection counts in the text that the server has.
 */
export async function takeTurn(fields) {
  if (waiting) return false;
  const mode = currentMode();
  const accepted = new Promise((resolve) => {
    waiting = { resolve };
  });
  try {
    showProblem("");
    await saveAll();
    const request_id = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const extra = fields();
    waiting.message = {
      type: "chat",
      mode,
      document_id: currentEditor()?.id,
      request_id,
      time_zone,
      as_suggestions: isSuggesting(),
      ...extra,
    };
    if (Object.keys(extra).some((name) => !["message", "selected"].includes(name))) requireSaved();
    send(waiting.message);
    emit("sent");
  } catch (error) {
    showProblem(error.message);
    settle(false);
  }
  return accepted;
}

/** Sends a field's text, which stays there until the server has it. Anything typed since stays too. */
export async function sendFrom(field, fields = () => ({})) {
  const message = field.value;
  const accepted = await takeTurn(() => ({ message, ...fields() }));
  // Changing the field under an input method would commit its half-typed letters.
  if (composingIn === field)
    await new Promise((resolve) => field.addEventListener("compositionend", resolve, { once: true }));
  if (accepted && field.value.startsWith(message)) {
    field.value = field.value.slice(message.length);
    field.dispatchEvent(new Event("input"));
  }
  return accepted;
}

on("run-accepted", (requestId) => requestId === waiting?.message?.request_id && settle(true));
// The request's id makes this safe if the first copy did arrive.
on("connected", () => waiting?.message && send(waiting.message));
on("error", ({ message }) => {
  showProblem(message);
  settle(false);
});
