// What every page needs: htmx, and menus that close.
import htmx from "../vendor/htmx.js";
import { csrfToken, showSignedOut } from "./api.js";
import { isEscape } from "./keys.js";
import "./time_zone.js";

Object.assign(htmx.config, { allowEval: false, allowScriptTags: false, includeIndicatorStyles: false });

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = csrfToken();
});
document.addEventListener("htmx:responseError", ({ detail }) => {
  if (detail.xhr.status === 401) showSignedOut(true);
});

function closeMenus(keep) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(keep);
}
document.addEventListener("click", ({ target }) => {
  const menu = target.closest("[data-closes-menu] button")?.closest(".menu");
  // A closed menu's button cannot keep the focus, nor get it back from a dialog.
  menu?.querySelector("summary").focus();
  closeMenus(menu ? null : target);
});
document.addEventListener("keyup", ({ key, target }) => key === "Tab" && closeMenus(target));
document.addEventListener("keydown", (event) => {
  if (!isEscape(event)) return;
  event.target.closest(".menu[open]")?.querySelector("summary").focus();
  closeMenus(null);
});
