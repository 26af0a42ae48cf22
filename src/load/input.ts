import { z } from 'zod';
import { BulkLoadError } from '../errors';
import { canonicalTableName } from '../table-name';
import { MAX_CONCURRENCY } from '../workflows/limits';
import type { BulkLoadInput, LoadAddress } from '../workflows/types';

export const text = z.string().min(1).max(4096);
const limit = z.int().min(1).max(MAX_CONCURRENCY);

/** What loads and imports both take. */
export const sharedFields = {
  table: text,
  cluster: text.optional(),
  clusterId: text.optional(),
  key: text.optional(),
  workDir: text.optional(),
  createTable: z.boolean().optional(),
  requireSuccess: z.boolean().optional(),
  dryRun: z.boolean().optional(),
  verify: z.boolean().optional(),
  compact: z.boolean().optional(),
  failWhenStuck: z.boolean().optional(),
  stuckAfterMinutes: z.number().positive().optional(),
  concurrency: limit.optional(),
  concurrencyPerServer: limit.optional(),
  maxMegabytesPerSecond: z.number().nonnegative().optional(),
};

const schema = z.strictObject({
  source: text,
  keepSource: z.boolean().optional(),
  regionDirs: z.boolean().optional(),
  skipUnknownFamilies: z.boolean().optional(),
  ...sharedFields,
}) satisfies z.ZodType<BulkLoadInput>;

const addressSchema = z.strictObject({
  id: text.regex(/^(load|import)-[\w.-]+$/, 'must be the ID that the command printed'),
  cluster: text.optional(),
  workDir: text.optional(),
}) satisfies z.ZodType<LoadAddress>;

export function parseAddress(address: unknown): LoadAddress {
  return parse(addressSchema, address);
}

export function parse<S extends z.ZodObject>(shape: S, input: unknown): z.output<S> {
  const { data, error } = shape.safeParse(input);
  if (!error) return data;
  throw new BulkLoadError('InvalidInput', {
    subject: "the load's input",
    reason: error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; '),
    remedy: `Its fields are ${Object.keys(shape.shape).join(', ')}.`,
  });
}

/** Validates what a caller sent, and spells the table canonically. */
export function parseInput(input: unknown): BulkLoadInput {
  const data = parse(schema, input);
  return { ...data, table: canonicalTableName(data.table) };
}
