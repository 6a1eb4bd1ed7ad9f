/*
 * Recognises shell command lines that only read, for programs that have no sandbox. It knows a small part of the
 * shell's grammar and a short list of programs. Whatever it does not know, it takes to write.
 */

/** The programs, each with those of its options that write a file or run another program. */
const READERS: ReadonlyMap<string, RegExp | null> = new Map([
  ...["cat", "cut", "diff", "echo", "grep", "head", "ls", "nl", "pwd", "stat", "tail", "wc"].map(
    (name): [string, null] => [name, null],
  ),
  ["find", /^-(delete|exec|ok|fls|fprint)/],
  ["rg", /^--(pre(=|$)|hostname-bin)/],
  // Long options can be abbreviated, and short ones run together.
  ["git", /^--(ou|op|ext-|he)|^-[^-]*O/],
]);

const GIT_READERS: readonly string[] = [
  "blame", "diff", "grep", "log", "ls-files", "ls-tree", "merge-base", "rev-list", "rev-parse", "show", "status",
];

export const READING_COMMANDS: string = [...READERS.keys()]
  .map((name) => (name === "git" ? `git (${GIT_READERS.join(", ")})` : name))
  .join(", ");

// Bare text has no expansion but globs and tildes, and text in double quotes has none.
const PART = /[\p{L}\p{N}_\-+=.,:/@%^~*?]|'[^']*'|"(?:[^"$`\\]|\\[^"$`\\\n])*"/gu;
const TOKEN = new RegExp(
  String.raw`[ \t]*(?:(?<join>&&|\|\|?|[;\n])|2>(?:&1|/dev/null)(?=[ \t;|\n]|$)|(?<word>(?:${PART.source})+))`,
  "guy",
);

function simpleCommandReads([program, ...words]: string[]): boolean {
  if (program === undefined) return true;
  const harmful = READERS.get(program);
  if (!harmful) return harmful === null;
  if (program === "git" && !GIT_READERS.includes(words[0] ?? "")) return false;
  return words.every((word) => {
    const parts: string[] = word.match(PART) ?? [];
    // A glob could match a file that is named like an option.
    if (parts.includes("*") || parts.includes("?")) return /^[\w./]/.test(word);
    return !harmful.test(parts.map((part) => (/^['"]/.test(part) ? part.slice(1, -1) : part)).join(""));
  });
}

export function onlyReads(line: string): boolean {
  const text = line.replace(/[ \t]+$/, "");
  const commands: string[][] = [[]];
  let understood = 0;
  for (const token of text.matchAll(TOKEN)) {
    understood += token[0].length;
    if (token.groups?.join) commands.push([]);
    else if (token.groups?.word) commands.at(-1)?.push(token.groups.word);
  }
  return understood === text.length && commands.every(simpleCommandReads);
}
