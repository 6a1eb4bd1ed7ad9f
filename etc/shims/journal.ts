/*
 * What a shim needs to talk to the daemon from inside a JavaScript coding program: the journal, the inbox and
 * replies. All three are files in the agent's directory, so none of this needs the daemon to be running.
 */
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

/** The journal's records. daemon/harness/report.h says what each means. */
export type Report =
  | { event: "ready" | "tool_done" | "stopped" | "hook" }
  | { event: "unblocked"; id?: string }
  | { event: "session" | "watch"; id?: string; path?: string }
  | { event: "accepted" | "hold" | "done"; text?: string }
  | { event: "entry"; name: "user" | "assistant" | "tool" | "error"; text: string }
  | { event: "turn"; last: boolean }
  | { event: "tool"; name: string; text: string }
  | { event: "usage"; tokens?: number; window?: number; name?: string }
  | { event: "blocked"; name: Obstacle; text: string; id?: string }
  | { event: "failed"; name: FailureReason; text: string }
  | { event: "failed"; status: number; text: string };

export type Obstacle = "permission" | "question" | "dialog" | "login";
export type FailureReason = "auth" | "model_error" | "refused";

export interface Reply {
  verdict: "allow" | "deny" | "text";
  text?: string;
}

const POLL_WITHOUT_INOTIFY_MS = 100;
const FULL_DISK_PAUSE_MS = 250;

function fromEnvironment(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set: this file only works in an agent of subagentd`);
  return value;
}

export const directory: string = fromEnvironment("SUBAGENT_RUNTIME");
const launch: number = Number(fromEnvironment("SUBAGENT_LAUNCH"));

function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException).code ?? "");
}

/** Appends a record. On a full disk it waits for room, so that no result is lost. */
export function report(record: Report): void {
  // Node has no flock. One write to an O_APPEND file is not interleaved with another, and the first newline closes
  // whatever a killed writer or a short write left unfinished.
  const line = Buffer.from(`\n${JSON.stringify({ ...record, launch, time: Date.now() })}\n`);
  const file = fs.openSync(path.join(directory, "status.jsonl"), "a", 0o600);
  try {
    for (;;) {
      try {
        // A record that lacks only its last newline is closed by the next one, so it must not be repeated.
        if (fs.writeSync(file, line) >= line.length - 1) return;
      } catch (error) {
        if (!hasCode(error, "ENOSPC", "EDQUOT")) throw error;
      }
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_DISK_PAUSE_MS);
    }
  } finally {
    fs.closeSync(file);
  }
}

/** The text of a file in the agent's directory, if there is one. */
export function read(name: string): string | undefined {
  try {
    return fs.readFileSync(path.join(directory, name), "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

/** Reads and removes a file. The daemon withdraws one by removing it too, and only one of us can succeed. */
function take(name: string): string | undefined {
  const text = read(name);
  if (text === undefined) return undefined;
  try {
    fs.unlinkSync(path.join(directory, name));
    return text;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

/** Calls `look` soon, and whenever the file may have appeared, until `signal` aborts. */
function watch(name: string, signal: AbortSignal, look: () => void): void {
  const lookUnlessAborted = (): void => {
    if (!signal.aborted) look();
  };
  try {
    fs.watch(directory, { signal }, (_change, changed) => changed === name && lookUnlessAborted());
  } catch {
    const timer = setInterval(lookUnlessAborted, POLL_WITHOUT_INOTIFY_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }
  setImmediate(lookUnlessAborted);
}

/** Hands each prompt to `deliver`, once, until `signal` aborts. A prompt stays in the inbox while not `idle`. */
export function watchInbox(signal: AbortSignal, idle: () => boolean, deliver: (text: string) => void): void {
  const look = (): void => {
    if (signal.aborted || !fs.existsSync(path.join(directory, "inbox"))) return;
    if (!idle()) return void setTimeout(look, POLL_WITHOUT_INOTIFY_MS);
    const text = take("inbox");
    if (text !== undefined) deliver(text);
  };
  watch("inbox", signal, look);
}

/**
 * Reports a request and waits for `subagentctl answer`. It gives undefined when `signal` aborts, as the caller makes
 * it do once a person has answered in the window, or when the daemon ends the request with no answer.
 */
export async function ask(name: Obstacle, text: string, signal: AbortSignal): Promise<Reply | undefined> {
  if (signal.aborted) return undefined;
  const id = randomBytes(4).toString("hex");
  const answered = new AbortController();
  report({ event: "blocked", name, text, id });
  const reply = await new Promise<string | undefined>((resolve) => {
    signal.addEventListener("abort", () => resolve(undefined), { signal: answered.signal });
    watch(`reply-${id}`, answered.signal, () => {
      const found = take(`reply-${id}`);
      if (found !== undefined) resolve(found);
    });
  });
  answered.abort();
  report({ event: "unblocked", id });
  return reply ? (JSON.parse(reply) as Reply) : undefined;
}

/** What a tool call works on, for a person: its command, pattern or path, or else all its arguments. */
export function toolSubject(input: Record<string, unknown>): string {
  const subject = input.command ?? input.pattern ?? input.path ?? input.filePath ?? input.url;
  return typeof subject === "string" ? subject : JSON.stringify(input);
}
