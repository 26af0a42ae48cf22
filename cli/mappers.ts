import { pathToFileURL } from 'node:url';
import { invalidInput, messageOf } from '../lib/errors';
import type { Mapper } from '../lib/mapping/mapper';

/** The functions that a module exports, by name or as the properties of its default export. */
export async function loadMappers(file: string | undefined): Promise<Record<string, Mapper>> {
  if (file === undefined) return {};
  const refuse = (reason: string, cause?: unknown): never => {
    const remedy = 'Give a JavaScript module that exports each mapper under its name.';
    throw invalidInput(`--mappers ${file}`, reason, remedy, cause);
  };
  const { default: grouped, ...named } = (await import(pathToFileURL(file).href).catch(
    (cause: unknown) => refuse(`it cannot be loaded (${messageOf(cause)})`, cause),
  )) as { default?: object };
  const mappers = Object.entries({ ...grouped, ...named }).filter(
    (entry): entry is [string, Mapper] => typeof entry[1] === 'function',
  );
  return mappers.length > 0 ? Object.fromEntries(mappers) : refuse('it exports no named function');
}
