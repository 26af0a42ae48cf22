import { invalidSettings, type BulkLoadError } from '../errors';
import { expandVariables } from './variables';

export interface Setting {
  /** As written, with its variables unexpanded. */
  value: string;
  /** Where it was set: a file and line, or `-D`. */
  origin: string;
}

/** The most that a timer can wait. */
export const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** Old names that Hadoop still honours, for the keys that we read. */
const CURRENT_NAMES = new Map([
  ['fs.default.name', 'fs.defaultFS'],
  ['dfs.http.address', 'dfs.namenode.http-address'],
  ['dfs.https.address', 'dfs.namenode.https-address'],
  ['dfs.federation.nameservices', 'dfs.nameservices'],
]);

export function currentName(key: string): string {
  return CURRENT_NAMES.get(key) ?? key;
}

/** A cluster's Hadoop and HBase settings. Values come trimmed, with their variables expanded. */
export class Settings {
  constructor(
    /** Who acts: a Kerberos principal, or a name that the servers are told. */
    readonly user: string,
    readonly entries: ReadonlyMap<string, Setting>,
  ) {}

  /** A blank value counts as unset. */
  get(key: string): string | undefined {
    const rawValueOf = (name: string): string | undefined =>
      this.entries.get(currentName(name))?.value;
    const raw = rawValueOf(key);
    return (raw && expandVariables(raw, this.describe(key), rawValueOf).trim()) || undefined;
  }

  /** Whole, in decimal or hex, as Hadoop reads it: `60.000` must not pass for 60. */
  getNumber(key: string, fallback: number): number {
    const text = this.get(key);
    if (text === undefined) return fallback;
    if (!/^([+-]?\d+|0x[\da-f]+)$/i.test(text)) throw this.invalid(key, 'a whole number');
    return Number(text);
  }

  getBetween(key: string, fallback: number, least: number, most: number): number {
    const value = this.getNumber(key, fallback);
    if (value < least || value > most) throw this.invalid(key, `between ${least} and ${most}`);
    return value;
  }

  getBoolean(key: string, fallback: boolean): boolean {
    const text = this.get(key)?.toLowerCase();
    if (text === undefined) return fallback;
    if (text !== 'true' && text !== 'false') throw this.invalid(key, 'true or false');
    return text === 'true';
  }

  /** Hadoop separates items by commas or line breaks. */
  getList(key: string): string[] {
    const items = this.get(key)?.split(/[,\n]/) ?? [];
    return items.map((item) => item.trim()).filter((item) => item !== '');
  }

  keys(): string[] {
    return [...this.entries.keys()];
  }

  /** The key and where it was set, as the subject of an error. */
  describe(key: string): string {
    const origin = this.entries.get(key)?.origin;
    return origin ? `${key} (${origin})` : key;
  }

  /** The error for a value that is not `expected`. */
  invalid(key: string, expected: string): BulkLoadError {
    return invalidSettings(
      this.describe(key),
      `${JSON.stringify(this.get(key) ?? '')} is not ${expected}`,
      `Correct it, or override it with -D ${key}=VALUE.`,
    );
  }
}
