// Writes schemas/*.json from the built definitions: npm run build && node scripts/generate.js
const { writeFile } = require('node:fs/promises');
const path = require('node:path');
const prettier = require('prettier');
const { z } = require('zod');
const { bulkLoadInput, importInput } = require('../dist/contract/options');
const { bulkLoadProgress, bulkLoadResult } = require('../dist/contract/results');

/** As `input`, objects stay open to the fields that a later release adds, unless they are strict. */
function toJson(schema) {
  const { $schema, title, description, ...rest } = z.toJSONSchema(schema, { io: 'input' });
  return { $schema, title, description, ...rest };
}

/** A caller may send `null` for a field that it leaves out. */
function acceptingNull(json) {
  for (const [name, field] of Object.entries(json.properties)) {
    if (json.required.includes(name)) continue;
    field.type = [field.type, 'null'];
    field.enum &&= [...field.enum, null];
  }
  return json;
}

const schemas = {
  'bulk-load-input.json': acceptingNull(toJson(bulkLoadInput)),
  'import-input.json': acceptingNull(toJson(importInput)),
  'result.json': toJson(bulkLoadResult),
  'progress.json': toJson(bulkLoadProgress),
};

async function write() {
  for (const [name, json] of Object.entries(schemas)) {
    const filepath = path.join(__dirname, '..', 'schemas', name);
    const options = { ...(await prettier.resolveConfig(filepath)), filepath };
    await writeFile(filepath, await prettier.format(JSON.stringify(json, null, 2), options));
  }
}

module.exports = { schemas };
if (require.main === module) write();
