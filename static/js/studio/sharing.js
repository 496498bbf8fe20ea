// The window of members, and following a change of one's own role.
import { copy } from "./clipboard.js";
import { $, on, onClick } from "./studio.js";

// The whole page is drawn for one role.
$("#sharing-note").addEventListener("htmx:afterSettle", () => {
  if ($("[data-own-role]").dataset.ownRole !== document.body.dataset.role) location.reload();
});

on("form-sent", ({ form }) => "leaves" in form.dataset && location.assign("/"));
on("form-refused", ({ form }) => "roleForm" in form.dataset && form.reset());

onClick("[data-copy-invitation]", () => {
  $("#invitation").select();
  return copy({ "text/plain": $("#invitation").value }, gettext("The link is copied."));
});
