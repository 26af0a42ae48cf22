// The public types of a mapper.

/** One record of an input. It is valid only during the call. */
export interface ImportRecord {
  /** The input's URI. */
  readonly file: string;
  /** As text, in which NULL is empty. Reading them makes the record a bad row unless they are UTF-8. */
  readonly fields: string[];
  /** The same, by the names in the header, the schema or `fields`. Empty without those. */
  readonly named: Record<string, string>;
  /** The same, as they are. */
  readonly bytes: Buffer[];
  /**
   * The named fields and the `name=value` directories above the file, each with its type: null, a
   * boolean, a number, a bigint for 64 bits, a string for text and for a decimal, a Buffer, a Date,
   * an array, a Map, or an object for a struct.
   */
  readonly values: Record<string, unknown>;
}

/** A put or a delete. Strings are stored as UTF-8. */
export interface Mutation {
  row: string | Uint8Array;
  family: string;
  /** @default empty */
  qualifier?: string | Uint8Array;
  /** For a put. @default empty */
  value?: string | Uint8Array;
  /**
   * `Delete` and `DeleteFamilyVersion` hide exactly their timestamp; `DeleteColumn` and
   * `DeleteFamily` hide it and all earlier ones.
   * @default 'Put'
   */
  type?: 'Put' | 'Delete' | 'DeleteColumn' | 'DeleteFamily' | 'DeleteFamilyVersion';
  /** In milliseconds. @default the import's */
  timestamp?: number | bigint;
  /** How long after its timestamp the cell expires. */
  ttlMs?: number | bigint;
}

/**
 * Says what a record does to the table. Throwing makes it a bad row. It may be called more than
 * once for a record, on any worker, and must give the same answer each time. One that takes more
 * than 10 seconds for a record is stopped.
 */
export type Mapper = ((record: ImportRecord) => Iterable<Mutation>) & {
  /** Files that were imported with another version, or with none, are imported again. */
  version?: string | number;
};
