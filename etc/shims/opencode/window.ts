/*
 * The plugin in opencode's terminal interface. It takes the prompts and reports the progress. An `opencode run` that
 * the agent starts inherits our variables but has no such interface, so it cannot speak for the agent.
 */
import type { TuiPluginApi, TuiPluginModule } from "@opencode-ai/plugin/tui";
import type { AssistantMessage, Message, Part, UserMessage } from "@opencode-ai/sdk/v2";

import { type Report, report, watchInbox } from "../journal.ts";
import { Requests } from "./requests.ts";
import { Run } from "./run.ts";
import { PROOF, settings } from "./settings.ts";

/** The harness's stop key. opencode's own takes two presses with a pause, and means something else in a dialog. */
const STOP_KEY = "f12";
const READY_POLL_MS = 25;

class Conversation {
  /** Where the daemon's next prompt goes: the session that had the last one. */
  private session = settings.session;
  private lastPrompt: UserMessage | undefined;
  /** A prompt of the daemon's that opencode has been given and has not saved. */
  private offered: string | undefined;
  private run: Run | undefined;
  private readonly requests: Requests;

  constructor(private readonly api: TuiPluginApi) {
    const { event } = api;
    this.requests = new Requests(api);
    event.on("message.updated", ({ properties }) => this.onMessage(properties.info));
    event.on("message.part.updated", ({ properties }) => this.onPart(properties.part));
    event.on("message.part.delta", ({ properties }) => this.run?.onDelta(properties.partID, properties.delta));
    event.on("session.error", ({ properties }) => this.runOf(properties.sessionID)?.onFailure(properties.error));
    event.on("session.idle", ({ properties }) => {
      const run = this.runOf(properties.sessionID);
      if (run?.isSettled) this.end(run.outcome());
    });
  }

  get isIdle(): boolean {
    const status = this.session ? this.api.state.session.status(this.session) : undefined;
    return !this.run && this.offered === undefined && (status?.type ?? "idle") === "idle";
  }

  /** Submits `text` as it is, with no command or file name expanded. */
  async submit(text: string): Promise<void> {
    const { client, route, state } = this.api;
    this.offered = text;
    try {
      if (!state.config.agent?.[PROOF]) throw new Error("opencode did not load the plugin that applies the settings");
      const sessionID = (this.session ??= (await client.session.create({}, { throwOnError: true })).data.id);
      if (route.current.name === "home") route.navigate("session", { sessionID });
      const prompt = { sessionID, ...this.choices(), parts: [{ type: "text" as const, text }] };
      await client.session.promptAsync(prompt, { throwOnError: true });
    } catch (error) {
      report({ event: "accepted", text });
      this.end({ event: "failed", name: "refused", text: error instanceof Error ? error.message : JSON.stringify(error) });
    }
  }

  stop(): void {
    if (this.run) void this.api.client.session.abort({ sessionID: this.run.session });
  }

  /** The agent and model of the last prompt, which a person may have changed, or else those of the spawn. */
  private choices(): Partial<Pick<UserMessage, "agent" | "model">> {
    if (this.lastPrompt?.sessionID === this.session) return { agent: this.lastPrompt.agent, model: this.lastPrompt.model };
    if (!settings.model) return {};
    const [providerID, ...rest] = settings.model.split("/");
    const model = { providerID, modelID: rest.join("/") };
    if (this.modelOf(model)) return { model };
    throw new Error(`opencode has no model "${settings.model}"; \`opencode models\` lists them, as PROVIDER/MODEL`);
  }

  private modelOf({ providerID, modelID }: UserMessage["model"]): { limit: { context: number } } | undefined {
    return this.api.state.provider.find(({ id }) => id === providerID)?.models[modelID];
  }

  private runOf(session: string | undefined): Run | undefined {
    return this.run?.session === session ? this.run : undefined;
  }

  private onMessage(info: Message): void {
    if (info.role === "assistant") return this.runOf(info.sessionID)?.onResponse(info);
    const elsewhere = this.run ? !this.runOf(info.sessionID) : this.api.state.session.get(info.sessionID)?.parentID;
    // An earlier prompt is saved again when its summary is known.
    if (!elsewhere && !info.summary) this.lastPrompt = info;
  }

  private onPart(part: Part): void {
    if (part.messageID !== this.lastPrompt?.id) return this.runOf(part.sessionID)?.onPart(part);
    const text = part.type === "subtask" ? part.prompt : part.type === "text" && !part.synthetic && part.text;
    if (text === false) return;
    if (!this.run) {
      this.session = part.sessionID;
      this.run = new Run(part.sessionID, (info: AssistantMessage) => this.modelOf(info)?.limit.context);
      this.offered = undefined;
      report({ event: "session", id: part.sessionID });
      report({ event: "accepted", text });
    }
    report({ event: "entry", name: "user", text });
  }

  private end(outcome: Report): void {
    this.requests.withdraw();
    if (outcome.event === "failed") report({ event: "entry", name: "error", text: outcome.text });
    report(outcome);
    this.run = this.offered = undefined;
  }
}

async function tui(api: TuiPluginApi): Promise<void> {
  const conversation = new Conversation(api);
  api.renderer.keyInput.on("keypress", ({ name }: { name: string }) => name === STOP_KEY && conversation.stop());
  const starting = setInterval(() => {
    if (!api.state.ready) return;
    clearInterval(starting);
    report({ event: "ready" });
    watchInbox(
      api.lifecycle.signal,
      () => conversation.isIdle,
      (text) => void conversation.submit(text),
    );
  }, READY_POLL_MS);
}

export default { id: "subagentd", tui } satisfies TuiPluginModule;
