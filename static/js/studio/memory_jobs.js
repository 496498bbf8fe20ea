// Starting memory's background jobs, and saying how they ended.
import { api } from "../api.js";
import { showNews, showProblem } from "./notices.js";
import { currentEditor, saveAll } from "./page.js";
import { $, isViewer, on, onClick, projectId } from "./studio.js";

on("form-sent", ({ form }) => form.closest("#guide-dialog")?.close());

onClick("[data-check]", async () => {
  const { id } = currentEditor();
  await saveAll();
  showNews(gettext("Checking against memory…"), { stays: true });
  await api("POST", `/documents/${id}/check`).catch((error) => {
    showNews("");
    throw error;
  });
});

/** The Memory button shows how many proposals wait, since one can come while the panel is closed. */
async function countProposals() {
  const { count } = await api("GET", `/projects/${projectId}/memories?status=proposed&limit=1`);
  const button = $('.button[data-panel="memory"]');
  if (count) button.dataset.proposals = count;
  else delete button.dataset.proposals;
  button.title = count ? interpolate(gettext("Memories to approve: %s."), [count]) : "";
}
let countTimer = 0;
function countSoon() {
  clearTimeout(countTimer);
  // A count that fails is made again on reconnecting.
  if (!isViewer) countTimer = setTimeout(() => countProposals().catch(() => {}), 200);
}
on("connected", countSoon);

on("memory", ({ memory_id, project_id = projectId, outcome, count, error }) => {
  if (memory_id) countSoon();
  if (project_id !== projectId) return;
  const news = {
    checked: count ? gettext("New suggestions from memory: %s.") : gettext("The check found nothing new."),
    proposed: count ? gettext("Memories to approve: %s.") : gettext("No new rule was found."),
    habits: gettext("Your edits show a habit. Open Memory to approve or dismiss it."),
    tidied: count ? gettext("Tidied up. Steps taken: %s.") : gettext("Nothing needed tidying."),
  }[outcome];
  if (news) showNews(interpolate(news, [count]));
  if (error) {
    showNews("");
    showProblem(error);
  }
});
