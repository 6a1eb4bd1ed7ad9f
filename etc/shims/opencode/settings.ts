/* What daemon/harness/opencode/opencode.c writes before each launch, for both plugins. */
import { read } from "../journal.ts";
import type { Permissions } from "../limits.ts";

export interface Settings {
  /** As PROVIDER/MODEL. */
  model: string | null;
  thinking: string | null;
  permissions: Permissions | null;
  tools: string[] | null;
  disallowed_tools: string[] | null;
  guard: string;
  /** The conversation that is being resumed. */
  session: string | null;
}

export const settings = JSON.parse(read("opencode.json") ?? "") as Settings;

/** opencode carries on without a plugin that failed to load, so the server's leaves this agent as its proof. */
export const PROOF = "subagentd";
