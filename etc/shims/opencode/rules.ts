/* `permissions`, `tools` and `disallowed_tools` in opencode's terms. They only ever narrow the user's own rules. */
import { READ_ONLY, shellRefusal } from "../limits.ts";
import { settings } from "./settings.ts";

type Action = "allow" | "ask" | "deny";
/** By permission, then by pattern. The last rule that matches wins. */
export type Rules = Record<string, Action | Record<string, Action> | undefined>;

// A subagent's calls come here in their turn.
const READING_TOOLS = ["read", "grep", "glob", "list", "lsp", "webfetch", "websearch", "skill", "todowrite", "task"];
// These do nothing but carry a message.
const TALKING_TOOLS = ["invalid", "question"];
// One permission covers these, and the model decides which of them opencode offers.
const EDITING_TOOLS = ["edit", "write", "apply_patch"];

/** opencode's names for an entry of a role's list, which may be spelled for Claude Code or pi. */
function toolsNamed(entry: string): string[] {
  const name = entry.toLowerCase().replace(/^mcp__(.+?)__/, "$1_").replace(/^mcp__(.+)/, "$1_*");
  if (name === "edit" || name === "write") return [name, "apply_patch"];
  return [{ agent: "task", find: "glob", ls: "list" }[name] ?? name];
}

function names(entries: string[], tool: string): boolean {
  return entries
    .flatMap(toolsNamed)
    .some((name) => (name.endsWith("*") ? tool.startsWith(name.slice(0, -1)) : tool === name));
}

/** Whether the agent has any use for a tool, or with "mcp" for MCP servers. */
export function isOffered(tool: string): boolean {
  if (settings.permissions === "read-only" && tool !== "bash" && !READING_TOOLS.includes(tool)) return false;
  if (tool === "mcp") return settings.tools?.some((entry) => entry.includes("_")) ?? true;
  // To forbid a rule such as Bash(git push:*), all of that tool is forbidden.
  const forbidden = (settings.disallowed_tools ?? []).map((entry) => entry.replace(/\(.*/s, ""));
  return !names(forbidden, tool) && (!settings.tools || names(settings.tools, tool));
}

/** Why a call may not run, if so. */
export function refusal(tool: string, input: Record<string, unknown>): string | undefined {
  const readOnly = settings.permissions === "read-only";
  if (TALKING_TOOLS.includes(tool)) return undefined;
  if (!isOffered(tool.toLowerCase())) return readOnly ? READ_ONLY : `This agent may not use ${tool}.`;
  return readOnly && tool === "bash" ? shellRefusal(input) : undefined;
}

/**
 * Makes changes ask, and hides the tools that would be refused. `usual` applies where `rules` are silent; an agent's
 * rules have none, since they follow the global ones.
 */
export function narrow(rules: Rules | undefined, servers: string[], usual: Action | undefined): Rules {
  const narrowed = { ...rules };
  const putLast = (permission: string, rule: Rules[string]): void => {
    delete narrowed[permission];
    narrowed[permission] = rule;
  };
  const patterns = (rule: Rules[string]): Record<string, Action> =>
    typeof rule === "string" ? { "*": rule } : { ...rule };

  if (settings.permissions === "ask" || settings.permissions === "edit") {
    for (const permission of ["bash", "edit", ...servers.map((name) => `${name.replace(/[^\w-]/g, "_")}_*`)]) {
      const given = Object.entries({ ...patterns(rules?.["*"] ?? usual), ...patterns(rules?.[permission]) });
      const asking = given.map(([pattern, action]) => [pattern, action === "deny" ? action : "ask"]);
      if (given.length) putLast(permission, Object.fromEntries(asking));
      // A denial of one of a server's tools must still come after the rule for all of them.
      for (const [name, rule] of Object.entries(rules ?? {}))
        if (rule === "deny" && permission.endsWith("*") && name.startsWith(permission.slice(0, -1)))
          putLast(name, rule);
    }
  }
  for (const tool of ["bash", ...READING_TOOLS]) if (!isOffered(tool)) putLast(tool, "deny");
  if (!EDITING_TOOLS.some(isOffered)) putLast("edit", "deny");
  return narrowed;
}
