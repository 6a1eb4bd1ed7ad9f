/* One prompt, from its acceptance to its outcome. opencode keeps no session file, so this mirrors it to the journal. */
import type { AssistantMessage, Part, ToolPart } from "@opencode-ai/sdk/v2";

import { type Report, report, toolSubject } from "../journal.ts";

type Failure = AssistantMessage["error"];

/** A model response as it streams in. */
interface Response {
  info: AssistantMessage;
  /** By the ids of its parts, with how much of each is in the log. */
  texts: Map<string, { text: string; logged: number }>;
  counted: boolean;
}

export function describe({ name, data }: NonNullable<Failure>): Extract<Report, { event: "failed" }> {
  const { message: text = name, statusCode } = data as { message?: string; statusCode?: number };
  if (name === "ProviderAuthError") return { event: "failed", name: "auth", text };
  return { event: "failed", status: statusCode ?? 0, text };
}

export class Run {
  private response: Response | undefined;
  private failure: Failure;
  private readonly tools = new Map<string, Report>();

  constructor(
    readonly session: string,
    private readonly windowOf: (info: AssistantMessage) => number | undefined,
  ) {}

  onResponse(info: AssistantMessage): void {
    // A compaction recovers from an overflow, and its summary is no answer.
    if (info.summary) return void (this.failure = info.error);
    if (info.id !== this.response?.info.id) {
      // An earlier response may be saved again.
      if (info.time.completed) return;
      this.response = { info, texts: new Map(), counted: false };
    }
    this.response.info = info;
    if (!info.finish || info.error) return;
    report({ event: "usage", tokens: info.tokens.total, window: this.windowOf(info), name: info.modelID });
    this.count(true);
  }

  onPart(part: Part): void {
    const { response } = this;
    if (part.messageID !== response?.info.id) return;
    // A retry starts the same response again.
    if (part.type === "step-start") response.texts.clear();
    if (part.type === "text")
      response.texts.set(part.id, { logged: 0, ...response.texts.get(part.id), text: part.text });
    if (part.type === "tool") this.onTool(part);
  }

  onDelta(part: string, delta: string): void {
    const found = this.response?.texts.get(part);
    if (found) found.text += delta;
  }

  onFailure(failure: Failure): void {
    this.failure = failure;
  }

  /** After a failure the session goes idle twice, and takes no prompt until the response has been closed. */
  get isSettled(): boolean {
    return !this.response || this.response.info.time.completed !== undefined;
  }

  outcome(): Report {
    this.logText();
    const failure = this.failure ?? this.response?.info.error;
    if (failure && failure.name !== "MessageAbortedError") return describe(failure);
    const finish = this.response?.info.finish;
    // It stops after a tool call when a person rejects that in the window.
    if (failure || !this.response || !finish || finish === "tool-calls") return { event: "stopped" };
    if (finish === "length")
      return { event: "failed", name: "model_error", text: "the answer was cut off at the model's output limit" };
    if (finish !== "stop")
      return { event: "failed", name: "model_error", text: `the model's response ended with no answer (${finish})` };
    return { event: "done", text: [...this.response.texts.values()].map(({ text }) => text).join("\n") };
  }

  private logText(): void {
    for (const part of this.response?.texts.values() ?? []) {
      const text = part.text.slice(part.logged);
      if (text.trim()) report({ event: "entry", name: "assistant", text });
      part.logged = part.text.length;
    }
  }

  /** A response ends only after its tools do, so the first of them counts it. */
  private count(last: boolean): void {
    this.logText();
    if (!this.response || this.response.counted) return;
    this.response.counted = true;
    report({ event: "turn", last });
  }

  private onTool({ id, tool: name, state }: ToolPart): void {
    if (state.status === "running" && !this.tools.has(id)) {
      const text = toolSubject(state.input);
      this.count(false);
      this.tools.set(id, { event: "tool", name, text });
      report({ event: "entry", name: "tool", text: `${name}: ${text}` });
      report({ event: "tool", name, text });
    } else if (state.status !== "running" && this.tools.delete(id)) {
      report([...this.tools.values()].at(-1) ?? { event: "tool_done" });
    }
  }
}
