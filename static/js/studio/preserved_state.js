// What the writer has unfolded, ticked or typed stays so when the server draws its part again.
const kept = new WeakMap();

const stateOf = (element) => (element.matches("details") ? "open" : "checked");
const fieldsIn = (place) =>
  [...place.querySelectorAll("form[data-api] [name]")].filter(({ type }) =>
    ["text", "textarea"].includes(type),
  );
const keyOf = ({ form, name }) => `${form.dataset.api} ${name}`;

document.addEventListener("htmx:beforeSwap", ({ detail: { target } }) => {
  const switches = [...target.querySelectorAll("details[id], .pills input[id]")];
  // The news of a change can come before the answer to its form, whose text must not return.
  const edited = fieldsIn(target).filter(
    (field) => field.value !== field.defaultValue && !field.form.ariaBusy,
  );
  kept.set(target, {
    states: switches.map((each) => [each.id, each[stateOf(each)]]),
    texts: new Map(edited.map((field) => [keyOf(field), field.value])),
  });
});

document.addEventListener("htmx:afterSwap", ({ detail: { target } }) => {
  if (!kept.has(target)) return;
  const { states, texts } = kept.get(target);
  for (const [id, state] of states) {
    const element = document.getElementById(id);
    if (element) element[stateOf(element)] = state;
  }
  for (const field of fieldsIn(target)) {
    const text = texts.get(keyOf(field)) ?? field.value;
    if (text === field.value) continue;
    field.value = text;
    field.closest("details")?.setAttribute("open", "");
  }
});
