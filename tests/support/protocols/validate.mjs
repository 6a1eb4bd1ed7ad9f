// usage: validate.mjs PACKAGE.JSON < [DOCUMENT, SAMPLES]
// Prints what is wrong with an OpenRPC document by its meta-schema, and with each sample by the document.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(process.argv[2]);
const Ajv = require("ajv");
const [document, samples] = JSON.parse(readFileSync(0, "utf8"));
const problems = [];

function check(ajv, what, schema, value) {
  if (!ajv.validate(schema, value)) problems.push(`${what}: ${JSON.stringify(ajv.errors)}`);
}

// The OpenRPC meta-schema refers to that of JSON Schema with and without the slash that ends its id.
const meta = new Ajv({ strict: false, validateSchema: false, validateFormats: false });
const jsonSchema = require("@json-schema-tools/meta-schema").default;
meta.addSchema([jsonSchema, { $id: jsonSchema.$id.slice(0, -1), $ref: jsonSchema.$id }]);
check(meta, "the document", require("@open-rpc/meta-schema").default, document);

const schemas = { event: { params: document.components.schemas.event } };
for (const { name, params, result } of document.methods) {
  schemas[name] = {
    params: {
      type: "object",
      properties: Object.fromEntries(params.map((param) => [param.name, param.schema])),
      required: params.filter((param) => param.required).map((param) => param.name),
      additionalProperties: false,
    },
    result: result.schema,
  };
}
const ajv = new Ajv({ allowUnionTypes: true, allErrors: true });
for (const [name, part, value] of samples) check(ajv, `${name} ${part}`, schemas[name][part], value);
console.log(JSON.stringify(problems));
