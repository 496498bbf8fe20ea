// What goes with the composer's next message: files, and the search switch.
import { api } from "../api.js";
import { element } from "../editor/render.js";
import { currentMode } from "./modes.js";
import { showProblem } from "./notices.js";
import { $, notes, onClick, projectId } from "./studio.js";
import { uploadAll } from "./uploads.js";

let files = [];
let uploading = Promise.resolve();

function hold(held) {
  files = held;
  notes.set("attachments", files.length ? files : null);
  const chips = files.map(({ id, name }) => {
    const [chip, open, detach] = [
      element("span", ""),
      element("button", "", name),
      element("button", "", "×"),
    ];
    open.dataset.window = `/attachments/${id}`;
    detach.dataset.detach = id;
    detach.title = detach.ariaLabel = gettext("Leave it out");
    open.type = detach.type = "button";
    chip.append(open, detach);
    return chip;
  });
  $("#attached").replaceChildren(...chips);
}

/** The id of the conversation that the next message goes to, which may have to be started. */
async function conversationId() {
  const [path, mode] = [`/projects/${projectId}/conversations`, currentMode()];
  const { items } = await api("GET", `${path}?${new URLSearchParams({ mode, limit: 1_000_000 })}`);
  return (items.find(({ current }) => current) ?? (await api("POST", path, { mode }))).id;
}

function attach(chosen) {
  uploading = uploading
    .then(async () => {
      const path = `/projects/${projectId}/attachments?conversation_id=${await conversationId()}`;
      const taken = await uploadAll(path, chosen);
      hold([...files, ...taken]);
    })
    .catch((error) => showProblem(error.message));
}

/** The file as it is now, or null: since it was chosen, it may have been shared, or deleted with its conversation. */
const lookUp = (id) =>
  api("GET", `/attachments/${id}`).catch((error) => (error.status === 404 ? null : Promise.reject(error)));

/** The writer may have changed the mode or the conversation since attaching them. */
async function bringAlong() {
  const conversation_id = await conversationId();
  for (const { id, name } of files) {
    const file = await lookUp(id);
    if (!file) {
      letGoOf([id]);
      throw new Error(
        interpolate(gettext("“%s” has been deleted. Attach it again, or send without it."), [name]),
      );
    }
    if (file.conversation_id && file.conversation_id !== conversation_id)
      await api("POST", `/attachments/${id}/move`, { conversation_id });
  }
}

async function leaveOut(id) {
  if ((await lookUp(id))?.conversation_id) await api("DELETE", `/attachments/${id}`);
  letGoOf([id]);
}

function setSearch(on) {
  $("#search-switch").setAttribute("aria-pressed", on);
  notes.set("search", on);
}

/** The members that these add to a turn, once the uploads have ended. */
export async function extras() {
  await uploading;
  if (files.length) await bringAlong();
  return {
    ...(files.length && { attachments: files.map(({ id }) => id) }),
    ...($("#search-switch").ariaPressed === "true" && { webSearchEnabled: true }),
  };
}
export const letGoOf = (ids = []) => hold(files.filter(({ id }) => !ids.includes(id)));

hold(notes.get("attachments") ?? []);
setSearch(Boolean(notes.get("search")));
onClick("[data-detach]", (chip) => leaveOut(chip.dataset.detach));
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
