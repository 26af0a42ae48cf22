import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { Dictionary } from '../../../lib/cells/fragment';
import { StoreWriter } from '../../../lib/cells/store-writer';
import type { ImportContext } from '../../common/context';
import { createSoon, endOf, LOADABLE_MODE } from '../../common/hfile-io';
import type { ImportOutcome, ImportRules } from '../../journal';
import { fixedColumnsOf } from '../encoder';
import { DEFAULT_FORMAT } from '../plan/family-settings';
import type { RowSource } from './runs';

export const OUTPUT_FILE_MODE = 0o644;

export function dictionaryOf(rules: ImportRules): Dictionary {
  return new Dictionary(fixedColumnsOf(rules), rules.timestamp);
}

/** Writes sorted rows to a folder of this attempt's own. Only an outcome makes the files count. */
export async function writeRowsAsHFiles(
  context: ImportContext,
  cuts: string[],
  rows: RowSource,
): Promise<ImportOutcome> {
  const { cluster, signal, journal, rules } = context;
  const folder = `hfiles/${randomUUID()}`;
  const formats = new Map(rules.formats);
  const mode = rules.output ? OUTPUT_FILE_MODE : LOADABLE_MODE;
  let created = 0;
  const writer = new StoreWriter({
    dictionary: dictionaryOf(rules),
    cuts: cuts.map((key) => Buffer.from(key, 'hex')),
    maxFileBytes: rules.maxFileBytes,
    formatOf: (family) => formats.get(family) ?? rules.newFormat ?? DEFAULT_FORMAT,
    create() {
      const path = `${folder}/${created++}`;
      return { path, sink: createSoon(context, journal.locate(path), mode) };
    },
  });
  try {
    const duplicates = await rows(writer);
    const written = await writer.finish();
    const listed = created > 0 ? await cluster.fs.list(journal.locate(folder), signal) : [];
    const fileIds = new Map(listed.map(({ name, fileId }) => [name, fileId!]));
    const files = written.map(({ path, firstRow, lastKey, ...file }) => ({
      ...file,
      at: path,
      identity: fileIds.get(posix.basename(path))!,
      firstRow: firstRow.toString('hex'),
      ...endOf(lastKey),
    }));
    return { runs: [], files, duplicates };
  } catch (error) {
    writer.abort();
    throw error;
  }
}
