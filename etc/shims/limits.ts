/* The checks behind --permissions that shims share. */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

export type Permissions = "read-only" | "ask" | "edit" | "bypass";

export const READ_ONLY = "This agent is read-only.";

// What is in these is run later, by git or by a coding program.
const GUARDED_NAMES: readonly string[] = [
  ".git",
  ".pi",
  ".agents",
  ".claude",
  ".codex",
  ".commandcode",
  ".opencode",
  "opencode.json",
  "opencode.jsonc",
];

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
    return names[0] === ".." || names.some((name) => GUARDED_NAMES.includes(name)) ? undefined : real;
  } catch {
    return undefined;
  }
}

/** Why a read-only agent may not make this call of a shell tool, if so. `guard` is the program that decides. */
export function shellRefusal(guard: string, input: Record<string, unknown>): string | undefined {
  const verdict = spawnSync(guard, { input: JSON.stringify({ tool_input: input }), encoding: "utf8" });
  return verdict.status === 0 ? undefined : verdict.stderr || verdict.error?.message || READ_ONLY;
}

/** What the model is told about a request that was denied, perhaps with a reason. */
export function denial(reason: string | undefined): string {
  return `The user did not allow this.${reason ? ` They said: ${reason}` : ""}`;
}
