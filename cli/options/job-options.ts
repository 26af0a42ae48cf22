// Makes flags of the definitions in contract/options.ts. Their help comes from schemas/, where the
// generator has put the definitions' comments.
import { readFileSync } from 'node:fs';
import type { Option } from 'commander';
import type { Options } from '../../contract/option-kinds';
import { limitOptions } from '../../contract/options';
import { packagePath } from '../../lib/package-path';
import { flagOf } from '../../lib/text';
import { collect, decimal, option, positiveInteger, wholeNumber } from './parsers';

const PARSERS = {
  toggle: undefined,
  text: undefined,
  list: collect,
  choice: (text: string) => text.toLowerCase(),
  wholeNumber,
  positiveInteger,
  decimal,
};

interface Field {
  description: string;
  default?: unknown;
}

export function flagsFor(options: Options, schema = 'bulk-load-input'): Option[] {
  const json = readFileSync(packagePath(`schemas/${schema}.json`), 'utf8');
  const { properties } = JSON.parse(json) as { properties: Record<string, Field> };
  return Object.entries(options).flatMap(([name, { syntax, placeholder }]) => {
    if (!syntax) return [];
    // A new option has no field until the generator, which also runs this code, has written it.
    const help = helpOf(name, properties[name] ?? { description: '' }, syntax === 'list');
    return option(flagOf(name) + (placeholder ? ` <${placeholder}>` : ''), help, PARSERS[syntax]);
  });
}

/** The first sentence, with flags in place of fields, and the default. */
function helpOf(name: string, field: Field, isRepeatable: boolean): string {
  const sentence = field.description
    .replace(/\.( .*)?$/, '')
    .replace(/^[A-Z](?![A-Z])/, (capital) => capital.toLowerCase())
    .replace(/`(\w+)`/g, (_, other: string) => flagOf(other));
  const fallback =
    typeof field.default === 'number'
      ? field.default
      : / By default (.*)\.$/.exec(field.description)?.[1];
  // `tune` leaves the limits that it is not given as they are.
  const label = name in limitOptions ? 'at first' : 'default';
  const help = isRepeatable ? `${sentence}; repeatable` : sentence;
  return fallback === undefined ? help : `${help} (${label}: ${fallback})`;
}
