// What the binary formats with a schema have in common. Each of them only decodes rows.
import { posix } from 'node:path';
import { invalidInput } from '../../errors';
import { toBuffer } from '../../values/byte-string';
import { jsonOf } from '../../values/format';
import type { Field, Value } from '../../values/types';
import { FIELDS_KEY } from '../formats';
import {
  MAX_FIELDS,
  type Batch,
  type FileReader,
  type FormatReader,
  type InputBytes,
  type InputRecord,
  type SliceRange,
  type SliceReader,
} from '../types';
import { blameFile, Refusal } from './damage';

export interface TypedFile {
  fields: Field[];
  isEmpty: boolean;
  /** About how much room its rows would take as text. */
  textBytes: number;
  divide(sliceBytes: number): number[];
  slice(range: SliceRange, wanted: number[]): RowSlice | Promise<RowSlice>;
}

/** `start` and `end` are as for a `SliceReader`. */
export interface RowSlice {
  start: number;
  readonly end: number;
  rows(): AsyncIterable<Rows>;
}

export interface Rows {
  count: number;
  /** By the index of the field. Only the wanted ones need be there. */
  columns: Value[][];
  /** All the fields of a row. It is asked for rising rows. */
  whole(row: number): Value[] | Promise<Value[]>;
}

const MAX_DEPTH = 100;
const TEXT_OPTIONS = {
  separator: '--separator',
  recordSeparator: '--record-separator',
  escape: '--escape',
  null: '--null',
  encoding: '--encoding',
  skipLines: '--skip-lines',
} as const;

/** To be called for each type of a schema, before its parts are looked at. */
export function checkSchemaSize(types: number, depth: number): void {
  if (types <= MAX_FIELDS && depth <= MAX_DEPTH) return;
  const reason = `its schema contains itself, or has more than ${MAX_FIELDS} types or ${MAX_DEPTH} levels`;
  throw new Refusal(reason, 'Write the fields that you need to a simpler file.');
}

/** The only field of a file whose rows are not structs. */
export const SOLE_FIELD = 'value';

/** @param title the format as people spell it */
export function typedReader(
  title: string,
  magic: RegExp,
  openFile: (file: InputBytes) => Promise<TypedFile>,
): FormatReader {
  const blame = (file: InputBytes, error: unknown): unknown => blameFile(file.name, title, error);
  const open = (file: InputBytes): Promise<TypedFile> =>
    openFile(file).catch((error: unknown) => {
      throw blame(file, error);
    });
  return {
    async readHead(file, firstBytes, options) {
      if (file.sizeBytes === 0) return undefined;
      if (!magic.test(firstBytes.toString('latin1', 0, 4))) {
        throw invalidInput(file.name, `it is not in the format ${title}`, 'Leave out --format.');
      }
      for (const [name, flag] of Object.entries(TEXT_OPTIONS)) {
        if (options[name as keyof typeof TEXT_OPTIONS] === undefined) continue;
        const remedy = `Leave out ${flag}, or import the text files apart.`;
        throw invalidInput(
          file.name,
          `it is in the format ${title}, and ${flag} is only for text`,
          remedy,
        );
      }
      const { fields, isEmpty, textBytes } = await open(file);
      if (isEmpty) return undefined;
      return {
        layout: { format: options.format, names: fields.map(({ name }) => name) },
        framing: { preambleBytes: 0, preambleLines: 0, textBytes },
        fields,
      };
    },
    open(file): FileReader {
      let opening: Promise<TypedFile> | undefined;
      const opened = (): Promise<TypedFile> => (opening ??= open(file));
      return {
        fields: async () => (await opened()).fields,
        divide: async (sliceBytes) => (await opened()).divide(sliceBytes),
        async openSlice(range, wanted) {
          const typed = await opened();
          const slice = await typed.slice(range, wanted ?? [...typed.fields.keys()]);
          return new TypedSlice(typed.fields, slice, (error) => blame(file, error));
        },
        describeRejects: async () => ({
          name: `${posix.basename(file.name)}.jsonl`,
          preamble: Buffer.from(`${JSON.stringify({ [FIELDS_KEY]: (await opened()).fields })}\n`),
          afterRecord: Buffer.from('\n'),
        }),
      };
    },
  };
}

/** It is its own batch and its own record. */
class TypedSlice implements SliceReader, Batch, InputRecord {
  readonly record = this;
  readonly fieldCount: number;
  readonly problem = undefined;
  readonly isFatal = false;
  lines = 0;
  private rows!: Rows;
  private row = 0;
  private toJson: ((values: Value[]) => string) | undefined;

  constructor(
    private readonly fields: Field[],
    private readonly slice: RowSlice,
    private readonly blame: (error: unknown) => unknown,
  ) {
    this.fieldCount = fields.length;
  }

  get start(): number {
    return this.slice.start;
  }

  get end(): number {
    return this.slice.end;
  }

  get line(): number {
    return this.lines - 1;
  }

  get nextLine(): number {
    return this.lines;
  }

  async *batches(): AsyncGenerator<Batch> {
    try {
      for await (const rows of this.slice.rows()) {
        [this.rows, this.row] = [rows, -1];
        yield this;
      }
    } catch (error) {
      throw this.blame(error);
    }
  }

  next(): boolean {
    return ++this.row < this.rows.count && ++this.lines > 0;
  }

  value(index: number): Value {
    return this.rows.columns[index]?.[this.row] ?? null;
  }

  raw(): () => Promise<Buffer> {
    const { rows, row, fields } = this;
    const toJson = (this.toJson ??= jsonOf({ kind: 'struct', fields }));
    return async () => {
      try {
        return toBuffer(toJson(await rows.whole(row)));
      } catch (error) {
        throw this.blame(error);
      }
    };
  }

  describeRecord(): string {
    return `record ${this.lines} after position ${this.start}`;
  }
}
