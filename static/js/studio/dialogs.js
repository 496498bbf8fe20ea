// Dialogs. data-dialog="#id" opens one of the page's own, and data-window="/path" one that the server renders.
import { api, fetchInto } from "../api.js";
import { filledIn } from "./fragments.js";
import { showProblem } from "./notices.js";
import { saveAll } from "./page.js";
import { $, on, onClick, projectId } from "./studio.js";
import { uploadAll } from "./uploads.js";

const dialog = $("#window");
const content = $("#window > div");
let path = "";

export const reloadWindow = () => fetchInto(content, path).catch((error) => showProblem(error.message));

export async function showWindow(address) {
  path = filledIn(address);
  showProblem("");
  await saveAll();
  content.replaceChildren();
  await fetchInto(content, path);
  if (!content.hasChildNodes()) throw new Error(gettext("That is no longer there."));
  dialog.showModal();
}

onClick("[data-dialog]", (button) => $(button.dataset.dialog).showModal());
onClick("[data-window]", (button) => showWindow(button.dataset.window));

on("form-sent", async ({ form, answer }) => {
  if (!dialog.contains(form)) return;
  if ("thenUse" in form.dataset)
    await api("PATCH", `/projects/${projectId}`, { creator_profile_id: answer.id });
  if ("closes" in form.dataset) dialog.close();
  else if (!("keeps" in form.dataset)) reloadWindow();
});

dialog.addEventListener("change", async ({ target }) => {
  if (!target.dataset.upload) return;
  await uploadAll(target.dataset.upload, [...target.files]);
  reloadWindow();
});
