/* The plugin in opencode's server. It applies the agent's settings, to subagents too, and reports nothing. */
import type { Config, Hooks, PluginModule } from "@opencode-ai/plugin";
import type { Model } from "@opencode-ai/sdk/v2";

import { directory, read } from "../journal.ts";
import { isOffered, narrow, refusal, type Rules } from "./rules.ts";
import { PROOF, settings } from "./settings.ts";

function configure(config: Config): void {
  if (settings.model) config.model = settings.model;
  if (read("role.md")) config.instructions = [...(config.instructions ?? []), `${directory}/role.md`];

  const servers = Object.keys(config.mcp ?? {});
  config.permission = narrow(config.permission as Rules, servers, "allow");
  for (const agent of Object.values(config.agent ?? {}))
    if (agent?.permission) agent.permission = narrow(agent.permission as Rules, servers, undefined);
  if (config.mcp && !isOffered("mcp")) config.mcp = {};
  config.agent = { ...config.agent, [PROOF]: { disable: true } };
}

const hooks: Hooks = {
  config: async (config) => configure(config),
  // A variant that is chosen by name is saved, and would carry over to the user's own sessions.
  "chat.params": async ({ agent, model }, { options }) => {
    const level = settings.thinking === "off" ? "none" : settings.thinking;
    if (level && agent !== "title") Object.assign(options, (model as Model).variants?.[level]);
  },
  "tool.execute.before": async ({ tool }, { args }) => {
    const reason = refusal(tool, args);
    if (reason) throw new Error(reason);
  },
};

export default { id: "subagentd", server: async () => hooks } satisfies PluginModule;
