import { posix } from 'node:path';
import { orElse } from '../../../lib/errors';
import type { Location } from '../../../lib/fs';
import { count } from '../../../lib/text';
import { mapCalls, type CheckContext, type StepContext } from '../../common/context';
import { zoneConflict } from '../../common/work-dir/zones';
import type { Input } from '../../journal';
import type { FileTail } from './read-tails';

const STICKY_BIT = 0o1000;

/** Decides which files are copied instead of moved, and checks that the others can be moved. */
export async function planTransfer(
  context: CheckContext,
  source: Location,
  keepSource: boolean,
  files: FileTail[],
): Promise<Input[]> {
  const { cluster, signal, findings } = context;
  const { fs, user } = cluster;
  const copyAll = reasonToCopyAll(source, keepSource);
  const owner = await fs.owner(signal);
  const zones = copyAll ? undefined : await reasonsByZone(context, source, files);
  const guarded = copyAll ? undefined : await stickyDirs(context, source, files, owner);
  /** Why only its owner or a superuser could move a file into the table. */
  const restriction = ({ input, owner: theirs }: FileTail): string | undefined => {
    if (theirs === owner) return undefined;
    if (guarded?.has(posix.dirname(input.path))) {
      return `user ${user} may not move ${theirs}'s files out of a directory with the sticky bit`;
    }
    return input.needsChmod
      ? `user ${user} may not change the mode or ACL of ${theirs}'s files, which HBase needs`
      : undefined;
  };
  const firstRestricted = copyAll ? undefined : files.find(restriction);
  const isSuperuser =
    firstRestricted &&
    (await mayChmod(context, posix.join(source.path, firstRestricted.input.path)));

  const inputs = files.map((file): Input => {
    const copied =
      copyAll ??
      zones!.get(posix.dirname(file.input.path)) ??
      (isSuperuser ? undefined : restriction(file));
    return copied ? { ...file.input, copied, needsChmod: false } : file.input;
  });

  for (const reason of new Set(inputs.flatMap((input) => input.copied ?? []))) {
    const copies = inputs.filter((input) => input.copied === reason).length;
    findings.notices.push(`Copying ${count(copies, 'file')} instead of moving, because ${reason}.`);
  }
  for (const store of new Set(inputs.filter((i) => !i.copied).map((i) => posix.dirname(i.path)))) {
    const dir = posix.join(source.path, store);
    if (await fs.canAccess(dir, '-wx', signal)) continue;
    findings.problem(
      dir,
      `user ${user} has no permission to move files out of it`,
      'Give that user write access, or pass --keep-source to copy the files.',
    );
  }
  return inputs;
}

function reasonToCopyAll({ fs, path }: Location, keepSource: boolean): string | undefined {
  if (!fs.capabilities.renameIntoTable) return `the source is on ${fs.description}`;
  if (path.split('/').includes('.snapshot'))
    return 'the source is in an HDFS snapshot, which is read-only';
  return keepSource ? '--keep-source was given' : undefined;
}

/** The files' directories out of which `user` may move only their own files. */
async function stickyDirs(
  { cluster, signal }: StepContext,
  source: Location,
  files: FileTail[],
  user: string,
): Promise<Set<string>> {
  const foreign = files.filter((file) => file.owner !== user);
  const sticky = new Set<string>();
  const look = async (dir: string): Promise<void> => {
    const status = await cluster.fs.stat(posix.join(source.path, dir), signal);
    if (status && status.mode & STICKY_BIT && status.owner !== user) sticky.add(dir);
  };
  await mapCalls(new Set(foreign.map(({ input }) => posix.dirname(input.path))), look);
  return sticky;
}

/** For each of the files' directories, why its zone keeps them from being moved. */
async function reasonsByZone(
  context: StepContext,
  source: Location,
  files: FileTail[],
): Promise<Map<string, string | undefined>> {
  const dirs = new Set(files.map(({ input }) => posix.dirname(input.path)));
  const reasonFor = async (dir: string): Promise<[string, string | undefined]> => {
    const conflict = await zoneConflict(context, posix.join(source.path, dir));
    return [dir, conflict && `the source is ${conflict}`];
  };
  return new Map(await mapCalls(dirs, reasonFor));
}

/** Only a superuser may, and HDFS tells who is one only by trying: so set the mode it has. */
async function mayChmod({ cluster, signal }: StepContext, path: string): Promise<boolean> {
  const status = await cluster.fs.stat(path, signal);
  if (!status) return false;
  return cluster.fs
    .chmod(path, status.mode, signal)
    .then(() => true, orElse(false, 'PermissionDenied'));
}
