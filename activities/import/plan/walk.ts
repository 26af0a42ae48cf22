import { posix } from 'node:path';
import { BulkLoadError } from '../../../lib/errors';
import { relocate, type FileStatus, type Location } from '../../../lib/fs';
import type { Findings } from '../../common/findings';
import {
  isHidden,
  noteMissingMarker,
  refuseTemporary,
  SUCCESS_MARKER,
  TEMPORARY,
} from '../../common/source-files';
import { count } from '../../../lib/text';
import { expand, type Match } from './glob';
import { identityAt, liveUri } from '../identity';

const MAX_FILES = 100_000;

export interface FoundFile extends Location {
  status: FileStatus;
  identity: string;
}

/** Lists the inputs' files in input order, each once. Directories are read to any depth. */
export async function walkInputs(
  inputs: Location[],
  requireSuccess: boolean,
  findings: Findings,
  signal: AbortSignal,
): Promise<FoundFile[]> {
  const walk = new Walk(findings, signal);
  for (const input of inputs) {
    await findings.check(() => walk.addInput(input, requireSuccess, inputs.length === 1));
    if (walk.files.size > MAX_FILES) break;
  }
  const unmarked = [...walk.unmarked];
  const others = unmarked.length > 1 ? ` (and ${count(unmarked.length - 1, 'other')})` : '';
  if (unmarked.length > 0) noteMissingMarker(unmarked[0]! + others, requireSuccess, findings);
  return walk.files.size > MAX_FILES ? [] : [...walk.files.values()];
}

class Walk {
  readonly files = new Map<string, FoundFile>();
  /** Directories with files, and no marker in them or above. */
  readonly unmarked = new Set<string>();
  private readonly unfinished = new Set<string>();

  constructor(
    private readonly findings: Findings,
    private readonly signal: AbortSignal,
  ) {}

  async addInput(input: Location, requireSuccess: boolean, isAlone: boolean): Promise<void> {
    const matches = await expand(input, this.signal);
    if (matches.length === 0) {
      this.findings[isAlone ? 'noFiles' : 'problem'](
        input.uri,
        'no file or directory matches it',
        'Check the path.',
      );
    }
    for (const match of matches) {
      const location = relocate(input, match.path);
      const parent = relocate(input, posix.dirname(match.path));
      if (match.siblings?.has(TEMPORARY))
        this.refuse(relocate(input, posix.join(parent.path, TEMPORARY)));
      await this.add(location, match.status, await this.isMarked(parent, match, requireSuccess));
    }
  }

  /** Nobody expects a marker beside a file that was named by itself, unless asked to. */
  private async isMarked(parent: Location, match: Match, isRequired: boolean): Promise<boolean> {
    if (match.siblings) return match.siblings.has(SUCCESS_MARKER);
    if (match.status.type === 'directory') return false;
    const marker = posix.join(parent.path, SUCCESS_MARKER);
    return !isRequired || (await parent.fs.stat(marker, this.signal)) !== undefined;
  }

  private async add(location: Location, status: FileStatus, isMarked: boolean): Promise<void> {
    const { findings, files } = this;
    const { uri, path } = location;
    if (status.name === TEMPORARY) this.refuse(location);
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
      const entries = await location.fs.list(path, this.signal);
      const hasMarker = isMarked || entries.some(({ name }) => name === SUCCESS_MARKER);
      for (const entry of entries) {
        await this.add(relocate(location, posix.join(path, entry.name)), entry, hasMarker);
      }
    } else {
      const identity = identityAt(location, status);
      const key = [liveUri(uri), identity, status.sizeBytes, status.modifiedMs].join('\0');
      if (!files.has(key)) files.set(key, { ...location, status, identity });
      if (!isMarked) this.unmarked.add(relocate(location, posix.dirname(path)).uri);
      if (files.size <= MAX_FILES) return;
      const reason = `with it the import has more than ${count(MAX_FILES, 'file')}`;
      throw new BulkLoadError('InvalidInput', {
        subject: uri,
        reason,
        remedy: 'Import them in parts.',
      });
    }
  }

  private refuse({ uri }: Location): void {
    if (!this.unfinished.has(uri)) refuseTemporary(uri, this.findings);
    this.unfinished.add(uri);
  }
}
