// A model of how Open Canvas's web client draws one run from its events. Its quirks are kept on purpose.

import { parsePartialJson } from "core-locked/output_parsers";

const SPEAKERS = ["replyToGeneralInput", "generateFollowup"];
const THEMES = { rewriteArtifactTheme: "text", rewriteCodeArtifactTheme: "code" };

export const textKey = (entry) => (entry.type === "code" ? "code" : "fullMarkdown");
export const currentOf = (artifact) =>
  artifact?.contents.find((each) => each.index === artifact.currentIndex);

const unfenced = (code) => /^```[\w-]*\n(.*)\n```$/s.exec(code)?.[1].trim() ?? code;

function entryOf({ type, title, language }, text) {
  return type === "code" ? { type, title, language, code: text } : { type, title, fullMarkdown: text };
}

export class Drawing {
  // What has been joined so far. Each is shared by several nodes, and lasts for the whole run.
  #call = "";
  #whole = "";
  #range;

  #meta;
  #highlight;
  #search;
  #hasAdded = false;

  constructor(screen, input, { takesOutputs }) {
    Object.assign(this, { screen, input, takesOutputs, old: currentOf(input.artifact) });
  }

  hear({ event, name, metadata, data }) {
    const node = metadata.langgraph_node;
    if (event === "on_chain_start") this.#began(node, data.input);
    if (event === "on_chain_end") this.#ended(node, name, data.output);
    if (event === "on_chat_model_end" && this.takesOutputs) this.#write(node, name, data.output.content);
    if (event !== "on_chat_model_stream") return;
    if (SPEAKERS.includes(node)) this.#say(data.chunk);
    else if (node === "generateArtifact") this.#generate(data.chunk);
    else this.#write(node, name, data.chunk.content);
  }

  #began(node, input) {
    if (node === "updateHighlightedText") this.#highlight = input?.highlightedText;
    if (node === "queryGenerator" && !this.#search) {
      this.#search = {
        __oc_web_search_results_message: true,
        webSearchResults: [],
        webSearchStatus: "searching",
      };
      this.screen.messages.push({ type: "ai", content: "", additional_kwargs: this.#search });
    }
  }

  #ended(node, name, output) {
    if (node === "rewriteArtifact" && name === "optionally_update_artifact_meta") this.#meta = output;
    if (node === "search" && this.#search) {
      Object.assign(this.#search, { webSearchResults: output.webSearchResults, webSearchStatus: "done" });
    }
  }

  #say({ id, content }) {
    if (typeof content !== "string") throw new Error("A message's chunk is no string.");
    const known = this.screen.messages.find((each) => each.id === id);
    if (known) known.content += content;
    else this.screen.messages.push({ type: "ai", id, content, additional_kwargs: {} });
  }

  #generate(chunk) {
    this.#call += chunk.tool_call_chunks?.[0]?.args ?? chunk.content;
    const call = parsePartialJson(this.#call);
    if (!call?.artifact || !(call.type === "text" || (call.type === "code" && call.language))) return;
    const text = call.type === "text" ? call.artifact.replaceAll("\\n", "\n") : call.artifact;
    this.screen.artifact = { currentIndex: 1, contents: [{ index: 1, ...entryOf(call, text) }] };
  }

  #write(node, name, piece) {
    if (node === "updateHighlightedText") this.#inBlock(piece);
    else if (node === "updateArtifact") this.#inCode(piece);
    else if (node === "rewriteArtifact" && name === "rewrite_artifact_model_call" && this.#meta) {
      this.#rewrite(this.#meta, piece);
    } else if (node in THEMES || node === "customAction") {
      this.#rewrite({ language: "other", ...this.old, type: THEMES[node] ?? this.old?.type }, piece);
    }
  }

  #inBlock(piece) {
    if (!this.#highlight || this.old?.type !== "text") throw new Error("No Markdown is highlighted.");
    const { fullMarkdown, markdownBlock } = this.#highlight;
    const start = fullMarkdown.indexOf(markdownBlock);
    this.#range ??= [fullMarkdown.slice(0, start), fullMarkdown.slice(start + markdownBlock.length)];
    this.#range[0] += piece;
    this.#show(this.old, this.#range.join(""));
  }

  #inCode(piece) {
    const span = this.input.highlightedCode;
    if (!span || this.old?.type !== "code") throw new Error("No code is highlighted.");
    // The first piece is lost.
    if (this.#range) this.#range[0] += piece;
    else this.#range = [this.old.code.slice(0, span.startCharIndex), this.old.code.slice(span.endCharIndex)];
    this.#show(this.old, unfenced(this.#range.join("")));
  }

  #rewrite(meta, piece) {
    if (!this.old) throw new Error("There is no artifact to rewrite.");
    this.#whole += piece;
    const language = this.input.portLanguage ?? meta.language;
    this.#show({ ...meta, language }, meta.type === "code" ? unfenced(this.#whole) : this.#whole);
  }

  // A run adds one entry at most. After that it changes only the text of the last.
  #show(meta, text) {
    const { artifact } = this.screen;
    if (this.#hasAdded) artifact.contents.at(-1)[textKey(meta)] = text;
    else artifact.contents.push({ index: artifact.contents.length + 1, ...entryOf(meta, text) });
    artifact.currentIndex = artifact.contents.length;
    this.#hasAdded = true;
  }
}
