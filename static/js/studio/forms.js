// A form with data-api="METHOD /path" goes to the REST API. The change comes back as an event on the socket.
import { api } from "../api.js";
import { showNews, showProblem } from "./notices.js";
import { currentEditor, saveAll, showDocument } from "./page.js";
import { emit } from "./studio.js";

// Keeping a draft, and restoring or undoing a version.
const CHANGES_TEXT = /^POST \/(drafts|versions)\//;

/** Checkboxes with data-many make a list, and an empty field with data-or-null is null. */
function bodyOf(form) {
  const body = JSON.parse(form.dataset.body ?? "{}");
  for (const { name, type, checked, value, dataset } of form.elements) {
    if (!name) continue;
    if ("many" in dataset) {
      body[name] ??= [];
      if (checked) body[name].push(dataset.many === "json" ? JSON.parse(value) : value);
    } else if (type === "checkbox") body[name] = checked;
    else body[name] = value === "" && "orNull" in dataset ? null : value;
  }
  return body;
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  const route = submitter?.dataset.api ?? form.dataset.api;
  if (!route) return;
  event.preventDefault();
  if (form.ariaBusy || (submitter?.dataset.ask && !confirm(submitter.dataset.ask))) return;
  const body = bodyOf(form);
  const [field] = form.elements;
  form.ariaBusy = "true";
  try {
    await saveAll();
    const request = () => api(...route.split(" "), body);
    const answer = await (CHANGES_TEXT.test(route) && currentEditor()
      ? currentEditor().saver.askFor(request)
      : request());
    showProblem("");
    if (form.dataset.done) showNews(form.dataset.done);
    // If its part was drawn again meanwhile, a field with hx-preserve is now in the new form.
    const shown = field?.form ?? form;
    const typedSince = JSON.stringify(bodyOf(shown)) !== JSON.stringify(body);
    if (!("keeps" in form.dataset || typedSince)) shown.reset();
    if (form.dataset.shows) await showDocument(form.dataset.shows);
    emit("form-sent", { form, body, answer });
  } catch (error) {
    showProblem(error.message);
    emit("form-refused", { form, error });
  }
  form.ariaBusy = null;
});
document.addEventListener("change", ({ target }) => target.closest("form[data-at-once]")?.requestSubmit());
