// The model page: a click in the server's list fills in that model's name.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-model]");
  if (!button) return;
  const field = button.form.elements.name;
  field.value = button.dataset.model;
  field.focus();
  field.dispatchEvent(new Event("change", { bubbles: true }));
});
