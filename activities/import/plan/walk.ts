import { posix } from 'node:path';
import type { ImportInput } from '../../../contract/types';
import { invalidInput } from '../../../lib/errors';
import { relocate, type FileStatus, type Location } from '../../../lib/fs';
import { count } from '../../../lib/text';
import type { CheckContext } from '../../common/context';
import {
  identityAt,
  isHidden,
  liveUri,
  noteMissingMarker,
  refuseTemporary,
  SUCCESS_MARKER,
  TEMPORARY,
} from '../../common/source-files';
import { expand, type Match } from './glob';

export const MAX_FILES = 100_000;

export interface FoundFile extends Location {
  status: FileStatus;
  identity: string;
}

/** Lists the inputs' files in input order, each once. Directories are read to any depth. */
export async function walkInputs(
  { findings, signal }: CheckContext,
  inputs: Location[],
  { requireSuccess = false, allowEmpty }: Pick<ImportInput, 'requireSuccess' | 'allowEmpty'>,
): Promise<FoundFile[]> {
  const files = new Map<string, FoundFile>();
  /** Directories with files, and no marker in them or above. */
  const unmarked = new Set<string>();
  const unfinished = new Set<string>();

  async function addInput(input: Location): Promise<void> {
    const matches = await expand(input, signal);
    if (!matches || (matches.length === 0 && !allowEmpty)) {
      const note = inputs.length === 1 ? 'noFiles' : 'problem';
      const hint = input.path.includes('{date') ? ' Only a schedule fills in {date}.' : '';
      findings[note](input.uri, 'no file or directory matches it', `Check the path.${hint}`);
    }
    for (const match of matches ?? []) {
      const location = relocate(input, match.path);
      const parent = relocate(input, posix.dirname(match.path));
      if (match.siblings?.has(TEMPORARY))
        refuse(relocate(input, posix.join(parent.path, TEMPORARY)));
      await add(location, match.status, await hasMarkerBeside(parent, match));
    }
  }

  /** Nobody expects a marker beside a file that was named by itself, unless asked to. */
  async function hasMarkerBeside(parent: Location, match: Match): Promise<boolean> {
    if (match.siblings) return match.siblings.has(SUCCESS_MARKER);
    if (match.status.type === 'directory') return false;
    const marker = posix.join(parent.path, SUCCESS_MARKER);
    return !requireSuccess || (await parent.fs.stat(marker, signal)) !== undefined;
  }

  async function add(location: Location, status: FileStatus, isMarked: boolean): Promise<void> {
    const { uri, path } = location;
    if (status.name === TEMPORARY) refuse(location);
    else if (isHidden(status)) findings.skip(uri, status.sizeBytes, 'its name starts with _ or .');
    else if (status.name.endsWith('._COPYING_')) {
      findings.problem(
        uri,
        'a copy to it has not finished, or has failed',
        'Wait for it, or remove it.',
      );
    } else if (status.type === 'other') {
      findings.problem(uri, 'it is not a regular file', 'Save its contents to one, or remove it.');
    } else if (status.type === 'directory') {
      const entries = await location.fs.list(path, signal);
      const hasMarker = isMarked || entries.some(({ name }) => name === SUCCESS_MARKER);
      for (const entry of entries) {
        await add(relocate(location, posix.join(path, entry.name)), entry, hasMarker);
      }
    } else {
      const identity = identityAt(location, status);
      const key = [liveUri(uri), identity, status.sizeBytes, status.modifiedMs].join('\0');
      if (!files.has(key)) files.set(key, { ...location, status, identity });
      if (!isMarked) unmarked.add(relocate(location, posix.dirname(path)).uri);
      if (files.size <= MAX_FILES) return;
      const reason = `with it the import has more than ${count(MAX_FILES, 'file')}`;
      throw invalidInput(uri, reason, 'Import them in parts.');
    }
  }

  function refuse({ uri }: Location): void {
    if (!unfinished.has(uri)) refuseTemporary(uri, findings);
    unfinished.add(uri);
  }

  for (const input of inputs) {
    await findings.check(() => addInput(input));
    if (files.size > MAX_FILES) break;
  }
  const [first] = unmarked;
  const others = unmarked.size > 1 ? ` (and ${count(unmarked.size - 1, 'other')})` : '';
  if (first) noteMissingMarker(first + others, requireSuccess, findings);
  return files.size > MAX_FILES ? [] : [...files.values()];
}
