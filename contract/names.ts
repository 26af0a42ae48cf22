// Apart from the workflows, so that a client can use them without loading them.
import { count } from '../lib/text';
import type { AnyInput } from './activities';
import type { BulkLoadProgress, ImportInput } from './types';

export const LOAD_WORKFLOW = 'hbaseBulkLoad';
export const IMPORT_WORKFLOW = 'hbaseImport';
export const DATED_WORKFLOW = 'hbaseDatedJob';
export const DEFAULT_TASK_QUEUE = 'hbase-bulkload';

/** Keyword search attributes. A load keeps them current only if it was started with the second. */
export const TABLE_ATTRIBUTE = { name: 'HBaseTable', type: 'KEYWORD' } as const;
export const STATE_ATTRIBUTE = { name: 'HBaseLoadState', type: 'KEYWORD' } as const;

/** A load's memo, which can be read while no worker runs. */
export interface LoadMemo {
  input?: AnyInput;
  journalDir?: string;
  /** Present while the load is paused or stuck, and once it is cancelled. */
  halt?: Pick<BulkLoadProgress, 'state' | 'obstacles' | 'unloaded'>;
}

export function isImport(input: AnyInput): input is ImportInput {
  return 'inputs' in input;
}

/** A load's source, or an import's inputs in brief. */
export function sourceOf(input: AnyInput): string {
  if (!isImport(input)) return input.source;
  const [first, ...others] = input.inputs;
  return others.length > 0 ? `${first} and ${count(others.length, 'more input')}` : `${first}`;
}
