// usage: relay.mjs PACKAGE.JSON COMMAND...
// Makes the requests on stdin of an MCP server, through the official SDK's client, which checks what comes back.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [packages, command, ...args] = process.argv.slice(2);
const require = createRequire(packages);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "tests", version: "1" });
client.onerror = (error) => {
  console.error(error);
  process.exit(1);
};
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = await (method === "tools/list" ? client.listTools() : client.callTool(params));
  console.log(JSON.stringify({ id, result }));
}
await client.close();
