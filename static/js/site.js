// What every page needs: htmx, menus that close, and Copy beside a field.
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

// The first click's answer can come before the second, which would repeat it or hit whatever has moved there.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-single-click] button")) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copy-field]");
  if (!button) return;
  document.querySelector(button.dataset.copyField).select();
  // Unlike navigator.clipboard, this also works over plain http.
  if (document.execCommand("copy")) button.querySelector("span").textContent = gettext("Copied");
});
