// The reader of JSON Lines. The fields are those of the first records, and have the type `json`.
// A file of rejected records gives their names and types in its first line instead.
import { z } from 'zod';
import { invalidInput } from '../../errors';
import { fromByteString } from '../../values/byte-string';
import { MAX_DIGITS } from '../../values/decimal';
import { SCALAR_KINDS, TYPES, type DataType, type Field } from '../../values/types';
import { FIELDS_KEY, FIELDS_MARK } from '../formats';
import { Head } from '../text/head';
import { openText } from '../text/reader';
import { LINES } from '../text/scanner';
import { TextSource } from '../text/text-source';
import { refuseOptions, SYNTAX_OPTIONS } from '../text-options';
import {
  MAX_OPEN_NAMES,
  type FieldNeeds,
  type FileHead,
  type FileReader,
  type InputBytes,
  type InputFile,
  type ReadOptions,
} from '../types';
import { JsonRecord, parseLine } from './json-record';

const SAMPLED_RECORDS = 1000;

const digits = z.int().min(0).max(MAX_DIGITS);
const Type: z.ZodType<DataType> = z.lazy(() =>
  z.discriminatedUnion('kind', [
    z.object({ kind: z.enum(SCALAR_KINDS) }),
    z.object({ kind: z.literal('decimal'), precision: digits, scale: digits }),
    z.object({ kind: z.literal('array'), element: Type }),
    z.object({ kind: z.literal('map'), key: Type, value: Type }),
    z.object({ kind: z.literal('struct'), fields: Fields }),
  ]),
);
const Fields = z.array(z.object({ name: z.string(), type: Type }));

export async function readHead(
  file: InputBytes,
  firstBytes: Buffer,
  options: ReadOptions,
  needs: FieldNeeds,
): Promise<FileHead | undefined> {
  const { format, skipLines = 0, maxBadRows = 0 } = options;
  refuseOptions(file.name, 'JSON Lines', options, SYNTAX_OPTIONS);
  const head = await Head.read(file, firstBytes, options.encoding);
  const lines = await head.records(LINES, skipLines, 1, SAMPLED_RECORDS);
  const [first] = lines;
  if (!first) return undefined;
  const framed = ({ end, nextLine }: { end: number; nextLine: number }): FileHead['framing'] => ({
    ...head.source.packing,
    preambleBytes: end,
    preambleLines: nextLine,
  });

  if (first.raw.includes(FIELDS_MARK)) {
    const fields = parseFields(file.name, first.raw);
    return {
      layout: { format, names: fields.map(({ name }) => name) },
      framing: framed(first),
      fields,
    };
  }
  if (needs.isByPosition) {
    const reason = 'it is JSON Lines, whose fields have names and no order';
    throw invalidInput(
      file.name,
      reason,
      'Use --row with the names of the keys, in place of --columns or $1.',
    );
  }
  const records = lines.map(({ raw }) => parseLine(raw));
  const goodAt = records.findIndex((record) => typeof record !== 'string');
  if (goodAt < 0 || (goodAt > 0 && maxBadRows === 0)) {
    const remedy = /^\s*[[{]/.test(first.raw.toString('latin1', 0, 100))
      ? "Each line must hold one whole object. jq -c '.[]' makes that of an array, and jq -c . of objects on several lines."
      : goodAt > 0
        ? `If a title is above the records, pass --skip-lines ${lines[goodAt]!.line}.`
        : 'If it is not JSON Lines, name its --format.';
    throw invalidInput(`${file.name}, line ${first.line + 1}`, records[0] as string, remedy);
  }
  const seen = new Set(
    records.flatMap((record) => (typeof record === 'string' ? [] : record.map(([name]) => name))),
  );
  const names = [...seen].slice(0, MAX_OPEN_NAMES).map(fromByteString);
  return {
    layout: { format, names, isOpen: true },
    framing: framed(await head.after(skipLines)),
    fields: untyped(names),
  };
}

export function open(file: InputFile): FileReader {
  const { names = [], isOpen = false } = file.layout;
  async function fields(): Promise<Field[]> {
    if (isOpen) return untyped(names);
    const preamble = await new TextSource(file, file).read(0, file.preambleBytes);
    return parseFields(file.name, preamble.subarray(preamble.indexOf(FIELDS_MARK)));
  }
  return { ...openText(file, LINES, async () => new JsonRecord(await fields(), isOpen)), fields };
}

function untyped(names: string[]): Field[] {
  return names.map((name) => ({ name, type: TYPES.json }));
}

function parseFields(name: string, line: Buffer): Field[] {
  try {
    return Fields.parse((JSON.parse(String(line)) as Record<string, unknown>)[FIELDS_KEY]);
  } catch {
    throw invalidInput(
      name,
      'the types in its first line are damaged',
      'Restore that line from the file of rejected records.',
    );
  }
}
