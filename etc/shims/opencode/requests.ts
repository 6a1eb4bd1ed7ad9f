/* Puts opencode's permission requests and questions to the daemon's clients too. The first answer counts. */
import path from "node:path";

import type { TuiPluginApi } from "@opencode-ai/plugin/tui";
import type { PermissionRequest, QuestionInfo } from "@opencode-ai/sdk/v2";

import { ask, type Obstacle, type Reply } from "../journal.ts";
import { denial, editable, READ_ONLY } from "../limits.ts";
import { settings } from "./settings.ts";

function editsInPlace({ permission, patterns, metadata }: PermissionRequest, api: TuiPluginApi): boolean {
  const { worktree, directory } = api.state.path;
  const moves = ((metadata.files ?? []) as { movePath?: string }[]).flatMap(({ movePath }) => movePath ?? []);
  const files = [...patterns, ...moves].map((file) => path.resolve(worktree, file));
  return permission === "edit" && files.every((file) => editable(file, directory));
}

/** Whether --permissions allows a request or refuses it, unless that takes a person. */
function ruling(request: PermissionRequest, api: TuiPluginApi): boolean | undefined {
  if (settings.permissions === "bypass") return true;
  // By now the server's plugin has refused every call that does more than read.
  if (settings.permissions === "read-only") return ["bash", "external_directory"].includes(request.permission);
  return (settings.permissions === "edit" && editsInPlace(request, api)) || undefined;
}

function describe({ question, options }: QuestionInfo): string {
  return [question, ...options.map(({ label }, index) => `${index + 1}. ${label}`)].join("\n");
}

/** Each question takes a line, which may be the number of an option. */
function answersFrom(text: string, questions: QuestionInfo[]): string[][] {
  const lines = questions.length > 1 ? text.split("\n") : [text];
  return questions.map(({ options }, index) => {
    const line = lines[index]?.trim();
    return line ? [options[Number(line) - 1]?.label ?? line] : [];
  });
}

export class Requests {
  private readonly pending = new Map<string, { kind: Obstacle; settled: AbortController }>();

  constructor(private readonly api: TuiPluginApi) {
    const { client, event } = api;
    event.on("permission.asked", async ({ properties: request }) => {
      const requestID = request.id;
      const allowed = ruling(request, api);
      // A rejection without a message would end the prompt.
      const answer = (allow: boolean, message: string): unknown =>
        client.permission.reply(allow ? { requestID, reply: "once" } : { requestID, reply: "reject", message });
      if (allowed !== undefined) return void answer(allowed, READ_ONLY);
      const subject = request.metadata.command ?? request.patterns.join(", ");
      const reply = await this.ask(requestID, "permission", `${request.permission}: ${subject}`);
      if (reply) answer(reply.verdict === "allow", denial(reply.text));
    });
    event.on("question.asked", async ({ properties: { id: requestID, questions } }) => {
      const reply = await this.ask(requestID, "question", questions.map(describe).join("\n\n"));
      if (!reply) return;
      const text = reply.text ?? (reply.verdict === "allow" ? "Yes" : "The user declined to answer.");
      void client.question.reply({ requestID, answers: answersFrom(text, questions) });
    });
    for (const type of ["permission.replied", "question.replied", "question.rejected"] as const)
      event.on(type, ({ properties }) => this.pending.get(properties.requestID)?.settled.abort());
  }

  /** Comes before an abort, which would end them without a word and leave their dialogs open for good. */
  async reject(): Promise<void> {
    const { permission, question } = this.api.client;
    for (const [requestID, { kind }] of [...this.pending])
      await (kind === "question" ? question.reject({ requestID }) : permission.reply({ requestID, reply: "reject" }));
  }

  withdraw(): void {
    for (const { settled } of this.pending.values()) settled.abort();
  }

  private async ask(id: string, kind: Obstacle, text: string): Promise<Reply | undefined> {
    const settled = new AbortController();
    this.pending.set(id, { kind, settled });
    const reply = await ask(kind, text, settled.signal);
    this.pending.delete(id);
    return reply;
  }
}
