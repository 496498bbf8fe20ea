// On the list of projects: importing another studio's archive.
import { uploadLarge } from "./large_upload.js";

const input = document.querySelector("#project-file");
const button = document.querySelector("#import-project");
const notice = document.querySelector("#import-notice");

function say(text, { isError = false } = {}) {
  notice.textContent = text;
  notice.classList.toggle("error", isError);
  notice.hidden = false;
}

button.addEventListener("click", () => input.click());
input.addEventListener("change", async () => {
  const [file] = input.files;
  input.value = "";
  if (!file) return;
  button.disabled = true;
  const onProgress = (share) =>
    say(
      share < 1
        ? interpolate(gettext("Sending %s: %s"), [file.name, `${Math.floor(100 * share)}%`])
        : interpolate(gettext("Importing %s…"), [file.name]),
    );
  try {
    const { id, name, warnings } = await uploadLarge("/projects/import", file, { onProgress });
    const href = `/projects/${id}`;
    if (!warnings.length) return location.assign(href);
    say(`${warnings.join(" ")} `);
    const textContent = interpolate(gettext("Open “%s”"), [name]);
    notice.append(Object.assign(document.createElement("a"), { href, textContent }));
  } catch (error) {
    say(error.message, { isError: true });
  } finally {
    button.disabled = false;
  }
});
