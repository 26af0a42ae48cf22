import { createHash } from 'node:crypto';
import type { Location } from '../lib/fs';
import type { ImportInput } from './types';

/** What decides an import's cells and where they go. With another of these it is another import. */
const OPTIONS_IN_NAME = [
  'columns',
  'header',
  'rowKey',
  'family',
  'ignore',
  'mapper',
  'format',
  'separator',
  'encoding',
  'skipLines',
  'skipEmpty',
  'output',
] as const;

interface LoadIdentity {
  cluster: string;
  /** Canonical. */
  table: string;
  /** On HBase's own HDFS the path alone, which does not depend on `fs.defaultFS`. */
  source: string;
  key?: string;
}

export function sourceName({ isOnHBaseFs, path, uri }: Location): string {
  return isOnHBaseFs ? path : uri;
}

/**
 * A load's workflow ID and the name of its directory. Stored journals are found by it, so the
 * formula must never change.
 */
export function loadName({ cluster, table, source, key }: LoadIdentity): string {
  return nameOf('load', table, [cluster, table, source, key ?? null]);
}

/** The same for an import, whose inputs and output must be spelled as `sourceName` does. */
export function importName(cluster: string, input: ImportInput): string {
  const { table, inputs, key = null, timestamp = null } = input;
  const options = OPTIONS_IN_NAME.filter((name) => input[name]).map((name) => [name, input[name]]);
  return nameOf('import', table, [cluster, table, inputs, key, timestamp, options]);
}

export function isImportName(name: string): boolean {
  return name.startsWith('import-');
}

function nameOf(kind: string, table: string, facts: unknown[]): string {
  const digest = createHash('sha256').update(JSON.stringify(facts)).digest('hex');
  return `${kind}-${table.replace(/[^\w.-]/g, '_').slice(0, 60)}-${digest.slice(0, 16)}`;
}
