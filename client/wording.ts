import { shellWord } from '../lib/text';

/** Other callers choose their own workflow IDs, which may hold anything. */
export function commandFor(verb: 'retry' | 'resume' | 'verify', id: string): string {
  return `hbase-bulkload ${verb} ${id.startsWith('-') ? '-- ' : ''}${shellWord(id)}`;
}
