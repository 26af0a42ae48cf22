import type { FileReport, ImportInput } from '../../../contract/types';
import { orElse } from '../../../lib/errors';
import type { Location } from '../../../lib/fs';
import { count } from '../../../lib/text';
import { mapCalls, type StepContext } from '../../common/context';
import type { IndexedRun } from '../../common/job/job-history';
import type { OpenContext } from '../../common/job/open-job';
import { identityAt, liveUri } from '../../common/source-files';
import type { KnownFile } from '../../journal';
import { hasSameContents } from '../input-file';
import { versionOf, type KnownMapper } from '../mapper-version';
import type { FoundFile } from './walk';

interface Taken {
  file: KnownFile;
  by: IndexedRun;
}

export interface Match {
  by: IndexedRun;
  /** Another version of the mapper took it, so it is imported again. */
  isOutdated: boolean;
  /** Why it can be neither passed over nor imported. */
  problem?: string;
}

interface Sorted {
  fresh: FoundFile[];
  repeats: FileReport[];
  /** The last run that took any of the repeats, and those that it took. */
  earlierRun?: IndexedRun;
  latest: FoundFile[];
}

interface Target {
  output?: Location;
  mapper?: KnownMapper;
}

/** For each file, the run that has put it into the table, or into the output. */
export async function findImported(
  context: OpenContext,
  found: FoundFile[],
  { output, mapper }: Target,
): Promise<(Match | undefined)[]> {
  // An output directory that has been removed can be written again, since the table is untouched.
  const outputId = (await output?.fs.stat(output.path, context.signal))?.fileId;
  const taken = new Map<string, Taken[]>();
  for (const by of await context.history.runsWith(found.map(({ identity }) => identity))) {
    const { receipt } = by;
    if (receipt.outcome === 'written' && (!outputId || receipt.outputId !== outputId)) continue;
    for (const file of by.files)
      taken.set(file.identity, [{ file, by }, ...(taken.get(file.identity) ?? [])]);
  }
  return mapCalls(found, async (candidate) => {
    const match = await findTaken(context, candidate, taken.get(candidate.identity) ?? []);
    if (!match) return undefined;
    const isOutdated = mapper !== undefined && match.by.mapperVersion !== versionOf(mapper);
    return {
      by: match.by,
      isOutdated,
      problem: problemWith(candidate, match),
    };
  });
}

/** Tells the files that earlier runs have taken from the rest. */
export async function setAsideImported(
  context: OpenContext,
  found: FoundFile[],
  target: Target,
): Promise<Sorted> {
  const { findings } = context;
  const matches = await findImported(context, found, target);
  const sorted: Sorted = { fresh: [], repeats: [], latest: [] };
  for (const [index, candidate] of found.entries()) {
    const { uri, status } = candidate;
    const match = matches[index];
    if (!match || match.isOutdated) sorted.fresh.push(candidate);
    else if (match.problem) {
      const remedy =
        'Take it out of the inputs, or pass --key with a new value to import all of it again.';
      findings.problem(uri, match.problem, remedy);
    } else {
      const { by } = match;
      const reason = `already imported at ${by.receipt.finishedAt}`;
      sorted.repeats.push({ path: uri, outcome: 'skipped', sizeBytes: status.sizeBytes, reason });
      if (by.number > (sorted.earlierRun?.number ?? 0))
        [sorted.earlierRun, sorted.latest] = [by, []];
      if (by === sorted.earlierRun) sorted.latest.push(candidate);
    }
  }
  findings.notices.push(...redoneNotices(matches.filter((match) => match?.isOutdated).length));
  return sorted;
}

export function redoneNotices(files: number): string[] {
  if (files === 0) return [];
  return [
    `This import takes ${count(files, 'file')} again that another version of the mapper has imported. Cells which only that version made stay in the table.`,
  ];
}

/** For whoever has corrected a mapper, and finds files passed over. */
export function comparedNotices({ mapper: name }: ImportInput, mapper?: KnownMapper): string[] {
  if (name === undefined) return [];
  const [compared, otherWay] = mapper
    ? [
        `the name and version of mapper ${name} were compared, but not its code`,
        ', or give the mapper a new version',
      ]
    : [
        `the name of mapper ${name} were compared, but not its code or version, since no worker checks local files`,
        '',
      ];
  return [
    `To tell what was imported before, the files, the options and ${compared}. To import the same files again, pass --key with a new value${otherWay}.`,
  ];
}

/**
 * Finds what a file was when an earlier run took it, also if it has been renamed since.
 * @param sameId the files with its ID that earlier runs took, latest first
 */
async function findTaken(
  context: StepContext,
  { uri, status }: FoundFile,
  sameId: Taken[],
): Promise<Taken | undefined> {
  const possible: Taken[] = [];
  for (const taken of sameId) {
    if (!(await isAnother(context, taken.file, uri))) possible.push(taken);
  }
  return possible.find(({ file }) => hasSameContents(file, status)) ?? possible[0];
}

/** A file has one place outside snapshots. So if it is still there, its ID at `uri` is another's. */
async function isAnother(
  { cluster, signal }: StepContext,
  { name, identity }: KnownFile,
  uri: string,
): Promise<boolean> {
  if (name === uri || [name, uri].some((one) => liveUri(one) !== one)) return false;
  const location = await cluster.fileSystems.resolve(name, signal);
  const status = await location.fs
    .stat(location.path, signal)
    .catch(orElse(undefined, 'PermissionDenied', 'InvalidInput'));
  return status !== undefined && identityAt(location, status) === identity;
}

/** Why a file that was taken before can be neither passed over nor imported. */
function problemWith({ uri, status }: FoundFile, { file, by }: Taken): string | undefined {
  const { outcome, finishedAt } = by.receipt;
  if (outcome === 'discarded')
    return 'an import that was discarded had already loaded some of its rows';
  if (hasSameContents(file, status)) return undefined;
  return liveUri(uri) === liveUri(file.name)
    ? `it was imported at ${finishedAt}, and has been changed in place since`
    : `it has the file ID of ${file.name}, which was imported at ${finishedAt}, so it may be that file, moved and changed`;
}
