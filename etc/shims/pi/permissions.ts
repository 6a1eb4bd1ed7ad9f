/* pi runs every tool without asking, so --permissions is enforced here, before each call. */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import type { ExtensionAPI, ExtensionContext, ToolCallEventResult } from "@earendil-works/pi-coding-agent";

import { ask, type Reply, toolSubject } from "../journal.ts";

export type Permissions = "read-only" | "ask" | "edit" | "bypass";

export const DIALOG_TITLE = "Allow this?";

// The last two only reach other tools, whose calls come here in their turn.
const READING_TOOLS: readonly string[] = ["read", "grep", "find", "ls", "codemode", "tool_search"];
// What is in these is run later, by git or by a coding program.
const GUARDED_NAMES: readonly string[] = [".git", ".pi", ".agents", ".claude", ".codex"];

/** Where a write to `file` lands, with the links on its way resolved. It throws on a link that leads nowhere. */
function destination(file: string): string {
  if (fs.lstatSync(file, { throwIfNoEntry: false })) return fs.realpathSync.native(file);
  return path.join(destination(path.dirname(file)), path.basename(file));
}

/** Whether a call changes only a file in `cwd`. If so its path is pinned, so that the tool can read it no other way. */
function confine(tool: string, input: Record<string, unknown>, cwd: string): boolean {
  if ((tool !== "write" && tool !== "edit") || typeof input.path !== "string") return false;
  try {
    const file = destination(path.resolve(cwd, input.path.replace(/^~(?=\/|$)/, () => os.homedir())));
    const names = path.relative(fs.realpathSync.native(cwd), file).split(path.sep);
    if (names[0] === ".." || names.some((name) => GUARDED_NAMES.includes(name))) return false;
    // For a file that is missing, `edit` tries other spellings of its name.
    if (tool === "edit" && !fs.existsSync(file)) return false;
    input.path = file;
    return true;
  } catch {
    return false;
  }
}

/** Puts the request to the daemon's clients and to the window at once. The first answer counts. */
async function askAnyone(text: string, ctx: ExtensionContext): Promise<Reply | undefined> {
  const settled = new AbortController();
  const signal = AbortSignal.any([settled.signal, ...(ctx.signal ? [ctx.signal] : [])]);
  let chosen: Reply | undefined;
  if (ctx.hasUI)
    void ctx.ui.select(`${DIALOG_TITLE}\n${text}`, ["Allow", "Deny"], { signal }).then((choice) => {
      if (choice) chosen = { verdict: choice === "Allow" ? "allow" : "deny" };
      // Escape interrupts, here as everywhere else.
      else if (!signal.aborted) ctx.abort();
      settled.abort();
    });
  const reply = await ask("permission", text, signal);
  settled.abort();
  return reply ?? chosen;
}

/** `guard` is the program that tells whether a shell command only reads. */
export function enforce(pi: ExtensionAPI, permissions: Permissions, guard: string): void {
  if (permissions === "bypass") return;
  // Calls may run side by side, but there is one dialog and one pending request.
  let asking: Promise<unknown> = Promise.resolve();

  pi.on("tool_call", async (event, ctx): Promise<ToolCallEventResult | undefined> => {
    const tool = event.toolName;
    const input = event.input as Record<string, unknown>;
    const declared = pi.getAllTools().find(({ name }) => name === tool);
    if (READING_TOOLS.includes(tool) || declared?.annotations?.readOnlyHint) return undefined;

    if (permissions === "read-only") {
      if (tool !== "bash") return { block: true, reason: "This agent is read-only." };
      const verdict = spawnSync(guard, { input: JSON.stringify({ tool_input: input }), encoding: "utf8" });
      return verdict.status === 0 ? undefined : { block: true, reason: verdict.stderr || verdict.error?.message };
    }
    if (permissions === "edit" && confine(tool, input, ctx.cwd)) return undefined;

    const answer = asking.then(() => askAnyone(`${tool}: ${toolSubject(input)}`, ctx));
    asking = answer.catch(() => undefined);
    const reply = await answer;
    if (reply?.verdict === "allow") return undefined;
    return { block: true, reason: `The user did not allow this.${reply?.text ? ` They said: ${reply.text}` : ""}` };
  });
}
