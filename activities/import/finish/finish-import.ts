import { randomUUID } from 'node:crypto';
import { familyOf, isCellColumn } from '../../../lib/mapping/columns';
import { BulkLoadError } from '../../../lib/errors';
import type { ImportInputs, ImportPlan, InputsRecord, Journal } from '../../journal';
import { sum } from '../../../lib/lists';
import type { StepContext } from '../../common/cluster';
import { createTableFor, creationNotice } from '../../common/table/new-table';
import { queueOf } from '../../common/job/queue';
import type { Discovery, LoadRef } from '../../../contract/activities';
import { noCells } from '../sort/bad-rows';
import { readOutcomes } from '../sort/outcomes';
import { deliverOutput, prepareOutput } from './output';
import { writeRejects } from '../rejects';
import { reportOf } from '../results';
import { checkChain } from '../sort/slices';
import { giveUp, giveUpIfChanged, isHandedOver, obey, unlessOvertaken } from '../hand-over';

/** Makes an import's HFiles the inputs of its journal, which from then on is a load's. */
export async function finishImport(
  context: StepContext,
  journal: Journal,
  load: LoadRef,
): Promise<Discovery> {
  const { cluster, signal } = context;
  if (!(await isHandedOver(context, journal))) {
    await unlessOvertaken(context, journal, () => handOver(context, journal));
  }
  const [record] = await Promise.all([
    journal.inputs.require(),
    cluster.hdfs.remove(journal.importLog.dir, signal),
  ]);
  if (record.imported!.output) return { result: await deliverOutput(context, journal, record) };
  return { queue: await queueOf(context, load, journal, record, record.inputs) };
}

async function handOver(context: StepContext, journal: Journal): Promise<void> {
  const { cluster, signal } = context;
  let record = await journal.inputs.read();
  if (!record) {
    const draft = await draftInputs(context, journal);
    if (!draft) return;
    record = await journal.inputs.publish(draft);
  }
  for (const dir of record.imported!.rejects) {
    await cluster.hdfs.rename(draftRejectsDir(journal, record.claimId), dir, signal);
  }
  const fileIds = record.inputs.map((input) => input.identity);
  await obey(context, journal, await journal.claim.publish({ problems: [], fileIds }));
}

async function draftInputs(
  context: StepContext,
  journal: Journal,
): Promise<InputsRecord | undefined> {
  const { importLog } = journal;
  const [plan, { mapperVersion }, last] = await Promise.all([
    journal.plan.require(),
    importLog.rules.require(),
    importLog.lastRoundNumber().then((number) => importLog.readRound(number)),
  ]);
  const { rules, files, ...common } = plan;
  const [{ sorts, later }] = await Promise.all([
    readOutcomes(journal, last),
    giveUpIfChanged(context, journal, plan),
  ]);
  const { proven } = checkChain(sorts.map((outcome) => outcome?.reading));
  const outcomes = [...sorts, ...later].filter((outcome) => outcome !== undefined);
  const made = outcomes.flatMap((outcome) => outcome.files);
  const imported = {
    ...reportOf(plan),
    rowsRead: sum(proven, (reading) => reading.rowsRead),
    rowsImported: sum(proven, (reading) => reading.rowsImported),
    rowsRejected: sum(proven, (reading) => reading.rowsRejected),
    duplicates: sum(outcomes, (outcome) => outcome.duplicates),
  };
  const isWhole =
    proven.length === sorts.length &&
    imported.rowsRead === imported.rowsImported + imported.rowsRejected &&
    sum(proven, (reading) => reading.cells) ===
      imported.duplicates + sum(made, (file) => file.cells);
  if (!isWhole) {
    const reason = 'the cells that were read and those that were written do not add up';
    const remedy = 'Nothing was loaded. Cancel the import with --discard, and run it again.';
    throw new BulkLoadError('CorruptJournal', { subject: journal.dir, reason, remedy });
  }
  if (made.length === 0)
    return void (await giveUp(context, journal, noCells(plan.source, files, proven)));

  const claimId = randomUUID();
  if (imported.rowsRejected > 0) {
    await writeRejects(context, journal, draftRejectsDir(journal, claimId), plan, proven);
    imported.rejects = [`${journal.dir}/rejects`];
  }
  const inputs = made.map((file, index) => ({
    ...file,
    path: `${file.family}/part-${String(index).padStart(5, '0')}`,
    needsChmod: false,
  }));
  const record: ImportInputs = {
    ...common,
    claimId,
    inputs,
    familyIds: {},
    imported,
    mapperVersion,
  };
  if (rules.output) await prepareOutput(context, journal, record);
  return rules.formats ? record : createTable(context, plan, record, last.head.splitKeys);
}

function createTable(
  context: StepContext,
  { table, rules }: ImportPlan,
  record: InputsRecord,
  splitKeys: string[] = [],
): Promise<InputsRecord> {
  const named = rules.layouts.flatMap(({ columns = [] }) =>
    columns.filter(isCellColumn).map(familyOf),
  );
  const names = new Set([...named, ...record.inputs.map((input) => input.family)]);
  const newTable = { families: [...names].map((name) => ({ name, settings: {} })), splitKeys };
  const notices = [...record.notices, creationNotice(table, newTable)];
  return createTableFor(context, { ...record, notices }, newTable);
}

function draftRejectsDir(journal: Journal, claimId: string): string {
  return journal.locate(`rejects-${claimId}`);
}
