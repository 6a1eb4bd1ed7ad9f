/* What daemon/harness/opencode/opencode.c writes before each launch, for both plugins. */
import { type Limits, shimSettings } from "../limits.ts";

export interface Settings extends Limits {
  /** As PROVIDER/MODEL. */
  model: string | null;
  thinking: string | null;
  tools: string[] | null;
  disallowed_tools: string[] | null;
  /** The conversation that is being resumed. */
  session: string | null;
}

export const settings = shimSettings as Settings;

/** opencode carries on without a plugin that failed to load, so the server's leaves this agent as its proof. */
export const PROOF = "subagentd";
