import { loadSync, Reader } from 'protobufjs';
import { packagePath } from '../../package-path';
import { parsing, tooManyParts } from '../binary/damage';

const root = loadSync(packagePath('proto/orc.proto'));
/** Stripes, types or streams in one message. */
const MAX_PARTS = 1_000_000;

export interface OrcType {
  kind: number;
  subtypes: number[];
  fieldNames: string[];
  precision: number;
  scale: number;
  attributes: { key: string; value: string }[];
}

export interface Messages {
  PostScript: {
    footerLength: number;
    compression: number;
    compressionBlockSize: number;
    version: number[];
  };
  Footer: {
    stripes: Record<
      'offset' | 'indexLength' | 'dataLength' | 'footerLength' | 'numberOfRows',
      number
    >[];
    types: OrcType[];
    numberOfRows: number;
    writer: number;
    encryption: Buffer;
    calendar: number;
  };
  StripeFooter: {
    streams: { kind: number; column: number; length: number }[];
    columns: { kind: number; dictionarySize: number }[];
    writerTimezone: string;
  };
}

export function decode<Name extends keyof Messages>(name: Name, bytes: Buffer): Messages[Name] {
  const type = root.lookupType(name);
  const options = { longs: Number, defaults: true };
  return parsing('its metadata', () => {
    const fields = Reader.create(bytes);
    for (let parts = 0; fields.pos < fields.len; fields.skipType(fields.uint32() & 7)) {
      if (++parts > MAX_PARTS) throw tooManyParts();
    }
    return type.toObject(type.decode(bytes), options) as Messages[Name];
  });
}
