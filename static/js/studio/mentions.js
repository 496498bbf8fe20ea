// Completing a name after @: a document's, an attachment's or a source's in the composer,
// and a member's or a mode's in a comment. Names have spaces, and Chinese has none before the @.
import { element } from "../editor/render.js";
import { isEnter, isEscape } from "../keys.js";
import { $ } from "./studio.js";

/** For each kind of field, the elements whose texts it offers. */
const NAMES = {
  "#composer [name=message]": "#documents [data-open], #mentionable-sources option",
  "#comments-panel [name=text]": "#mentionable option",
};
const list = $("#mentions");
let box = null;
let active = 0;

/** Not the @ of an email address. */
const typed = () =>
  box.value.slice(0, box.selectionStart).match(/(?<![A-Za-z0-9])[@＠]([^@＠\n]{0,200})$/)?.[1];

/** What a mode is called on screen, or a source's title. */
const labelOf = (source) => source.dataset.label ?? "";

function mark(index) {
  active = index;
  for (const [at, option] of [...list.children].entries()) option.ariaSelected = at === index;
  list.hidden = !list.children.length;
  for (const [name, target] of Object.entries({ controls: list, activedescendant: list.children[index] })) {
    if (list.hidden) box.removeAttribute(`aria-${name}`);
    else box.setAttribute(`aria-${name}`, target.id);
  }
}

function show(sources) {
  const options = sources.map((source, index) => {
    const [textContent, title] = [source.textContent, labelOf(source)];
    const option = Object.assign(element("li", "", textContent), { id: `mention-${index}`, role: "option" });
    if (title && title.toLowerCase() !== textContent) option.append(element("small", "", title));
    return option;
  });
  list.replaceChildren(...options);
  mark(0);
}

function offer({ target, isComposing }) {
  const kind = Object.keys(NAMES).find((selector) => target.matches?.(selector));
  if (!kind || isComposing) return;
  box = target;
  const wanted = typed()?.toLowerCase();
  if (wanted === undefined) return show([]);
  if (list.previousElementSibling !== box) box.after(list);
  list.ariaLabel =
    box.form.id === "composer" ? gettext("Documents and sources") : gettext("Members and modes");
  const nameOf = (source) => source.textContent.toLowerCase();
  const place = (source) => `${nameOf(source)}\n${labelOf(source).toLowerCase()}`.indexOf(wanted);
  const sources = [...document.querySelectorAll(NAMES[kind])];
  const found = sources.filter((each) => place(each) >= 0).sort((a, b) => place(a) - place(b));
  // A name that is typed out needs no completing, and Enter must send.
  show(found.some((each) => nameOf(each) === wanted) ? [] : found.slice(0, 8));
  if (!list.hidden) list.scrollIntoView({ block: "nearest" });
}

function choose(option) {
  const start = box.selectionStart - typed().length - 1;
  box.setRangeText(`@${option.firstChild.textContent} `, start, box.selectionStart, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
  show([]);
}

for (const name of ["input", "compositionend", "click"]) document.addEventListener(name, offer);
document.addEventListener("focusout", ({ target }) => target === box && show([]));
list.addEventListener("mousedown", (event) => {
  event.preventDefault();
  if (event.target.closest("li")) choose(event.target.closest("li"));
});
document.addEventListener(
  "keydown",
  (event) => {
    if (event.target !== box || list.hidden || !list.isConnected || event.isComposing) return;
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
