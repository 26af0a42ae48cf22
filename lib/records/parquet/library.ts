// hyparquet decodes the footer, the pages' headers and delta encoding. Its own reader holds whole
// columns in memory and believes the sizes that a file claims, so the pages are read here.
import { lazily } from '../../hfile/codecs/codec';
import { damaged, tooManyParts } from '../binary/damage';

export type { ColumnMetaData, FileMetaData, SchemaElement, SchemaTree } from 'hyparquet' with {
  'resolution-mode': 'import',
};

const MAX_DEPTH = 32;
/** A footer has about 30 for each column of each row group. */
const MAX_PARTS = 5_000_000;
const [STOP, BYTE, DOUBLE, BINARY, LIST, STRUCT] = [0, 3, 7, 8, 9, 12];

export const loadLibrary = lazily(async () => {
  const [metadata, column, delta, convert, thrift] = await Promise.all([
    import('hyparquet/src/metadata.js'),
    import('hyparquet/src/column.js'),
    import('hyparquet/src/delta.js'),
    import('hyparquet/src/convert.js'),
    import('hyparquet/src/thrift.js'),
  ]);
  return { ...metadata, ...column, ...delta, ...convert, ...thrift };
});

export type Library = Awaited<ReturnType<typeof loadLibrary>>;

/**
 * Whether a whole structure of Thrift's compact protocol starts here. If so, the library can decode
 * it safely, as each list then has the elements that it claims.
 */
export function holdsThrift(bytes: Buffer, start: number): boolean {
  let [at, parts] = [start, 0];
  function varint(): number {
    let value = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 128) {
      if (scale > 2 ** 63) damaged('a number in its metadata is too long');
      byte = bytes[at++] ?? 0;
      value += (byte & 0x7f) * scale;
    }
    return value;
  }
  function skip(type: number, depth: number): void {
    if (depth > MAX_DEPTH) damaged('its metadata is nested too deeply');
    if (++parts > MAX_PARTS) throw tooManyParts();
    if (type === STRUCT) {
      for (let field; (field = bytes[at++] ?? STOP) !== STOP;) {
        if ((field & 15) === STOP) damaged('its metadata has an unknown type');
        if (field >> 4 === 0) varint();
        if ((field & 15) >= BYTE) skip(field & 15, depth + 1);
      }
    } else if (type === LIST) {
      const head = bytes[at++] ?? 0;
      let left = head >> 4 === 15 ? varint() : head >> 4;
      for (; left > 0 && at <= bytes.length; left--) skip(Math.max(BYTE, head & 15), depth + 1);
    } else if (type === BINARY) {
      const length = varint();
      at += length;
    } else if (type === BYTE || type === DOUBLE) at += type === BYTE ? 1 : 8;
    else if (type < DOUBLE) varint();
    else damaged('its metadata has an unknown type');
  }
  skip(STRUCT, 0);
  return at <= bytes.length;
}
