// A creator profile's samples and description. The window is not drawn again whole, which would drop what is typed in it.
import htmx from "../../vendor/htmx.js";
import { api } from "../api.js";
import { showProblem } from "./notices.js";
import { $, onClick, projectId } from "./studio.js";
import { uploadAll } from "./uploads.js";

const formOf = (element) => element.closest("[data-profile]");
const pathOf = (element) => `/profiles/${formOf(element).dataset.profile}`;

function drawSamples(element) {
  const list = formOf(element).querySelector(".samples");
  const options = { source: list, target: list, select: `#${list.id}`, swap: "outerHTML" };
  return htmx.ajax("GET", `/projects/${projectId}/profiles`, options);
}

$("#window").addEventListener("change", async ({ target }) => {
  if (!target.matches("[data-add-sample]") || !target.value) return;
  const path = `${pathOf(target)}/samples`;
  showProblem("");
  try {
    if (target.files) await uploadAll(`${path}/import`, [...target.files]);
    else await api("POST", path, { document_id: target.value });
    await drawSamples(target);
  } catch (error) {
    showProblem(error?.message ?? gettext("The server cannot be reached. Try again in a moment."));
  }
  target.value = "";
});

onClick("[data-remove-sample]", async (button) => {
  if (!confirm(gettext("Remove this sample from the profile?"))) return;
  await api("DELETE", `${pathOf(button)}/samples/${button.dataset.removeSample}`);
  await drawSamples(button);
});

onClick("[data-describe]", async (button) => {
  const form = formOf(button);
  const { description, sample } = form.elements;
  if (form.ariaBusy) return;
  if (description.value.trim() && !confirm(gettext("Replace this description with a new one?"))) return;
  showProblem("");
  form.ariaBusy = "true";
  description.readOnly = true;
  try {
    await api("PATCH", pathOf(button), { sample: sample.value });
    description.value = (await api("POST", `${pathOf(button)}/describe`)).description;
  } finally {
    form.ariaBusy = null;
    description.readOnly = false;
  }
});
