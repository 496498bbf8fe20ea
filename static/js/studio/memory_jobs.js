// Starting memory's background jobs, and saying how they ended.
import { api } from "../api.js";
import { showNews, showProblem } from "./notices.js";
import { openSheet, saveAll } from "./page.js";
import { on, onClick } from "./studio.js";

on("form-sent", ({ form }) => form.closest("#guide-dialog")?.close());

onClick("[data-check]", async () => {
  const { id } = openSheet();
  await saveAll();
  showNews(gettext("Checking against memory…"), { stays: true });
  await api("POST", `/documents/${id}/check`).catch((error) => {
    showNews("");
    throw error;
  });
});

on("memory", ({ outcome, count, error }) => {
  const news = {
    checked: count ? gettext("New suggestions from memory: %s.") : gettext("The check found nothing new."),
    proposed: count ? gettext("Memories to approve: %s.") : gettext("No new rule was found."),
    tidied: count ? gettext("Tidied up. Steps taken: %s.") : gettext("Nothing needed tidying."),
  }[outcome];
  if (news) showNews(interpolate(news, [count]));
  if (error) {
    showNews("");
    showProblem(error);
  }
});
