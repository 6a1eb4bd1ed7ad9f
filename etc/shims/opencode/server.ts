/* The plugin in opencode's server. It applies the agent's settings, to subagents too, and reports nothing. */
import fs from "node:fs";
import os from "node:os";

import type { Config, Hooks, PluginModule } from "@opencode-ai/plugin";
import type { Model, UserMessage } from "@opencode-ai/sdk/v2";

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

/** The variant, or level of thinking, that the user last chose for a model. */
function usualVariant({ providerID, modelID }: UserMessage["model"]): string | undefined {
  const file = `${process.env.XDG_STATE_HOME || `${os.homedir()}/.local/state`}/opencode/model.json`;
  try {
    const variant: string | undefined = JSON.parse(fs.readFileSync(file, "utf8")).variant[`${providerID}/${modelID}`];
    return variant === "default" ? undefined : variant;
  } catch {
    return undefined;
  }
}

const hooks: Hooks = {
  config: async (config) => configure(config),
  // The window saves a prompt's variant as the user's choice, so prompts carry theirs and `thinking` is applied later.
  "chat.message": async (_input, { message }) => {
    const model: UserMessage["model"] = message.model;
    model.variant ??= usualVariant(model);
  },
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
