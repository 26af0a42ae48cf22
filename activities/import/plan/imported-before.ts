import type { FileReport, ImportInput } from '../../../contract/types';
import { orElse } from '../../../lib/errors';
import type { Location } from '../../../lib/fs';
import { count } from '../../../lib/text';
import { mapCalls, type StepContext } from '../../common/context';
import type { FinishedRun, OpenContext } from '../../common/job/open-job';
import { identityAt, liveUri } from '../../common/source-files';
import type { ImportPlan, ImportFile } from '../../journal';
import { hasSameContents } from '../input-file';
import { versionOf, type KnownMapper } from '../mapper-version';
import type { FoundFile } from './walk';

interface Taken {
  file: ImportFile;
  by: FinishedRun;
}

interface Sorted {
  fresh: FoundFile[];
  repeats: FileReport[];
  /** The last run that took any of the repeats. */
  earlierRun?: FinishedRun;
}

/** Tells the files that earlier runs have put into the table, or into the output, from the rest. */
export async function setAsideImported(
  context: OpenContext,
  found: FoundFile[],
  output?: Location,
  mapper?: KnownMapper,
): Promise<Sorted> {
  const { signal, findings, history } = context;
  // An output directory that has been removed can be written again, since the table is untouched.
  const outputId = (await output?.fs.stat(output.path, signal))?.fileId;
  const counted = history.filter(({ receipt }) => {
    if (receipt.outcome === 'written')
      return outputId !== undefined && receipt.outputId === outputId;
    return (
      receipt.outcome === 'loaded' ||
      (receipt.outcome === 'discarded' && receipt.identities.length > 0)
    );
  });
  const taken = new Map<string, Taken[]>();
  const outdated = new Set<FinishedRun>();
  for (const by of counted) {
    const used = mapper && (await by.journal.inputs.require()).mapperVersion;
    if (mapper && used !== versionOf(mapper)) outdated.add(by);
    const { files }: ImportPlan = await by.journal.plan.require();
    for (const file of files)
      taken.set(file.identity, [{ file, by }, ...(taken.get(file.identity) ?? [])]);
  }
  const matches = await mapCalls(found, (candidate) =>
    findTaken(context, candidate, taken.get(candidate.identity) ?? []),
  );

  const sorted: Sorted = { fresh: [], repeats: [] };
  const earlierRuns = new Set<FinishedRun>();
  for (const [index, candidate] of found.entries()) {
    const { uri, status } = candidate;
    const match = matches[index];
    const problem = match && problemWith(candidate, match);
    if (!match || outdated.has(match.by)) sorted.fresh.push(candidate);
    else if (problem) {
      const remedy =
        'Take it out of the inputs, or pass --key with a new value to import all of it again.';
      findings.problem(uri, problem, remedy);
    } else {
      const reason = `already imported at ${match.by.receipt.finishedAt}`;
      sorted.repeats.push({ path: uri, outcome: 'skipped', sizeBytes: status.sizeBytes, reason });
      earlierRuns.add(match.by);
    }
  }
  const redone = matches.filter((match) => match && outdated.has(match.by)).length;
  if (redone > 0) {
    findings.notices.push(
      `This import takes ${count(redone, 'file')} again that another version of the mapper has imported. Cells which only that version made stay in the table.`,
    );
  }
  return { ...sorted, earlierRun: counted.findLast((earlier) => earlierRuns.has(earlier)) };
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
  { name, identity }: ImportFile,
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
