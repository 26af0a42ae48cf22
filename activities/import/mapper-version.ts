// A mapper's version is no part of an import's name, since only the workers know it. The first
// worker to see an import writes its version into the rules, and every sort task is held to that.
import { posix } from 'node:path';
import { invalidInput } from '../../lib/errors';
import type { ImportRules } from '../journal';

/** What is known of a mapper where its code is at hand. */
export interface KnownMapper {
  version?: string | number;
}

export function versionOf({ version }: KnownMapper): string | undefined {
  return version?.toString();
}

export function assertSameVersion(
  journalDir: string,
  { mapper: name, mapperVersion }: ImportRules,
  mapper: KnownMapper,
): void {
  if (versionOf(mapper) === mapperVersion) return;
  const spell = (version?: string): string =>
    version === undefined ? 'no version' : `version ${version}`;
  const id = posix.basename(posix.dirname(journalDir));
  throw invalidInput(
    `mapper ${name}`,
    `an unfinished import began with ${spell(mapperVersion)} of it, and this worker has ${spell(versionOf(mapper))}`,
    `To finish that import, give every worker the mapper that it began with. To start again, run hbase-bulkload cancel ${id} --discard, and then the import.`,
  );
}
