// What goes with the composer's next message: files, and the search switch.
import { element } from "../editor/render.js";
import { $, notes, onClick, projectId } from "./studio.js";
import { uploadAll } from "./uploads.js";

let files = [];
let uploading = Promise.resolve();

function hold(held) {
  files = held;
  notes.set("attachments", files.length ? files : null);
  const chips = files.map(({ id, name }) => {
    const chip = Object.assign(element("button", "", name), {
      type: "button",
      title: gettext("Leave it out"),
    });
    chip.dataset.detach = id;
    return chip;
  });
  $("#attached").replaceChildren(...chips);
}

function attach(chosen) {
  uploading = uploading.then(async () => {
    const taken = await uploadAll(`/projects/${projectId}/attachments`, chosen);
    hold([...files, ...taken]);
  });
}

function setSearch(on) {
  $("#search-switch").setAttribute("aria-pressed", on);
  notes.set("search", on);
}

/** The members that these add to a turn, once the uploads have ended. */
export async function extras() {
  await uploading;
  return {
    ...(files.length && { attachments: files.map(({ id }) => id) }),
    ...($("#search-switch").ariaPressed === "true" && { webSearchEnabled: true }),
  };
}
export const letGoOf = (ids = []) => hold(files.filter(({ id }) => !ids.includes(id)));

hold(notes.get("attachments") ?? []);
setSearch(Boolean(notes.get("search")));
onClick("[data-detach]", (chip) => letGoOf([chip.dataset.detach]));
onClick("#search-switch", (button) => setSearch(button.ariaPressed !== "true"));
$("#attach-file").addEventListener("change", ({ target }) => {
  attach([...target.files]);
  target.value = "";
});
$("#chat").addEventListener(
  "drop",
  ({ dataTransfer }) => dataTransfer.files.length && attach([...dataTransfer.files]),
);
// Word puts a picture of copied text beside the text.
$("#composer").addEventListener("paste", ({ clipboardData }) => {
  if (clipboardData.files.length && !clipboardData.getData("text")) attach([...clipboardData.files]);
});
