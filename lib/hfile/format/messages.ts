import { loadSync, type IConversionOptions, type Root, type Type } from 'protobufjs';
import { messageOf } from '../../errors';
import { packagePath } from '../../package-path';
import { corrupt, type Place } from '../file-errors';

type MessageName = 'Trailer' | 'FileInfo' | 'TimeRange';

let root: Root | undefined;

function typeOf(name: MessageName): Type {
  root ??= loadSync(packagePath('proto/hfile.proto'));
  return root.lookupType(name);
}

/** Absent fields take their defaults; `longs` is the type that 64-bit fields become. */
export function decodeMessage<T>(
  name: MessageName,
  bytes: Buffer,
  place: Place,
  longs: IConversionOptions['longs'] = Number,
): T {
  const type = typeOf(name);
  try {
    return type.toObject(type.decode(bytes), { longs, defaults: true }) as T;
  } catch (error) {
    throw corrupt(place, `the ${name} message does not parse (${messageOf(error)})`, error);
  }
}

/** With its length in front. */
export function encodeMessage(name: MessageName, fields: object): Buffer {
  return Buffer.from(typeOf(name).encodeDelimited(fields).finish());
}
