import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { listIfThere, type FileStatus, type Location } from '../../../lib/fs';
import { TRAILER_BYTES } from '../../../lib/hfile/format/trailer';
import type { CheckContext } from '../../common/context';
import {
  isHidden,
  isMarker,
  refuseTemporary,
  SUCCESS_MARKER,
  TEMPORARY,
  type SourceFile,
} from '../../common/source-files';

export interface SourceTree {
  /** Files at `family/name`, which must all be HFiles. */
  candidates: (SourceFile & { family: string })[];
  /** Files where a load does not look for data. An HFile among them would be lost silently. */
  strays: (SourceFile & { family?: string })[];
  /** The fileId of each family's directory, by its path. */
  familyIds: Map<string, string | undefined>;
  hasSuccessMarker: boolean;
}

export interface WalkOptions {
  /** Tells a family called `_logs` from Hadoop's directory of that name. */
  tableFamilies: string[];
  /** The families' directories are one level down, as in a table's own directory. */
  regionDirs?: boolean;
}

export const REGION_NAME = /^[0-9a-f]{32}$/;
const RECOVERED_EDITS = 'recovered.edits';
/** `FILE.REGION` for a Reference, `TABLE=REGION-FILE` for an HFileLink. */
const POINTER_NAME = /^[0-9a-f]+(_SeqId_\d+_)?\.[0-9a-f]{32}$|=[0-9a-f]{32}-[0-9a-f]+/;

/** Changes when a producer touches the directory or one of its families. */
export async function fingerprint(
  { fs, path }: Location,
  signal: AbortSignal,
): Promise<string | undefined> {
  const root = await fs.stat(path, signal);
  if (root?.type !== 'directory') return undefined;
  const listed = await listIfThere({ fs, path }, signal);
  const entries = [{ ...root, name: '' }, ...listed];
  const facts = entries.map(({ name, fileId, modifiedMs }) => `${name}/${fileId}/${modifiedMs}`);
  return createHash('sha256').update(facts.sort().join('/')).digest('hex');
}

/** Lists `SOURCE/family/file` and notes whatever does not fit that layout. */
export async function walkSource(
  { findings, signal }: CheckContext,
  source: Location,
  { tableFamilies, regionDirs }: WalkOptions,
): Promise<SourceTree | undefined> {
  const root = await source.fs.stat(source.path, signal);
  if (root?.type !== 'directory') {
    if (!root) findings.noFiles(source.uri, 'no such directory', 'Check the path.');
    else {
      const remedy = `Give the directory that holds one directory per ${regionDirs ? 'region' : 'column family'}.`;
      findings.problem(source.uri, 'this is a file, not a directory', remedy);
    }
    return undefined;
  }
  const tree: SourceTree = {
    candidates: [],
    strays: [],
    familyIds: new Map(),
    hasSuccessMarker: false,
  };
  const uriOf = (path: string): string => `${source.uri}/${path}`;
  const list = async (path: string): Promise<FileStatus[]> =>
    (await findings.check(() => source.fs.list(posix.join(source.path, path), signal))) ?? [];

  /** @param dir a region's directory, or empty for the source itself */
  async function addLevel(dir: string, entries: FileStatus[]): Promise<void> {
    for (const status of entries) {
      const { name } = status;
      const path = posix.join(dir, name);
      if (status.type !== 'directory') {
        tree.hasSuccessMarker ||= path === SUCCESS_MARKER;
        addFile(path, status);
      } else if (name === TEMPORARY) refuseTemporary(uriOf(path), findings);
      else if (name.startsWith('.') || (name === '_logs' && !tableFamilies.includes(name))) {
        findings.skip(path, 0, 'a directory that is not a column family');
      } else if (name === RECOVERED_EDITS) await checkEdits(path);
      else if (regionDirs && dir === '') await addLevel(path, await list(path));
      else {
        tree.familyIds.set(path, status.fileId);
        await addFamily(path, name);
      }
    }
  }

  async function addFamily(dir: string, family: string): Promise<void> {
    const nested: string[] = [];
    for (const status of await list(dir)) {
      const path = `${dir}/${status.name}`;
      if (status.type !== 'directory') addFile(path, status, family);
      else if (status.name === TEMPORARY) refuseTemporary(uriOf(path), findings);
      else if (!isHidden(status)) nested.push(status.name);
      else if (/^\.(filelist$|links-)/.test(status.name))
        findings.skip(path, 0, "HBase's own records");
      else if ((await list(path)).length === 0) findings.skip(path, 0, 'an empty directory');
      else {
        findings.problem(
          uriOf(path),
          'it is not empty, and may hold the only copy of cells that an interrupted completebulkload split',
          `Move the HFiles that you still need up into ${dir}/, then remove it.`,
        );
      }
    }
    if (nested.length === 0) return;
    const guess = REGION_NAME.test(dir)
      ? "for a table's own directory, pass --region-dirs"
      : `the source may be ${uriOf(dir.split('/')[0]!)}`;
    findings.problem(
      uriOf(dir),
      `it holds directories such as ${nested[0]}, where HFiles were expected`,
      `The layout is ${layoutOf({ regionDirs })}; ${guess}.`,
    );
  }

  function addFile(path: string, status: FileStatus, family?: string): void {
    if (isMarker(status)) findings.skip(path, status.sizeBytes, 'a marker or checksum file');
    else if (family === undefined || isHidden(status)) tree.strays.push({ path, status, family });
    else if (status.sizeBytes < TRAILER_BYTES && POINTER_NAME.test(status.name)) {
      findings.problem(
        uriOf(path),
        "it is a reference or link to another region's file, and holds no cells itself",
        'Run a major compaction of the table before copying it. If that file is in the source too, remove this one.',
      );
    } else tree.candidates.push({ path, status, family });
  }

  /** Every region has this directory, which normally holds only an empty marker. */
  async function checkEdits(path: string): Promise<void> {
    if ((await list(path)).every(({ sizeBytes }) => sizeBytes === 0)) {
      return findings.skip(path, 0, "HBase's own records");
    }
    findings.problem(
      uriOf(path),
      'it holds edits from a log, whose cells may be in no HFile',
      'Replay them with WALPlayer if you need them, then remove it.',
    );
  }

  await addLevel('', await source.fs.list(source.path, signal));
  return tree;
}

export function layoutOf({ regionDirs }: Pick<WalkOptions, 'regionDirs'>): string {
  return regionDirs ? 'SOURCE/region/family/file' : 'SOURCE/family/file';
}
