/* The part of Command Code's mod API that we use. Its package ships a reference for it, but no declarations. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
}

export type Content =
  | { type: "text"; text: string }
  | { type: "tool_use"; id: string; name: string }
  | { type: "thinking" };

export interface Result {
  finalText: string;
  stopReason: string;
}

export interface Call {
  toolCallId: string;
  toolName: string;
  input: Record<string, unknown>;
}

export interface Events {
  run_start: { sessionId: string };
  model_request_end: { model: string; usage: Usage };
  message_end: { content: Content[] };
  tool_queued: Call;
  tool_running: Omit<Call, "input">;
  tool_completed: Omit<Call, "input">;
  tool_errored: Omit<Call, "input">;
  turn_end: object;
  run_error: { error: Error & { status?: number; statusCode?: number } };
  run_end: { result: Result };
}

export interface Hooks {
  transformInput?(typed: { text: string }): { action: "transform"; text: string } | undefined;
  appendSystemPrompt?(): string | undefined;
  beforeToolCall?(call: Call): { block: true; additionalContext: string } | undefined;
}

export interface ModApi {
  on<Name extends keyof Events>(event: Name, handler: (payload: Events[Name]) => void): void;
  hooks(hooks: Hooks): void;
}
