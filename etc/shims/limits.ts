/* The checks behind --permissions that shims share. */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { read } from "./journal.ts";

export type Permissions = "read-only" | "ask" | "edit" | "bypass";

export const READ_ONLY = "This agent is read-only.";

/** What daemon/harness/shim.c writes for every shim, beside its harness's own settings. */
export interface Limits {
  permissions: Permissions | null;
  /** The program that tells whether a shell command only reads. */
  guard: string;
  /** Files and directories that `edit` does not change without asking. */
  guarded_names: string[];
}

// Without its settings this throws, so that no shim loads and enforces nothing.
export const shimSettings = JSON.parse(read("shim.json") ?? "") as Limits;

/** Where a write to `file` lands, with the links on its way resolved. It throws on a link that leads nowhere. */
function destination(file: string): string {
  if (fs.lstatSync(file, { throwIfNoEntry: false })) return fs.realpathSync.native(file);
  return path.join(destination(path.dirname(file)), path.basename(file));
}

/** Where a write to the absolute path `file` lands, if `edit` allows that to an agent in `cwd`. */
export function editable(file: string, cwd: string): string | undefined {
  try {
    const real = destination(file);
    const names = path.relative(fs.realpathSync.native(cwd), real).split(path.sep);
    const guarded = names.some((name) => shimSettings.guarded_names.includes(name));
    return names[0] === ".." || guarded ? undefined : real;
  } catch {
    return undefined;
  }
}

/** Why a read-only agent may not make this call of a shell tool, if so. */
export function shellRefusal(input: Record<string, unknown>): string | undefined {
  const verdict = spawnSync(shimSettings.guard, { input: JSON.stringify({ tool_input: input }), encoding: "utf8" });
  return verdict.status === 0 ? undefined : verdict.stderr || verdict.error?.message || READ_ONLY;
}

/** What the model is told about a request that was denied, perhaps with a reason. */
export function denial(reason: string | undefined): string {
  return `The user did not allow this.${reason ? ` They said: ${reason}` : ""}`;
}
