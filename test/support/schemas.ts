import { readFileSync } from 'node:fs';
import path from 'node:path';
import Ajv, { type ValidateFunction } from 'ajv/dist/2020';
import { ROOT } from './command';

const validators = new Map<string, ValidateFunction>();

/**
 * What a validator of another make finds wrong with a value, by a file in schemas/. It counts a
 * field that the schema does not describe, which the schemas of results allow.
 */
export function faultsBy(name: string, value: unknown): string[] {
  if (!validators.has(name)) validators.set(name, compile(name));
  const validate = validators.get(name)!;
  validate(JSON.parse(JSON.stringify(value)));
  return (validate.errors ?? []).map(
    (e) => `${e.instancePath} ${e.message} ${JSON.stringify(e.params)}`,
  );
}

function compile(name: string): ValidateFunction {
  const closed = (_: string, node) =>
    node?.type === 'object' ? { ...node, additionalProperties: false } : node;
  const schema = JSON.parse(readFileSync(path.join(ROOT, 'schemas', name), 'utf8'), closed);
  return new Ajv({ allErrors: true }).compile(schema);
}
