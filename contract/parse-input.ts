import type { z } from 'zod';
import { BulkLoadError } from '../lib/errors';
import { bulkLoadInput, loadAddress } from './options';
import { canonicalTableName } from '../lib/table-name';
import { shorten } from '../lib/text';
import { fieldsOf, INPUT_SUBJECT } from './fields';
import type { BulkLoadInput, LoadAddress } from './types';

const MAX_REASON_CHARS = 1000;

export function parseAddress(address: unknown): LoadAddress {
  return parse(loadAddress, address);
}

/** Validates what a caller sent, and spells the table canonically. */
export function parseInput(input: unknown): BulkLoadInput {
  const data = parse(bulkLoadInput, input);
  return { ...data, table: canonicalTableName(data.table) };
}

/** Throws one error that names every wrong field. */
export function parse<S extends z.ZodObject>(schema: S, input: unknown): z.output<S> {
  const { data, error } = schema.safeParse(fieldsOf(input), { reportInput: true });
  if (!error) return data;
  const fields = Object.keys(schema.shape);
  throw new BulkLoadError('InvalidInput', {
    subject: INPUT_SUBJECT,
    reason: shorten(
      error.issues.flatMap((issue) => problemsIn(issue, fields)).join('; '),
      MAX_REASON_CHARS,
    ),
    remedy: `Its fields are ${fields.join(', ')}.`,
  });
}

function problemsIn(issue: z.core.$ZodIssue, fields: string[]): string[] {
  if (issue.code !== 'unrecognized_keys') {
    const name = issue.path.join('.');
    return [issue.input === undefined ? `${name} is missing` : `${name}: ${issue.message}`];
  }
  const plain = (name: string): string => name.toLowerCase().replace(/[_-]|s$/g, '');
  return issue.keys.map((key) => {
    const meant = fields.find((field) => plain(field) === plain(key));
    return `${JSON.stringify(key)} is not a field${meant ? `, but ${meant} is` : ''}`;
  });
}
