// The files in an import's landing directory.
import { posix } from 'node:path';
import { listIfThere, relocate, type Location } from '../../../lib/fs';
import { mapCalls } from '../../common/context';
import { Findings } from '../../common/findings';
import { failureIn } from '../../common/job/failed-receipts';
import type { IndexedRun } from '../../common/job/job-history';
import type { OpenContext } from '../../common/job/open-job';
import { hasUnfinishedName, isPassedOver, type Landing } from '../../common/landing/landing';
import { isMoving, originalPath } from '../../common/landing/move-away';
import { hasEntries, isSameVersion } from '../../common/landing/survey';
import type { Blame } from '../../common/landing/triage';
import { identityAt, SUCCESS_MARKER, TEMPORARY } from '../../common/source-files';
import type { KnownFile } from '../../journal';
import { versionOf, type KnownMapper } from '../mapper-version';
import { findImported, type Match } from './imported-before';
import type { FoundFile } from './walk';

export interface Arrival extends FoundFile {
  version: KnownFile & { modifiedMs: number };
  /** As far as a listing can tell, which does not show a writer. */
  isReady: boolean;
  takenBy?: IndexedRun;
  /** Why it can be neither passed over nor imported. */
  problem?: { reason: string; blame: Blame };
  /** Another version of the mapper has imported it. */
  isRedone?: boolean;
}

interface Listing {
  /** Oldest first, so that of two rows with one key the newer is kept. */
  arrivals: Arrival[];
  /** The highest subdirectories with a marker, and any whose removal was interrupted. */
  markedDirs: Location[];
  /** Why a subdirectory could not be listed. */
  unreadable: string[];
}

export async function listArrivals(
  context: OpenContext,
  landing: Landing,
  mapper?: KnownMapper,
): Promise<Listing> {
  const listing = await walk(context, landing);
  const { arrivals } = listing;
  arrivals.sort((a, b) => a.status.modifiedMs - b.status.modifiedMs || (a.path < b.path ? -1 : 1));
  const runs = await context.history.runsWith(arrivals.map(({ identity }) => identity));
  const empty = new Map(
    runs.flatMap((run) => (run.others ?? []).map((file) => [file.identity, { file, run }])),
  );
  const matches = await findImported(context, arrivals, { mapper });
  for (const [index, arrival] of arrivals.entries()) {
    const [match, seen] = [matches[index], empty.get(arrival.identity)];
    const isSeen = seen && isSameVersion(seen.file, arrival.version);
    if (isSeen && (!mapper || seen.run.mapperVersion === versionOf(mapper)))
      arrival.takenBy = seen.run;
    // What is archived as a rule is not imported again, whichever mapper the next worker has.
    else if (match?.isOutdated && landing.archive === undefined) arrival.isRedone = true;
    else if (match) {
      arrival.problem = problemOf(arrival, match);
      if (!arrival.problem) arrival.takenBy = match.by;
    }
  }
  return listing;
}

function problemOf({ uri }: Arrival, { by: { receipt }, problem }: Match): Arrival['problem'] {
  const failure = failureIn(receipt);
  if (problem && !failure && receipt.outcome === 'loaded') {
    return { reason: `${uri}: ${problem}. Its earlier rows stay in the table.`, blame: 'file' };
  }
  const cause = failure ? `its import failed: ${failure}` : problem && `${problem}.`;
  const remedy = 'Remove it, or replace it with a copy to import all of it again.';
  return cause === undefined
    ? undefined
    : { reason: `${uri}: ${cause} ${remedy}`, blame: 'cluster' };
}

async function walk({ signal }: OpenContext, landing: Landing): Promise<Listing> {
  const denied = new Findings();
  const listing: Listing = { arrivals: [], markedDirs: [], unreadable: denied.problems };

  /** @param isHeld whether a directory above it is still being written */
  async function visit(dir: Location, isHeld: boolean, isMarked: boolean): Promise<void> {
    const isRoot = dir === landing.root;
    const list = (): ReturnType<typeof listIfThere> => listIfThere(dir, signal);
    const entries = (await (isRoot ? list() : denied.check(list))) ?? [];
    // Many producers share the root, so no marker there speaks for all.
    const has = (name: string): boolean => !isRoot && entries.some((e) => e.name === name);
    isHeld ||= has(TEMPORARY);
    const isTop = !isMarked && has(SUCCESS_MARKER);
    if (isTop && !isHeld) listing.markedDirs.push(dir);
    isMarked ||= isTop;
    const subdirs: [Location, boolean][] = [];
    for (const status of entries) {
      const location = relocate(dir, posix.join(dir.path, status.name));
      const isOurs = isMoving(status.name);
      if (isRoot && !landing.isWanted(originalPath(status.name))) continue;
      if (!isOurs && isPassedOver(landing, location.path, status)) continue;
      const isUnfinished = isHeld || isOurs || hasUnfinishedName(status);
      if (status.type === 'file') {
        const { sizeBytes, modifiedMs } = status;
        const identity = identityAt(location, status);
        const version = { name: location.uri, identity, sizeBytes, modifiedMs };
        const lacksMarker = landing.requireSuccess && !isRoot && !isMarked;
        const isReady = !isUnfinished && !lacksMarker && modifiedMs <= landing.readyUntilMs;
        listing.arrivals.push({ ...location, status, identity, version, isReady });
      } else if (isOurs) listing.markedDirs.push(location);
      else if (hasEntries(status)) subdirs.push([location, isUnfinished]);
    }
    const visitOne = ([subdir, held]: [Location, boolean]): Promise<void> =>
      visit(subdir, held, isMarked);
    if (isRoot) await mapCalls(subdirs, visitOne);
    else for (const subdir of subdirs) await visitOne(subdir);
  }

  await visit(landing.root, false, false);
  return listing;
}
