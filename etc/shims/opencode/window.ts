/*
 * The plugin in opencode's terminal interface. It takes the prompts and reports the progress. An `opencode run` that
 * the agent starts inherits our variables but has no such interface, so it cannot speak for the agent.
 */
import type { TuiPluginApi, TuiPluginModule } from "@opencode-ai/plugin/tui";
import type { AssistantMessage, Message, Part, UserMessage } from "@opencode-ai/sdk/v2";

import { type Report, report, watchInbox } from "../journal.ts";
import { Requests } from "./requests.ts";
import { describe, Run } from "./run.ts";
import { PROOF, settings } from "./settings.ts";

/** The harness's stop key. opencode's own takes two presses with a pause, and means something else in a dialog. */
const STOP_KEY = "f12";
const READY_POLL_MS = 25;
/** How long an idle session may take to close its last response. After an internal error it never does. */
const SETTLE_MS = 3000;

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
    event.on("session.error", ({ properties }) => this.onFailure(properties.sessionID, properties.error));
    event.on("session.idle", ({ properties }) => this.onIdle(this.runOf(properties.sessionID)));
  }

  get isIdle(): boolean {
    return !this.run && this.offered === undefined && this.isQuiet;
  }

  private get isQuiet(): boolean {
    return !this.session || (this.api.state.session.status(this.session)?.type ?? "idle") === "idle";
  }

  /** Submits `text` as it is, with no command or file name expanded. */
  async submit(text: string): Promise<void> {
    const { client, route, state } = this.api;
    this.offered = text;
    try {
      if (!state.config.agent?.[PROOF]) throw new Error("opencode did not load the plugin that applies the settings");
      const sessionID = (this.session ??= (await client.session.create({}, { throwOnError: true })).data.id);
      if (route.current.name === "home") route.navigate("session", { sessionID });
      const prompt = { sessionID, ...(await this.choices(sessionID)), parts: [{ type: "text" as const, text }] };
      await client.session.promptAsync(prompt, { throwOnError: true });
    } catch (error) {
      this.refuse(error instanceof Error ? error.message : JSON.stringify(error));
    }
  }

  async stop(): Promise<void> {
    const { run } = this;
    await this.requests.reject();
    if (run && run === this.run) await this.api.client.session.abort({ sessionID: run.session });
  }

  /** The agent and model of the last prompt, which a person may have changed, or else those of the spawn. */
  private async choices(sessionID: string): Promise<Partial<Pick<UserMessage, "agent" | "model">>> {
    const { agent, model: last } = (await this.api.client.session.get({ sessionID }, { throwOnError: true })).data;
    if (last) return { agent, model: { providerID: last.providerID, modelID: last.id } };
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

  private onFailure(session: string | undefined, failure: AssistantMessage["error"]): void {
    if (this.offered !== undefined && session === this.session && failure) this.refuse(describe(failure).text);
    else this.runOf(session)?.onFailure(failure);
  }

  private onIdle(run: Run | undefined): void {
    const end = (): void => {
      if (run && run === this.run) this.end(run.outcome());
    };
    if (run?.isSettled) end();
    else if (run) setTimeout(() => this.isQuiet && end(), SETTLE_MS);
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

  private refuse(text: string): void {
    report({ event: "accepted", text: this.offered });
    this.end({ event: "failed", name: "refused", text });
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
    // With OPENCODE_FAST_BOOT it claims to be ready before it has its settings.
    if (!api.state.ready || !Object.keys(api.state.config).length) return;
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
