// The window of members, and following a change of one's own role.
import { $, on, onClick, showNews } from "./studio.js";

// The whole page is drawn for one role.
$("#sharing-note").addEventListener("htmx:afterSettle", () => {
  if ($("[data-own-role]").dataset.ownRole !== document.body.dataset.role) location.reload();
});

on("form-sent", ({ form }) => "leaves" in form.dataset && location.assign("/"));
on("form-refused", ({ form }) => "roleForm" in form.dataset && form.reset());

onClick("[data-copy-invitation]", async () => {
  $("#invitation").select();
  if (!navigator.clipboard)
    throw new Error(gettext("The browser allows copying only on localhost or over https."));
  await navigator.clipboard.writeText($("#invitation").value);
  showNews(gettext("The link is copied."));
});
