import { $ } from "./studio.js";

document.addEventListener("keydown", ({ key, target }) => {
  const typing =
    target.isContentEditable || target.matches("textarea, input:not([type=radio], [type=checkbox])");
  if ((key === "?" || key === "？") && !typing && !$("dialog[open]")) $("#shortcuts").showModal();
});
