/**
 * What the reader of a format is given, and what it gives. An import uses it in three steps, each
 * perhaps on another worker:
 *
 *   readHead     once for each file. What it returns is stored as JSON, and comes back in `open`.
 *   divide       once for each large file, to share it among tasks.
 *   openSlice    in each task, and again in each retry. It must give the same records every time.
 *
 * A reader throws `InvalidInput` from `readHead`, and `BadRows` for damage that it finds later.
 * For a binary format with a schema, `binary/typed-reader.ts` does all of that but the decoding.
 */
import type { Memory } from '../bytes/words';
import { BulkLoadError } from '../errors';
import type { ByteString } from '../values/byte-string';
import type { Field, Value } from '../values/types';

/** No reader of text gives a larger record, since whoever takes one keeps room for only this much. */
export const MAX_RECORD_BYTES = 32 * 1024 * 1024;
export const MAX_FIELDS = 65_536;
/** Of an open layout. A field that it does not name is still imported, only more slowly. */
export const MAX_OPEN_NAMES = 1000;

/** Says that a file is damaged, or of a kind that no option would have read. */
export class FileFault extends BulkLoadError {}

export interface FormatReader {
  /** `undefined` if the file has no rows. */
  readHead(
    file: InputBytes,
    firstBytes: Buffer,
    options: ReadOptions,
    needs: FieldNeeds,
  ): Promise<FileHead | undefined>;
  open(file: InputFile): FileReader;
}

/** A file as it is stored. */
export interface InputBytes {
  name: string;
  sizeBytes: number;
  /** Exactly `length` bytes, or an error. Leaving the loop releases the file or socket. */
  stream(offset: number, length: number): AsyncIterable<Buffer>;
}

/** An import's options of the same names. `readHead` refuses any that its format cannot honour. */
export interface ReadOptions {
  format: string;
  separator?: string;
  recordSeparator?: string;
  escape?: string;
  null?: string;
  /** As TextDecoder spells it. Absent for UTF-8. */
  encoding?: string;
  /** The fields must have names. */
  header?: boolean;
  skipLines?: number;
  maxBadRows?: number;
}

/** What the mapping needs of the fields, so that a reader can name the options that would fit. */
export interface FieldNeeds {
  /** It takes fields by their position, whatever their names. */
  isByPosition: boolean;
  /** The names that it asks for, unless it has code of its own or a list of columns. */
  names: string[] | undefined;
  problemIn(fieldCount: number, names: string[] | undefined): string | undefined;
  /** Whether these values are what it calls the fields. */
  looksLikeHeader(values: string[]): boolean;
}

export interface FileHead {
  /** Stored once for all files that have the same. A reader may add properties of its own. */
  layout: RecordLayout;
  /** Stored for each file. */
  framing: Framing;
  /** With their types. Text without a header has as many as most of its first rows. */
  fields: Field[];
  /** What a person should know or seldom means: a clause about the file, with any remedy. */
  doubt?: string;
}

export interface RecordLayout {
  format: string;
  separator?: number;
  /** Only for text that is more than fields between single bytes, on lines. */
  syntax?: TextSyntax;
  /** Of the fields, if the file names them. */
  names?: string[];
  /** The names are those of the first records, and other records may have more. */
  isOpen?: boolean;
}

export interface TextSyntax {
  /** In place of the layout's single byte. */
  separator?: ByteString;
  recordSeparator?: ByteString;
  escape?: number;
  null?: ByteString;
}

/** What lies around a file's records. */
export interface Framing {
  gzip?: boolean;
  /** Any other compression of the whole file. */
  codec?: string;
  encoding?: string;
  /** About how much room the records would take as text, if the format can tell. */
  textBytes?: number;
  /** The unpacked bytes and the lines that precede the records. */
  preambleBytes: number;
  preambleLines: number;
}

export interface InputFile extends InputBytes, Framing {
  layout: RecordLayout;
  /** How many fields a record should have, if that is known. */
  fieldCount?: number;
}

export interface FileReader {
  /** Absent for text, whose fields are all strings. */
  fields?(): Promise<Field[]>;
  /** The rising byte offsets that cut the file into slices of about this size. May be empty. */
  divide(sliceBytes: number): Promise<number[]>;
  /** @param wanted the indexes of the only fields that will be asked for */
  openSlice(range: SliceRange, wanted?: number[]): Promise<SliceReader>;
  /** How to make a file of rejected records that can be imported with the same options. */
  describeRejects(): Promise<{ name: string; preamble: Buffer; afterRecord: Buffer }>;
}

/** The records between two offsets. The reader says which side gets those that lie across one. */
export interface SliceRange {
  from: number;
  /** Absent for the rest of the file. */
  to?: number;
  /** The position of the first record, if that is known. A file's first is at `preambleBytes`. */
  start?: number;
}

/**
 * Positions are in the reader's own unit, such as bytes or rows. It may guess `start`: unless that
 * is the `end` of the slice before, the slice is opened again with the right one.
 */
export interface SliceReader {
  readonly start: number;
  /** The position after the records so far, and how many lines they take. */
  readonly end: number;
  readonly lines: number;
  /**
   * Take all of a batch before the next. Leaving the loop releases the file.
   * @param leastBytes how much a batch should hold, if so much is left
   */
  batches(leastBytes: number): AsyncIterable<Batch>;
  /** During a batch, names its record for a person who does not know how many precede the slice. */
  describeRecord(): string;
}

/** The records that are at hand without waiting. */
export interface Batch {
  /** One object, which is pointed at record after record. */
  readonly record: InputRecord;
  /** False when none is left. */
  next(): boolean;
}

/** All that the mapping sees of a record. */
export interface RecordFields {
  readonly fieldCount: number;
  /** Of the field's type. NULL past the last field. */
  value(index: number): Value;
  /**
   * A binary format has these two for its wanted fields of the types string and binary. They are
   * much faster than `value`. The length of NULL is -1, and it cannot be copied.
   */
  bytesLength?(index: number): number;
  /** Returns where the copy ends. */
  copyBytes?(index: number, to: Memory, at: number): number;
  /** In an open layout: the fields that it does not name, which have the type `json`. */
  otherFields?(): [name: ByteString, value: Value][];
}

/** A record of a layout with a `separator` and no `syntax`, whose fields can be copied as they are. */
export interface PlainFields extends RecordFields {
  fieldLength(index: number): number;
  /** Returns where the copy ends. */
  copyField(index: number, to: DataView, at: number): number;
  /** May share the reader's memory. */
  field(index: number): Buffer;
}

export interface InputRecord extends RecordFields {
  /** How many lines of the slice precede it (0 for the first), and the next. Or else records. */
  readonly line: number;
  readonly nextLine: number;
  /** Why it is not well-formed. */
  readonly problem: string | undefined;
  /** The problem hides where it ends, so reading cannot go on. */
  readonly isFatal: boolean;
  /**
   * As it goes into a file of rejected records. A reader that has left fields out gives a function
   * that reads them. Those are called one after another, in the order of their records.
   */
  raw(): Buffer | (() => Promise<Buffer>);
}
