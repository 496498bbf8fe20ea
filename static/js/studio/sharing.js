// The window of members, and following a change of one's own role.
import htmx from "../../vendor/htmx.js";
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

// Only the list is drawn again, since a new link cannot be had a second time.
for (const name of ["members", "connected", "form-sent"])
  on(name, () => $("#window[open] #members") && htmx.trigger("#members", "refresh"));

$("#window").addEventListener("htmx:afterSwap", () => {
  const link = $("[data-link-of]");
  if (link && !document.getElementById(link.dataset.linkOf)) link.remove();
});
