/* Turns pi's events into the journal's records. */
import type { AssistantMessage, UserMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

import { type Report, report, toolSubject } from "../journal.ts";
import { DIALOG_TITLE } from "./permissions.ts";

// Alone, and as the kitty and xterm keyboard protocols send it.
const ESCAPE = /^\x1b(\[27(;1)?u|\[27;1;27~)?$/;

function textOf({ content }: AssistantMessage | UserMessage): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** Without a model or its key, pi drops a prompt and says so only on the screen. */
async function missingCredentials({ model, modelRegistry }: ExtensionContext): Promise<string | undefined> {
  const advice = "run pi and use /login, or set the provider's API key";
  if (!model) return `pi has no model to use; ${advice}`;
  if (modelRegistry.hasConfiguredAuth(model)) return undefined;
  const found = await modelRegistry.getProviderAuth(model.provider).catch(() => undefined);
  return found ? undefined : `No API key found for ${model.provider}; ${advice}`;
}

export class Progress {
  /** A prompt of the daemon's that pi has been given and has not begun. */
  private offered: string | undefined;
  running = false;
  private lastResponse: AssistantMessage | undefined;
  private status: number | undefined;
  private escaped = false;
  private ended: () => void = () => undefined;

  constructor(private readonly pi: ExtensionAPI) {
    this.followRuns();
    this.followMessages();
    this.followDialogs();
  }

  /** Ends a prompt that pi was given and has not begun. */
  giveUp(): void {
    if (this.offered === undefined) return;
    this.begin(this.offered);
    this.end({ event: "failed", name: "refused", text: "pi did not run the prompt; an extension may have taken it" });
  }

  /** Submits `text` as it is, with no command or template expanded, and returns when it has ended. */
  async submit(text: string, ctx: ExtensionContext): Promise<void> {
    const ended = new Promise<void>((resolve) => (this.ended = resolve));
    this.offered = text;
    const problem = await missingCredentials(ctx);
    if (problem) {
      this.begin(text);
      report({ event: "entry", name: "user", text });
      this.end({ event: "failed", name: "auth", text: problem });
    } else {
      this.pi.sendUserMessage(text, { deliverAs: "followUp" });
    }
    await ended;
  }

  private begin(text: string | undefined): void {
    if (this.running) return;
    this.offered = undefined;
    this.running = true;
    this.lastResponse = undefined;
    report({ event: "accepted", text });
  }

  private end(outcome: Report): void {
    if (outcome.event === "failed") report({ event: "entry", name: "error", text: outcome.text });
    report(outcome);
    this.running = false;
    this.offered = undefined;
    this.ended();
  }

  private outcome(aborted: boolean): Report {
    const response = this.lastResponse;
    if (aborted || response?.stopReason === "aborted") return { event: "stopped" };
    if (!response) return { event: "failed", name: "model_error", text: "pi ended without a response from the model" };
    if (response.stopReason === "length")
      return { event: "failed", name: "model_error", text: "the answer was cut off at the model's output limit" };
    if (response.stopReason !== "error") return { event: "done", text: textOf(response) };
    // Escape during the wait before a retry looks like the last retry failing.
    if (this.escaped) return { event: "stopped" };
    const text = response.errorMessage ?? "the model's provider gave no reason";
    return { event: "failed", status: this.status ?? 0, text };
  }

  private followRuns(): void {
    const { pi } = this;
    let typed: string | undefined;
    pi.on("before_agent_start", (event) => void (typed = event.messageType === "user" ? event.prompt : undefined));
    pi.on("agent_start", () => this.begin(this.offered ?? typed));
    pi.on("after_provider_response", (event) => void (this.status = event.status));
    pi.on("turn_start", () => void (this.status = undefined));
    pi.on("agent_settled", (event) => {
      if (this.running) this.end(this.outcome(event.aborted));
    });
    pi.on("session_start", (_event, ctx) => {
      ctx.ui.onTerminalInput((keys) => void (this.escaped ||= ESCAPE.test(keys)));
      report({ event: "usage", window: ctx.model?.contextWindow, name: ctx.model?.id });
    });
  }

  private followMessages(): void {
    const { pi } = this;
    pi.on("message_end", ({ message }, ctx) => {
      if (message.role === "user") report({ event: "entry", name: "user", text: textOf(message) });
      if (message.role !== "assistant") return;
      this.lastResponse = message;
      this.escaped = false;
      // A response that failed is withdrawn before its retry, and has no usage.
      if (message.stopReason === "error") return;
      const text = textOf(message);
      if (text) report({ event: "entry", name: "assistant", text });
      if (message.stopReason === "aborted") return;
      const tokens = message.usage.totalTokens;
      report({ event: "usage", tokens, window: ctx.model?.contextWindow, name: message.model });
      report({ event: "turn", last: !message.content.some((part) => part.type === "toolCall") });
    });

    const tools = new Map<string, Report>();
    pi.on("tool_execution_start", ({ toolCallId, toolName: name, args }) => {
      const text = toolSubject(args ?? {});
      tools.set(toolCallId, { event: "tool", name, text });
      report({ event: "entry", name: "tool", text: `${name}: ${text}` });
      report({ event: "tool", name, text });
    });
    pi.on("tool_execution_end", ({ toolCallId }) => {
      tools.delete(toolCallId);
      report([...tools.values()].at(-1) ?? { event: "tool_done" });
    });
  }

  /** Those of the user's own extensions. */
  private followDialogs(): void {
    let open = false;
    this.pi.on("ui_prompt_start", ({ title }) => {
      open = (this.running || this.offered !== undefined) && !title?.startsWith(DIALOG_TITLE);
      if (open) report({ event: "blocked", name: "dialog", text: title ?? "an extension is waiting for an answer" });
    });
    this.pi.on("ui_prompt_end", () => {
      if (open) report({ event: "unblocked" });
      open = false;
    });
  }
}
