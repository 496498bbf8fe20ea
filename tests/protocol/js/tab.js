// One browser tab of Open Canvas: the calls that it makes, and the screen that it keeps.

import { currentOf, Drawing, textKey } from "./drawing.js";

const USER = "8d1f6c0e-52b7-4a39-9c44-7e0b3a6d2f15";
const MODEL_CONFIG = {
  provider: "openai",
  temperatureRange: { min: 0, max: 1, default: 0.5, current: 0.5 },
  maxTokens: { min: 1, max: 16384, default: 4096, current: 4096 },
};
// Open Canvas's proxy adds this to what the browser sends.
const LOGIN = { supabase_user_id: USER, supabase_session: { access_token: "a login" } };

export class Tab {
  screen = { messages: [], artifact: null, errors: [], frames: [] };

  async open({ sdk, url, key, modelName }) {
    const { Client } = await import(sdk);
    this.client = new Client({ apiUrl: url, apiKey: key, callerOptions: { maxRetries: 0 } });
    this.model = { customModelName: modelName, modelConfig: MODEL_CONFIG };
    const { assistants, threads } = this.client;
    const [known] = await assistants.search({ graphId: "agent", metadata: { user_id: USER }, limit: 100 });
    const iconData = { iconName: "User", iconColor: "#000000" };
    this.assistant =
      known ??
      (await assistants.create({
        graphId: "agent",
        name: "Default assistant",
        metadata: { user_id: USER, is_default: true, description: "Your default assistant.", iconData },
        config: { configurable: LOGIN },
        ifExists: "do_nothing",
      }));
    this.thread = await threads.create({ metadata: { supabase_user_id: USER, ...this.model } });
  }

  // `frames` are the texts that the canvas showed, one after another.
  async run({ say, ...keys }) {
    const { screen } = this;
    const messages = say && [{ role: "user", content: say, additional_kwargs: { documents: [] } }];
    const artifact = structuredClone(screen.artifact) ?? undefined;
    const input = { artifact, messages, _messages: messages, webSearchEnabled: false, ...keys };
    if (say) screen.messages.push({ type: "human", content: say, additional_kwargs: {} });
    Object.assign(screen, { errors: [], frames: [] });

    const drawing = new Drawing(screen, input, { takesOutputs: this.model.customModelName === "o1" });
    const stream = this.client.runs.stream(this.thread.thread_id, this.assistant.assistant_id, {
      input,
      streamMode: "events",
      config: { configurable: { ...this.model, ...LOGIN } },
    });
    for await (const { event, data } of stream) {
      if (event === "error") {
        screen.errors.push(data.message);
        break;
      }
      const before = this.#text();
      if (event === "events") drawing.hear(data);
      if (this.#text() !== before) screen.frames.push(this.#text());
    }
  }

  #text() {
    const entry = currentOf(this.screen.artifact);
    return entry?.[textKey(entry)];
  }

  runOnCode({ passage, say }) {
    const startCharIndex = this.#text().indexOf(passage);
    return this.run({
      say,
      highlightedCode: { startCharIndex, endCharIndex: startCharIndex + passage.length },
    });
  }

  // The "quick start" buttons make an artifact that the server has not seen.
  startWith(entry) {
    this.screen.artifact = { currentIndex: 1, contents: [{ index: 1, ...entry }] };
  }

  turnTo({ index }) {
    this.screen.artifact.currentIndex = index;
  }

  type({ text }) {
    const entry = currentOf(this.screen.artifact);
    entry[textKey(entry)] = text;
  }

  async save() {
    await this.client.threads.updateState(this.thread.thread_id, {
      values: { artifact: this.screen.artifact },
    });
  }

  stored() {
    return this.client.threads.get(this.thread.thread_id);
  }

  async titles() {
    const threads = await this.client.threads.search({ metadata: { supabase_user_id: USER }, limit: 100 });
    return threads.map((each) => each.metadata.thread_title ?? null);
  }

  async reflections() {
    const item = await this.client.store.getItem(["memories", this.assistant.assistant_id], "reflection");
    return item?.value;
  }

  async addAction(action) {
    const address = [["custom_actions", USER], "actions"];
    const known = await this.client.store.getItem(...address);
    await this.client.store.putItem(...address, { ...known?.value, [action.id]: action });
  }
}
