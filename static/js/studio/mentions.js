// Completing a document's name after @ in the composer. Names have spaces, and Chinese has none before the @.
import { element } from "../editor/render.js";
import { isEnter, isEscape } from "../keys.js";
import { $ } from "./studio.js";

const box = $("#composer").elements.message;
const list = $("#mentions");
let active = 0;

/** Not the @ of an email address. */
const typed = () =>
  box.value.slice(0, box.selectionStart).match(/(?<![A-Za-z0-9])[@＠]([^@＠\n]{0,200})$/)?.[1];

function mark(index) {
  active = index;
  for (const [at, option] of [...list.children].entries()) option.ariaSelected = at === index;
  list.hidden = !list.children.length;
  if (list.hidden) box.removeAttribute("aria-activedescendant");
  else box.setAttribute("aria-activedescendant", list.children[index].id);
}

function show(names) {
  const options = names.map((name, index) =>
    Object.assign(element("li", "", name), { id: `mention-${index}`, role: "option" }),
  );
  list.replaceChildren(...options);
  mark(0);
}

function offer() {
  const wanted = typed()?.toLowerCase();
  if (wanted === undefined) return show([]);
  const place = (name) => name.toLowerCase().indexOf(wanted);
  const names = [...document.querySelectorAll("#documents [data-open]")].map((button) => button.textContent);
  const found = names.filter((name) => place(name) >= 0).sort((a, b) => place(a) - place(b));
  // A name that is typed out needs no completing, and Enter must send.
  show(found.some((name) => name.toLowerCase() === wanted) ? [] : found.slice(0, 8));
}

function choose(option) {
  box.setRangeText(
    `@${option.textContent} `,
    box.selectionStart - typed().length - 1,
    box.selectionStart,
    "end",
  );
  box.dispatchEvent(new Event("input"));
  show([]);
}

box.addEventListener("input", (event) => event.isComposing || offer());
box.addEventListener("compositionend", offer);
box.addEventListener("click", offer);
box.addEventListener("blur", () => show([]));
list.addEventListener("mousedown", (event) => {
  event.preventDefault();
  if (event.target.matches("li")) choose(event.target);
});
$("#composer").addEventListener(
  "keydown",
  (event) => {
    if (list.hidden || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) mark((active + step + list.children.length) % list.children.length);
    else if (isEnter(event) || event.key === "Tab") choose(list.children[active]);
    else if (isEscape(event)) show([]);
    else {
      if (/^(Arrow|Home|End|Page)/.test(event.key)) show([]);
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
