import { Decimal } from '../../../../lib/values/decimal';
import type { Value } from '../../../../lib/values/types';

export interface Judged {
  names: string[];
  rows: Value[][];
}

/** Undoes the spelling of judge.py. */
export function parseRows(json: string): Judged {
  return JSON.parse(json, (_, value) => {
    if (value?.bigint !== undefined) return BigInt(value.bigint);
    if (value?.number !== undefined) return Number(value.number);
    return value?.unscaled === undefined ? value : new Decimal(BigInt(value.unscaled), value.scale);
  });
}
