// What another program has just changed over MCP, with Undo.
import { api } from "../api.js";
import { showProblem } from "./notices.js";
import { $, on, projectId } from "./studio.js";

const MOST_SHOWN = 3;
const list = $("#other-programs");

async function undo(requests) {
  // A suggestion that has been settled meanwhile must not keep the others from being withdrawn.
  const results = await Promise.allSettled(requests.map((each) => api(...each.split(" "))));
  showProblem(results.find(({ reason }) => reason)?.reason.message ?? "");
}

on("mcp", ({ project_id, via, text, document_id, undo: requests }) => {
  if (project_id && project_id !== projectId) return;
  const notice = $("#other-program").content.firstElementChild.cloneNode(true);
  notice.querySelector("b").textContent = via;
  notice.querySelector("span span").textContent = text;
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
