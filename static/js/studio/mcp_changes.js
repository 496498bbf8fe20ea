// What another program has just changed over MCP, with Undo.
import { api } from "../api.js";
import { showProblem } from "./notices.js";
import { $, on, projectId } from "./studio.js";

const MOST_SHOWN = 3;
const list = $("#other-programs");
const WORDING = {
  remember: gettext("Remembered: %s"),
  forget: gettext("Forgot: %s"),
  create_document: gettext("Created “%s”"),
  suggest_edits: gettext("Suggested edits to “%s”"),
};

async function undo(requests) {
  // A suggestion that has been settled meanwhile must not keep the others from being withdrawn.
  const results = await Promise.allSettled(requests.map((each) => api(...each.split(" "))));
  showProblem(results.find(({ reason }) => reason)?.reason.message ?? "");
}

on("mcp", ({ project_id, via, tool, subject, document_id, undo: requests }) => {
  if (project_id && project_id !== projectId) return;
  const notice = $("#other-program").content.firstElementChild.cloneNode(true);
  notice.querySelector("b").textContent = via;
  notice.querySelector("span span").textContent = interpolate(WORDING[tool], [subject]);
  if (document_id) notice.querySelector("[data-open]").dataset.open = document_id;
  else notice.querySelector("[data-open]").remove();
  notice.querySelector("[data-undo-change]").addEventListener("click", () => {
    notice.remove();
    undo(requests);
  });
  notice.querySelector("[data-dismiss-change]").addEventListener("click", () => notice.remove());
  list.append(notice);
  if (list.children.length > MOST_SHOWN) list.firstElementChild.remove();
});
