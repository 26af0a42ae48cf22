// `--output`. The directory is put together inside the journal, with `_SUCCESS` last, and then
// appears whole by one rename, which fails if someone else has made it first.
import { posix } from 'node:path';
import pMap from 'p-map';
import type { BulkLoadResult } from '../../../contract/types';
import { BulkLoadError } from '../../../lib/errors';
import type { Location } from '../../../lib/fs';
import { SMALL_CALLS, type StepContext } from '../../common/cluster';
import type { Findings } from '../../common/findings';
import { finishJob, discarded } from '../../common/job/finish-job';
import { SUCCESS_MARKER } from '../../common/source-files';
import { nearestExisting } from '../../common/work-dir/work-dir';
import { zoneConflict } from '../../common/work-dir/zones';
import type { InputsRecord, Journal } from '../../journal';
import { writtenResult } from '../results';
import { OUTPUT_FILE_MODE } from '../sort/hfile-output';

const DIR_MODE = 0o755;

/** @param around the input that it lies within, if any */
export async function checkOutput(
  context: StepContext,
  output: Location,
  around: Location | undefined,
  findings: Findings,
): Promise<void> {
  const { cluster, signal } = context;
  const refuse = (reason: string, remedy = 'Give --output a new directory.'): void =>
    findings.problem(`output ${output.uri}`, reason, remedy);
  if (!output.isOnHBaseFs)
    return refuse("it is not on HBase's HDFS", 'Write the files there, and copy them afterwards.');
  if (around) return refuse(`it is inside the input ${around.uri}`);
  const nearest = await nearestExisting(context, output.path);
  if (nearest.path === output.path) return refuse('it already exists');
  if (nearest.type !== 'directory') return refuse(`${nearest.path} is a file`);
  if (!(await cluster.hdfs.canAccess(nearest.path, '-wx', signal))) {
    refuse(`user ${cluster.user} has no permission to create it in ${nearest.path}`);
  }
  const conflict = await zoneConflict(context, nearest.path);
  if (conflict) refuse(`it is ${conflict}`, 'Write the files there, and copy them afterwards.');
}

/** Done before the record is published and never again, so a late attempt finds nothing to deliver. */
export async function prepareOutput(
  { cluster: { hdfs }, signal }: StepContext,
  journal: Journal,
  record: InputsRecord,
): Promise<void> {
  const { tree, marker } = placesOf(journal, record);
  const dirs = [...new Set(record.inputs.map(({ family }) => `${tree}/${family}`))];
  for (const dir of dirs) await hdfs.mkdirs(dir, DIR_MODE, signal);
  await hdfs.writeFile(marker, Buffer.alloc(0), OUTPUT_FILE_MODE, signal);
  // A default ACL on the work directory narrows the mode of whatever is created below it.
  const files = [marker, ...record.inputs.map(({ at }) => journal.locate(at!))];
  await pMap([tree, ...dirs], (dir) => hdfs.chmod(dir, DIR_MODE, signal), SMALL_CALLS);
  await pMap(files, (file) => hdfs.chmod(file, OUTPUT_FILE_MODE, signal), SMALL_CALLS);
}

export async function deliverOutput(
  context: StepContext,
  journal: Journal,
  record: InputsRecord,
): Promise<BulkLoadResult> {
  // If the files are gone because of a discard, its receipt came first and stands.
  const receipt = await finishJob(context, journal, async () => {
    await moveOut(context, journal, record);
    const output = await context.cluster.hdfs.stat(record.imported!.output!, context.signal);
    return { outcome: 'written', finishedAt: new Date().toISOString(), outputId: output?.fileId };
  });
  if (receipt.outcome !== 'written') throw discarded(journal);
  return writtenResult(journal, record, receipt);
}

async function moveOut(
  { cluster: { hdfs }, signal }: StepContext,
  journal: Journal,
  record: InputsRecord,
): Promise<void> {
  const output = record.imported!.output!;
  const { tree, marker } = placesOf(journal, record);
  const gather = async (from: string, name: string): Promise<void> => {
    if (await hdfs.rename(from, `${tree}/${name}`, signal)) return;
    if ((await hdfs.stat(`${tree}/${name}`, signal)) ?? !(await hdfs.stat(tree, signal))) return;
    const remedy = 'Cancel the import with --discard, and run it again.';
    throw new BulkLoadError('FilesLost', { subject: from, reason: 'it is missing', remedy });
  };
  await pMap(record.inputs, ({ at, path }) => gather(journal.locate(at!), path), SMALL_CALLS);
  await gather(marker, SUCCESS_MARKER);
  await hdfs.mkdirs(posix.dirname(output), DIR_MODE, signal);
  // Renaming onto the output's own name would put the tree inside a directory of that name.
  if (await hdfs.rename(tree, posix.dirname(output), signal)) return;
  if (!(await hdfs.stat(tree, signal))) return;
  const reason = 'it was created by something else during the import';
  throw new BulkLoadError('AlreadyExists', {
    subject: `output ${output}`,
    reason,
    remedy: 'Move it away.',
  });
}

function placesOf(
  journal: Journal,
  { claimId, imported }: InputsRecord,
): { tree: string; marker: string } {
  const dir = journal.locate(`output-${claimId}`);
  return { tree: `${dir}/${posix.basename(imported!.output!)}`, marker: `${dir}.marker` };
}
