import { int64Bytes } from '../../bytes/bytes';
import { isStructural, ORIGIN, type FileInfo } from '../format/file-info';

/** HStoreFile.NULL_VALUE: the file is known to refer to no MOB file. */
const NO_MOB_REFERENCES = Buffer.of(0);

/** The entries about origin that are true of a merge of these files. */
export function mergeFileInfo(inputs: readonly FileInfo[]): FileInfo {
  const merged: FileInfo = new Map();
  for (const [name, value] of inputs[0] ?? []) {
    if (!isStructural(name) && inputs.every((info) => info.get(name)?.equals(value))) {
      merged.set(name, value);
    }
  }
  merged.delete(ORIGIN.compactionEvent);
  merged.delete(ORIGIN.keepSequenceIds);
  for (const name of [ORIGIN.bulkLoadTime, ORIGIN.fileSequenceId]) {
    const values = inputs.flatMap((info) => longEntry(info, name) ?? []);
    if (values.length > 0) merged.set(name, int64Bytes(values.reduce((a, b) => (a > b ? a : b))));
  }
  mergeMobEntries(inputs, merged);
  return merged;
}

export function longEntry(info: FileInfo, name: string): bigint | undefined {
  const value = info.get(name);
  return value?.length === 8 ? value.readBigInt64BE() : undefined;
}

/**
 * MobFileCleanupUtil deletes the MOB files that no store file lists, and stops at a store file
 * with neither a list nor a bulk-load marker, whose references are unknown. If those of an input
 * are unknown, so are those of the merge.
 */
function mergeMobEntries(inputs: readonly FileInfo[], merged: FileInfo): void {
  const { mobReferences, bulkLoadTask } = ORIGIN;
  if (!inputs.every((info) => info.has(mobReferences) || info.has(bulkLoadTask))) return;
  const lists = inputs.flatMap((info) => info.get(mobReferences) ?? []);
  if (lists.length > 0) merged.set(mobReferences, joinMobReferences(lists));
  const task = inputs.find((info) => info.has(bulkLoadTask))?.get(bulkLoadTask);
  if (task) merged.set(bulkLoadTask, task);
}

/** Lists read `table/file,file//table/file` (MobUtils.serializeMobFileRefs). */
function joinMobReferences(lists: readonly Buffer[]): Buffer {
  const byTable = new Map<string, Set<string>>();
  const groups = lists.flatMap((list) => (list.length > 1 ? list.toString().split('//') : []));
  for (const group of groups) {
    const slash = group.indexOf('/');
    const table = group.slice(0, slash);
    const files = byTable.get(table) ?? new Set();
    for (const file of group.slice(slash + 1).split(',')) files.add(file);
    byTable.set(table, files);
  }
  const text = [...byTable].map(([table, files]) => `${table}/${[...files].join(',')}`).join('//');
  return text === '' ? NO_MOB_REFERENCES : Buffer.from(text);
}
