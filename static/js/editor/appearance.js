// How text looks, on the page and in a draft's overlay.
import {
  bracketMatching,
  EditorView,
  HighlightStyle,
  highlightActiveLine,
  lineNumbers,
  markdown,
  markdownLanguage,
  syntaxHighlighting,
  tags,
} from "../../vendor/editor.js";
import { cjkEmphasis } from "./cjk.js";
import { hasNewOpening, notationSyntax } from "./notation_syntax.js";
import { livePreview } from "./preview.js";
import { tables } from "./tables.js";

const proseStyles = HighlightStyle.define([
  { tag: tags.heading, class: "md-heading" },
  { tag: tags.strong, class: "md-strong" },
  { tag: tags.emphasis, class: "md-emphasis" },
  { tag: tags.strikethrough, class: "md-struck" },
  { tag: tags.monospace, class: "md-code" },
  { tag: tags.url, class: "md-url" },
  { tag: [tags.processingInstruction, tags.contentSeparator], class: "md-mark" },
]);
const codeStyles = HighlightStyle.define([
  { tag: [tags.keyword, tags.tagName], class: "code-keyword" },
  { tag: [tags.string, tags.regexp], class: "code-string" },
  { tag: [tags.number, tags.bool, tags.atom, tags.null], class: "code-constant" },
  {
    tag: [tags.typeName, tags.className, tags.propertyName, tags.function(tags.variableName)],
    class: "code-name",
  },
  { tag: [tags.comment, tags.meta], class: "code-comment" },
]);

/** Lines become front matter when the text above them goes, and the parser would keep its old reading of them. */
const parseAfresh = (parse, input, fragments, ranges) =>
  hasNewOpening(input, fragments) ? prose.language.parser.createParse(input, [], ranges) : parse;

export const prose = markdown({
  base: markdownLanguage,
  extensions: [cjkEmphasis, notationSyntax, { wrap: parseAfresh }],
  completeHTMLTags: false,
});

/** Without it, the content security policy would refuse the editor's own style sheet. */
export const styleNonce = EditorView.cspNonce.of(document.querySelector("meta[name=style-nonce]").nonce);

/** In focus mode, the line being typed stays well above the window's lower edge. */
const typewriterScrolling = EditorView.scrollMargins.of(() =>
  document.body.matches(".focus-mode:not(:active)") ? { bottom: innerHeight / 3 } : null,
);

export function appearance(kind, label) {
  const isCode = kind === "code";
  return [
    styleNonce,
    EditorView.lineWrapping,
    typewriterScrolling,
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0", spellcheck: String(!isCode) }),
    EditorView.editorAttributes.of({ class: kind }),
    isCode
      ? [lineNumbers(), bracketMatching(), syntaxHighlighting(codeStyles)]
      : [prose, syntaxHighlighting(proseStyles), livePreview, tables, highlightActiveLine()],
  ];
}

/** The grammars are as large as the editor, so they load only for a code document. */
export async function grammarOf(language) {
  const grammars = await import("../../vendor/languages.js");
  if (language === "typescript") return grammars.javascript({ typescript: true });
  if (language === "csharp" || language === "clojure")
    return grammars.StreamLanguage.define(grammars[language]);
  return grammars[language]?.() ?? [];
}
