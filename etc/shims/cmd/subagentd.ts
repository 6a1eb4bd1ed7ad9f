/*
 * The mod that the cmd harness loads with --mod, beside the user's own. It mirrors the conversation to the journal,
 * since Command Code's session file has a turn only after its tools have ended, and may lag behind the run's end.
 */
import fs from "node:fs";
import path from "node:path";

import { directory, read, type Report, report, toolSubject } from "../journal.ts";
import { type Limits, READ_ONLY, shellRefusal, shimSettings } from "../limits.ts";
import type { Call, Events, ModApi, Result } from "./api.ts";

/** Written by daemon/harness/cmd/cmd.c before each launch. */
interface Settings extends Limits {
  /** What the daemon types in place of a prompt. */
  cue: string;
  /** A file that exists while nothing has come of the prompt, so that it can be sent again after a crash. */
  untouched: string;
}

const READING_TOOLS = /^(read_|glob$|grep$|web_|todo_write$|shell_output$|activate_skill$|ask_user_question$)/;
// A subagent approves its own requests, and a slash command can change the mode.
const UNSUPERVISED_TOOLS = ["agent", "run_command"];

/** What Command Code's own mode, or one of the user's `allow` rules, would let through against --permissions. */
function refusal({ permissions }: Settings, { toolName, input }: Call): string | undefined {
  if (!permissions || permissions === "bypass") return undefined;
  if (UNSUPERVISED_TOOLS.includes(toolName)) return `This agent may not use ${toolName}.`;
  if (permissions !== "read-only" || READING_TOOLS.test(toolName)) return undefined;
  if (toolName !== "shell_command") return READ_ONLY;
  const words = [input.args ?? []].flat().map((word) => `'${String(word).replaceAll("'", "'\\''")}'`);
  return shellRefusal({ command: [input.command, ...words].join(" ") });
}

function outcome({ stopReason, finalText }: Result, error: Events["run_error"]["error"] | undefined): Report {
  if (stopReason === "end_turn") return { event: "done", text: finalText };
  if (stopReason === "interrupted" || stopReason === "permission_denied") return { event: "stopped" };
  const text = error?.message ?? `Command Code stopped early: ${stopReason}`;
  return { event: "failed", status: error?.status ?? error?.statusCode ?? 0, text };
}

function followRuns(cmd: ModApi, { cue, untouched }: Settings): void {
  const marker = path.join(directory, untouched);
  const touched = (): void => fs.rmSync(marker, { force: true });
  let typed: string | undefined;
  let session: string | undefined;
  let error: Events["run_error"]["error"] | undefined;

  cmd.hooks({
    transformInput({ text }) {
      const prompt = text.trim() === cue ? read("prompt.txt") : undefined;
      typed = prompt ?? text;
      return prompt === undefined ? undefined : { action: "transform", text: prompt };
    },
  });
  cmd.on("run_start", ({ sessionId }) => {
    fs.writeFileSync(marker, "");
    report({ event: "accepted", text: typed });
    if (typed) report({ event: "entry", name: "user", text: typed });
    session = sessionId;
    typed = error = undefined;
  });
  cmd.on("tool_running", touched);
  cmd.on("turn_end", () => {
    touched();
    // Until now there may be no session file to resume.
    report({ event: "session", id: session });
  });
  cmd.on("run_error", (event) => void (error = event.error));
  cmd.on("run_end", ({ result }) => {
    const end = outcome(result, error);
    if (end.event === "failed") report({ event: "entry", name: "error", text: end.text });
    report(end);
    touched();
  });
}

function followTurns(cmd: ModApi): void {
  const subjects = new Map<string, string>();
  cmd.on("model_request_end", ({ model, usage }) =>
    report({ event: "usage", name: model, tokens: usage.inputTokens + usage.outputTokens }),
  );
  cmd.on("message_end", ({ content }) => {
    const text = content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
    if (text) report({ event: "entry", name: "assistant", text });
    report({ event: "turn", last: !content.some((part) => part.type === "tool_use") });
    subjects.clear();
  });
  cmd.on("tool_queued", ({ toolCallId, toolName, input }) => {
    subjects.set(toolCallId, toolSubject({ path: input.file_path, ...input }));
    report({ event: "entry", name: "tool", text: `${toolName}: ${subjects.get(toolCallId)}` });
    report({ event: "hook" });
  });
  cmd.on("tool_running", ({ toolCallId, toolName: name }) =>
    report({ event: "tool", name, text: subjects.get(toolCallId) ?? "" }),
  );
  for (const end of ["tool_completed", "tool_errored"] as const) cmd.on(end, () => report({ event: "tool_done" }));
}

export default function (cmd: ModApi): void {
  const settings = shimSettings as Settings;
  const role = read("role.md");
  cmd.hooks({
    appendSystemPrompt: () => role,
    beforeToolCall(call) {
      const reason = refusal(settings, call);
      return reason ? { block: true, additionalContext: reason } : undefined;
    },
  });
  followRuns(cmd, settings);
  followTurns(cmd);
  // No mod is loaded before the login. The daemon still waits to see the input box.
  report({ event: "ready" });
}
