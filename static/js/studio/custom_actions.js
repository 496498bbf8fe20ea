// The writer's own actions: in the Actions menu, and the dialog that edits them.
import htmx from "../../vendor/htmx.js";
import { element } from "../editor/render.js";
import { $, on } from "./studio.js";

$("#action-editor").addEventListener("htmx:afterSwap", () => {
  const buttons = [...document.querySelectorAll("#action-editor [data-id]")].map(({ dataset }) => {
    const button = Object.assign(element("button", "button", dataset.title), { type: "button" });
    Object.assign(button.dataset, { action: "customQuickActionId", value: dataset.id });
    return button;
  });
  $("#custom-actions").replaceChildren(...buttons);
});
on("actions", () => $("#actions-dialog").open || htmx.trigger("#action-editor", "refresh"));
on("form-sent", ({ form }) => form.closest("#action-editor") && htmx.trigger("#action-editor", "refresh"));
