// The window of members, and following a change of one's own role.
import { copy } from "./clipboard.js";
import { $, on, onClick } from "./studio.js";

// The whole page is drawn for one membership in one role.
$("#sharing-note").addEventListener("htmx:afterSettle", () => {
  const [{ ownRole, ownMember }, { role, member }] = [$("[data-own-role]").dataset, document.body.dataset];
  if (ownRole !== role || ownMember !== member) location.reload();
});

on("form-sent", ({ form }) => "leaves" in form.dataset && location.assign("/"));
on("form-refused", ({ form }) => "roleForm" in form.dataset && form.reset());

onClick("[data-copy-invitation]", () => {
  $("#invitation").select();
  return copy({ "text/plain": $("#invitation").value }, gettext("The link is copied."));
});
