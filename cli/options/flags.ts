// The values of flags, as a command receives them.
import type { OptionalValues, Options } from '../../contract/option-kinds';
import type { SettingsOptions } from '../../lib/settings';
import type { Level } from '../../worker/standalone';

/** Those that several commands have, apart from a job's own options. */
export interface Flags {
  conf?: string[];
  D?: Record<string, string>;
  profile?: string;
  dataConverter?: string;
  taskQueue?: string;
  mappers?: string;
  logLevel?: Level;
  json?: boolean;
}

export function settingsOptions({ conf, D }: Flags): SettingsOptions {
  return { confDirs: conf, overrides: D };
}

/** The values that were given for these definitions of contract/options.ts. */
export function valuesOf<O extends Options>(options: O, flags: object): OptionalValues<O> {
  return Object.fromEntries(Object.entries(flags).filter(([name]) => name in options)) as object;
}
