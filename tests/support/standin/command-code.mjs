// Stands in for Command Code, which runs only with an account. It follows the reference that the package ships
// (mod-builder/reference/ and command-code-knowledge/reference/), with the wording of the screens from its bundle.
// It shows that the harness and its mod agree with those, and nothing about the real program.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";

const text = { type: "string" };
const flag = { type: "boolean" };
const { values: options } = parseArgs({
  options: {
    ...{ mod: { ...text, multiple: true }, session: text, model: text, effort: text, "permission-mode": text },
    ...{ trust: flag, "skip-onboarding": flag, "no-auto-update": flag },
  },
});
const mode = options["permission-mode"] ?? "default";
const home = path.join(os.homedir(), ".commandcode");
const setting = (name) => JSON.parse(fs.readFileSync(path.join(home, name), "utf8"));
const project = path.join(home, "projects", process.cwd().toLowerCase().match(/[a-z\d]+/g).join("-"));
const sessionId = options.session ?? randomUUID();
const sessionFile = path.join(project, `${sessionId}.jsonl`);
const model = options.model ?? setting("config.json").model;

// The screen

const RULE = "─".repeat(60);
let draft = "";
let dialog, running;

function draw() {
  const status = running ? "Working… esc to interrupt • 1s" : "";
  const box = [status, RULE, `❯ ${draft || "Ask your question..."}`, RULE];
  process.stdout.write(`\x1b[H\x1b[2J${(dialog?.rows ?? box).join("\r\n")}`);
}

async function confirm(rows, no) {
  const agreed = await new Promise((resolve) => {
    dialog = { rows: [RULE, ...rows, "", "❯ 1. Yes", `  2. ${no}`], resolve };
    draw();
  });
  dialog = undefined;
  draw();
  return agreed;
}

function onKeys(keys) {
  for (const key of keys) {
    if (dialog) {
      if ("1\r2\x1b".includes(key)) dialog.resolve("1\r".includes(key));
    } else if (key === "\x1b") {
      running?.abort();
    } else if (key !== "\r") {
      draft += key;
    } else if (draft && !running) {
      void run(draft);
      draft = "";
    }
  }
  draw();
}

// Mods

const hooks = [];
const handlers = [];
const emit = (type, payload) => handlers.forEach(([name, handler]) => name === type && handler({ type, ...payload }));
const consult = (name, argument) => hooks.map((each) => each[name]?.(argument)).filter(Boolean);

// The session file, which grows by whole turns

const blocks = (content, type) => content.filter((block) => block.type === type);
const said = (words) => (words ? [{ type: "text", text: words }] : []);

function saved() {
  if (!options.session && !fs.existsSync(sessionFile)) return [];
  const lines = fs.readFileSync(sessionFile, "utf8").trim().split("\n").map(JSON.parse);
  return blocks(lines, "message").map(({ message }) => message);
}

function commit(messages) {
  const header = fs.existsSync(sessionFile) ? [] : [{ type: "session", version: 3, id: sessionId }];
  const lines = [...header, ...messages.splice(0).map((message) => ({ type: "message", message }))];
  fs.appendFileSync(sessionFile, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
}

// The model

function toChat({ role, content }) {
  const results = blocks(content, "tool_result").map((result) => ({ role: "tool", content: result.content }));
  return results.length ? results : { role, content: blocks(content, "text") };
}

async function complete(messages, signal) {
  const [provider, name] = model.split("/");
  const skills = fs.existsSync(`${home}/skills`) ? fs.readdirSync(`${home}/skills`) : [];
  const system = { role: "system", content: [...skills, ...consult("appendSystemPrompt")].join("\n\n") };
  const tools = Object.keys(TOOLS).map((tool) => ({ type: "function", function: { name: tool } }));
  const body = { model: name, reasoning_effort: options.effort, stream: true, tools };
  const response = await fetch(`${setting("providers.json").provider[provider].baseURL}/chat/completions`, {
    method: "POST",
    body: JSON.stringify({ ...body, messages: [system, ...messages.flatMap(toChat)] }),
    signal,
  });
  if (!response.ok) throw Object.assign(new Error((await response.json()).error.message), { status: response.status });
  const chunks = (await response.text()).match(/(?<=^data: )\{.*/gm).map(JSON.parse);
  const reply = Object.assign({}, ...chunks.map(({ choices }) => choices[0].delta));
  const { prompt_tokens: inputTokens, completion_tokens: outputTokens } = chunks.at(-1).usage;
  emit("model_request_end", { model, usage: { inputTokens, outputTokens } });
  const calls = (reply.tool_calls ?? []).map(({ id, function: { name, arguments: input } }) => {
    return { type: "tool_use", id, name, input: JSON.parse(input) };
  });
  return [...said(reply.content), ...calls];
}

// Tools

const TOOLS = {
  read_file: (input) => fs.readFileSync(input.file_path, "utf8"),
  write_file: (input) => fs.writeFileSync(input.file_path, input.content) ?? "Written.",
  agent: () => "Delegated.",
  shell_command: ({ command, args = [] }, signal) =>
    new Promise((resolve, reject) => {
      let output = "";
      const line = args.length ? `${command} "$@"` : command;
      const child = spawn("sh", ["-c", line, "sh", ...args], { signal, stdio: ["ignore", "pipe", "ignore"] });
      child.stdout.on("data", (data) => (output += data));
      child.on("error", reject).on("close", () => resolve(output));
    }),
};

function isFree(toolName) {
  const allowed = setting("settings.json").permissions?.allow?.includes(toolName);
  const edit = mode === "accept-edits" && toolName === "write_file";
  return mode === "yolo" || ["read_file", "agent"].includes(toolName) || edit || allowed;
}

/** The tool's result, or undefined if a person denied it. */
async function use({ id: toolCallId, name: toolName, input }, signal) {
  const call = { toolCallId, toolName };
  emit("tool_queued", { ...call, input });
  if (!isFree(toolName)) {
    const rows = input.command
      ? ["Execute Shell Command", `Command Code needs to execute ${input.command}.`]
      : ["Create File", `Do you want to create ${input.file_path}?`];
    if (mode === "dont-ask" || !(await confirm(rows, "No, tell Command Code what to do differently"))) {
      emit("tool_denied", call);
      return mode === "dont-ask" ? "Denied by the mode." : undefined;
    }
  }
  const blocked = consult("beforeToolCall", { ...call, input }).find(({ block }) => block);
  if (blocked) return blocked.additionalContext;
  emit("tool_running", call);
  const result = await TOOLS[toolName](input, signal);
  emit("tool_completed", call);
  return result;
}

// The loop

async function turns(pending, signal) {
  for (;;) {
    const content = await complete([...saved(), ...pending], signal);
    emit("message_end", { content });
    const results = [];
    for (const call of blocks(content, "tool_use"))
      results.push({ type: "tool_result", content: await use(call, signal) });
    pending.push({ role: "assistant", content }, ...(results.length ? [{ role: "user", content: results }] : []));
    emit("turn_end", {});
    commit(pending);
    if (results.some((result) => result.content === undefined)) return { stopReason: "permission_denied" };
    if (!results.length) return { stopReason: "end_turn", finalText: content[0]?.text ?? "" };
  }
}

async function run(typed) {
  const { signal } = (running = new AbortController());
  const prompt = consult("transformInput", { text: typed }).at(-1)?.text ?? typed;
  emit("run_start", { sessionId });
  const result = await turns([{ role: "user", content: said(prompt) }], signal).catch((error) => {
    if (!signal.aborted) emit("run_error", { error });
    return { stopReason: signal.aborted ? "interrupted" : "run_error" };
  });
  emit("run_end", { result: { finalText: "", ...result } });
  running = undefined;
  draw();
}

process.stdin.setRawMode(true).setEncoding("utf8").on("data", onKeys);
const trusted = options.trust || fs.existsSync(project);
if (!trusted && !(await confirm(["Do you trust the files in this folder?"], "No, exit"))) process.exit(1);
fs.mkdirSync(project, { recursive: true });
for (const file of options.mod ?? [])
  (await import(file)).default({ hooks: (each) => hooks.push(each), on: (...handler) => handlers.push(handler) });
draw();
