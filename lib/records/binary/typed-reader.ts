// What the binary formats with a schema have in common. Each of them only decodes rows.
import { posix } from 'node:path';
import { copyWords, type Memory } from '../../bytes/words';
import { invalidInput } from '../../errors';
import { putByteString, toBuffer, type ByteString } from '../../values/byte-string';
import { jsonOf } from '../../values/format';
import type { Field, Value } from '../../values/types';
import { FIELDS_KEY } from '../formats';
import { refuseOptions, TEXT_OPTIONS } from '../text-options';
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
import { valueAt, type Column } from './column';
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
  /** Names the record that has this number in the slice, counting from 1. */
  describe(record: number): string;
}

export interface Rows {
  count: number;
  /** By the index of the field. Only the wanted ones need be there. */
  columns: Column[];
  /** All the fields of a row. It is asked for rising rows. */
  whole(row: number): Value[] | Promise<Value[]>;
}

const MAX_DEPTH = 100;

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
        throw invalidInput(
          file.name,
          `it is not ${title}`,
          'Leave out --format, or name the right one.',
        );
      }
      refuseOptions(file.name, title, options, TEXT_OPTIONS);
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
  private columns: Column[] = [];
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
        [this.rows, this.columns, this.row] = [rows, rows.columns, -1];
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
    const column = this.columns[index];
    return column === undefined ? null : valueAt(column, this.row);
  }

  bytesLength(index: number): number {
    const column = this.columns[index]!;
    if (!Array.isArray(column)) return column.lengths[this.row]!;
    return (column[this.row] as ByteString | null)?.length ?? -1;
  }

  copyBytes(index: number, to: Memory, at: number): number {
    const { row } = this;
    const column = this.columns[index]!;
    if (Array.isArray(column)) return putByteString(to.bytes, at, column[row] as ByteString);
    const length = column.lengths[row]!;
    copyWords(column.page.words, column.starts[row]!, length, to.words, at);
    return at + length;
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
    return this.slice.describe(this.lines);
  }
}
