/* The extension that the pi harness loads with -e, beside the user's own. pi runs it again for each new session. */
import fs from "node:fs";

import { type ExtensionAPI, getAgentDir, ProjectTrustStore } from "@earendil-works/pi-coding-agent";

import { read, report, watchInbox } from "../journal.ts";
import { type Limits, shimSettings } from "../limits.ts";
import { enforce } from "./permissions.ts";
import { Progress } from "./progress.ts";

/** In a window the daemon keeps this deadline. */
const START_LIMIT_MS = 30_000;

/** Written by daemon/harness/pi/pi.c before each launch. */
interface Settings extends Limits {
  origin: string | null;
  headless: boolean;
}

/** pi's trust follows directories, so a worktree would get that of wherever it is kept, not its repository's. */
function trustAs(pi: ExtensionAPI, origin: string): void {
  pi.on("project_trust", ({ cwd }) => {
    const store = new ProjectTrustStore(getAgentDir());
    const decision = store.get(origin);
    if (decision !== null) return { trusted: decision ? "yes" : "no" };
    const entry = store.getEntry(cwd);
    return { trusted: entry?.decision && entry.path !== fs.realpathSync(cwd) ? "no" : "undecided" };
  });
}

export default function (pi: ExtensionAPI): void {
  const settings = shimSettings as Settings;
  const role = read("role.md");
  const progress = new Progress(pi);

  if (settings.permissions) enforce(pi, settings.permissions);
  if (settings.origin) trustAs(pi, settings.origin);
  // --append-system-prompt would take the place of the user's APPEND_SYSTEM.md.
  if (role) pi.on("before_agent_start", (event) => void (event.systemPromptOptions.sections.role = role));

  const session = new AbortController();
  pi.on("session_shutdown", () => session.abort());
  pi.on("session_start", (_event, ctx) => {
    report({ event: "session", id: ctx.sessionManager.getSessionFile() });
    report({ event: "ready" });
    if (settings.headless) return;
    const idle = (): boolean => !progress.running && ctx.isIdle();
    watchInbox(session.signal, idle, (text) => void progress.submit(text, ctx));
  });

  if (settings.headless) {
    // Read before pi can, since it would run a prompt that starts with a slash as a command.
    const prompt = fs.readFileSync(0, "utf8");
    pi.registerCommand("subagentd-prompt", {
      handler: async (_arguments, ctx) => {
        const timer = setInterval(() => ctx.isIdle() && progress.giveUp(), START_LIMIT_MS);
        await progress.submit(prompt, ctx);
        clearInterval(timer);
      },
    });
  }
}
