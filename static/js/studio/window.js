// The one dialog whose content the server renders. A button with data-window="/path" opens it.
import htmx from "../../vendor/htmx.js";
import { api } from "../api.js";
import { filledIn } from "./fragments.js";
import { saveAll } from "./page.js";
import { $, on, onClick, projectId, showProblem } from "./studio.js";
import { uploadAll } from "./uploads.js";

const dialog = $("#window");
const content = $("#window > div");
let path = "";

const load = () => htmx.ajax("GET", path, { source: content, target: content });

onClick("[data-window]", async (button) => {
  path = filledIn(button.dataset.window);
  showProblem("");
  await saveAll();
  content.replaceChildren();
  await load();
  if (!content.hasChildNodes()) throw new Error(gettext("That is no longer there."));
  dialog.showModal();
});
dialog.addEventListener("close", () => showProblem(""));

on("form-sent", async ({ form, answer }) => {
  if (!dialog.contains(form)) return;
  if ("thenUse" in form.dataset)
    await api("PATCH", `/projects/${projectId}`, { creator_profile_id: answer.id });
  if ("closes" in form.dataset) dialog.close();
  else if (!("keeps" in form.dataset)) load();
});

dialog.addEventListener("change", async ({ target }) => {
  if (!target.dataset.upload) return;
  await uploadAll(target.dataset.upload, [...target.files]);
  load();
});
