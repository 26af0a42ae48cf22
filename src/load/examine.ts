import { posix } from 'node:path';
import pMap from 'p-map';
import { orElse } from '../errors';
import type { Location } from '../hdfs';
import type { HFileInfo, HFileReader } from '../hfile';
import { printableKey } from '../hfile/keys';
import type { Input } from '../journal';
import { count } from '../text';
import { SMALL_CALLS, type StepContext } from './cluster';
import type { Findings } from './findings';
import { endOf, LOADABLE_MODE, openHFile } from './hfile-io';
import {
  identityOf,
  layoutOf,
  type WalkOptions,
  type SourceFile,
  type SourceTree,
} from './source-tree';

/** An HFile with cells, and what its tail says. */
export interface Examined {
  input: Input;
  owner: string;
  compression: HFileInfo['compression'];
  encoding: HFileInfo['encoding'];
}

type Strays = Pick<SourceTree, 'strays'> & Pick<WalkOptions, 'regionDirs'>;

/** Reads the tail of every file. No data block is read. */
export async function examineFiles(
  context: StepContext,
  source: Location,
  { candidates, ...rest }: Pick<SourceTree, 'candidates'> & Strays,
  findings: Findings,
): Promise<Examined[]> {
  const open = ({ path, status }: SourceFile): Promise<HFileReader> =>
    openHFile(
      {
        fs: source.fs,
        path: posix.join(source.path, path),
        sizeBytes: status.sizeBytes,
        name: `${source.uri}/${path}`,
      },
      context.signal,
    );

  context.report(`Reading the tails of ${count(candidates.length, 'file')}`);
  await checkStrays(source, rest, open, findings);
  const examined = await pMap(
    candidates,
    async (file) => {
      const reader = await findings.check(() => open(file));
      return reader ? describe(source, file, reader.info, findings) : [];
    },
    SMALL_CALLS,
  );
  return examined.flat();
}

function describe(
  source: Location,
  file: SourceTree['candidates'][number],
  { firstKey, lastKey, cellCount, compression, encoding }: HFileInfo,
  findings: Findings,
): Examined[] {
  const { path, status, family } = file;
  if (!firstKey || !lastKey) {
    findings.skip(path, status.sizeBytes, 'an HFile without cells');
    return [];
  }
  // HBase does not check this, and would serve the cells from the wrong family's store.
  if (!lastKey.family.equals(Buffer.from(family))) {
    findings.problem(
      `${source.uri}/${path}`,
      `its cells belong to family "${printableKey(lastKey.family)}", not "${family}"`,
      "Put each file in a directory named after its cells' family.",
    );
    return [];
  }
  const input: Input = {
    path,
    identity: identityOf(file),
    family,
    sizeBytes: status.sizeBytes,
    cells: cellCount,
    firstRow: firstKey.row.toString('hex'),
    ...endOf(lastKey),
    needsChmod: (status.mode & LOADABLE_MODE) !== LOADABLE_MODE,
  };
  return [{ input, owner: status.owner, compression, encoding }];
}

async function checkStrays(
  source: Location,
  { strays, regionDirs }: Strays,
  open: (file: SourceFile) => Promise<HFileReader>,
  findings: Findings,
): Promise<void> {
  const isHFile = (file: SourceFile): Promise<boolean> =>
    open(file).then(() => true, orElse(false, 'NotAnHFile'));
  const verdicts = await pMap(strays, (file) => findings.check(() => isHFile(file)), SMALL_CALLS);

  const atTop: string[] = [];
  for (const [index, { path, status, family }] of strays.entries()) {
    if (!verdicts[index]) findings.skip(path, status.sizeBytes, 'not an HFile');
    else if (family === undefined) atTop.push(path);
    else {
      findings.problem(
        `${source.uri}/${path}`,
        'it is an HFile, but Hadoop tools hide names that start with "_" or "."',
        'Rename it to have it loaded, or remove it.',
      );
    }
  }
  if (atTop.length > 0) {
    const guess = atTop[0]!.includes('/')
      ? 'without regions, leave out --region-dirs or -loadTable'
      : `the source may be ${source.uri.replace(/\/[^/]*$/, '') || '/'}`;
    findings.problem(
      source.uri,
      `it holds ${count(atTop.length, 'HFile')} outside any family directory, such as ${atTop[0]}`,
      `The layout is ${layoutOf({ regionDirs })}; ${guess}.`,
    );
  }
}
