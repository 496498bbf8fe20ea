// A half-typed reply is kept in the browser, and shown again even if its thread is resolved or deleted.
import { currentEditor } from "./page.js";
import { $, notes, on, onClick } from "./studio.js";

const list = $("#comments");
let focused = "";

/** A reply's note is named after the id of its field. */
list.addEventListener("input", ({ target: { id, value } }) =>
  notes.set(id, value && { text: value, document: currentEditor().id }),
);

function withoutThread(id) {
  const card = $("#reply-without-thread").content.firstElementChild.cloneNode(true);
  const field = Object.assign(card.querySelector("input"), { id });
  list.prepend(card);
  return field;
}

list.addEventListener("htmx:beforeSwap", () => {
  focused = document.activeElement.id;
});
list.addEventListener("htmx:afterSwap", ({ detail }) => {
  for (const id of notes.names("reply-")) {
    const { text, document: documentId } = notes.get(id);
    if (!detail.xhr.responseURL.includes(documentId)) continue;
    const field = document.getElementById(id) ?? withoutThread(id);
    field.value ||= text;
    field.closest("details")?.setAttribute("open", "");
    if (id === focused) field.focus();
  }
});

on("form-sent", ({ form, body }) => {
  const thread = form.dataset.api?.match(/^POST \/comments\/(.+)\/replies$/)?.[1];
  const id = `reply-${thread}`;
  if (!thread || notes.get(id)?.text !== body.text) return;
  notes.set(id, null);
  document.getElementById(id)?.form?.reset();
});
onClick("[data-discard-reply]", (button) => {
  const card = button.closest(".comment");
  notes.set(card.querySelector("input").id, null);
  card.remove();
});
