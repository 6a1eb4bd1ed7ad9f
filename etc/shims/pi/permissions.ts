/* pi runs every tool without asking, so --permissions is enforced here, before each call. */
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import type { ExtensionAPI, ExtensionContext, ToolCallEventResult } from "@earendil-works/pi-coding-agent";

import { ask, type Reply, toolSubject } from "../journal.ts";
import { denial, editable, type Permissions, READ_ONLY, shellRefusal } from "../limits.ts";

export const DIALOG_TITLE = "Allow this?";

// The last two only reach other tools, whose calls come here in their turn.
const READING_TOOLS: readonly string[] = ["read", "grep", "find", "ls", "codemode", "tool_search"];

/** Whether a call changes only a file in `cwd`. If so its path is pinned, so that the tool can read it no other way. */
function confine(tool: string, input: Record<string, unknown>, cwd: string): boolean {
  if ((tool !== "write" && tool !== "edit") || typeof input.path !== "string") return false;
  const file = editable(path.resolve(cwd, input.path.replace(/^~(?=\/|$)/, () => os.homedir())), cwd);
  // For a file that is missing, `edit` tries other spellings of its name.
  if (!file || (tool === "edit" && !fs.existsSync(file))) return false;
  input.path = file;
  return true;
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

export function enforce(pi: ExtensionAPI, permissions: Permissions): void {
  if (permissions === "bypass") return;
  // Calls may run side by side, but there is one dialog and one pending request.
  let asking: Promise<unknown> = Promise.resolve();

  pi.on("tool_call", async (event, ctx): Promise<ToolCallEventResult | undefined> => {
    const tool = event.toolName;
    const input = event.input as Record<string, unknown>;
    const declared = pi.getAllTools().find(({ name }) => name === tool);
    if (READING_TOOLS.includes(tool) || declared?.annotations?.readOnlyHint) return undefined;

    if (permissions === "read-only") {
      const reason = tool === "bash" ? shellRefusal(input) : READ_ONLY;
      return reason ? { block: true, reason } : undefined;
    }
    if (permissions === "edit" && confine(tool, input, ctx.cwd)) return undefined;

    // No one argument is known to say what another tool would do.
    const subject = ["bash", "write", "edit"].includes(tool) ? toolSubject(input) : JSON.stringify(input);
    const answer = asking.then(() => askAnyone(`${tool}: ${subject}`, ctx));
    asking = answer.catch(() => undefined);
    const reply = await answer;
    if (reply?.verdict === "allow") return undefined;
    return { block: true, reason: denial(reply?.text) };
  });
}
