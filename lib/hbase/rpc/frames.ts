import { Reader, Writer } from 'protobufjs';
import { BulkLoadError, messageOf } from '../../errors';
import { messageType, type Messages } from './messages';

// The byte formats of ServerRpcConnection and ZKMetadata:
//
//   connection  "HBas" 0 auth | SASL, if any | int32 length | ConnectionHeader
//   request     int32 length | delimited RequestHeader | delimited parameter
//   response    int32 length | delimited ResponseHeader | delimited result, unless an exception
//   znode       0xFF | int32 n | n bytes | "PBUF" | message

const AUTH_CODES = { simple: 80, kerberos: 81 };
const PBUF = Buffer.from('PBUF');
const LENGTH_BYTES = 4;
/** Far above the largest reply we ask for, a page of hbase:meta. */
export const MAX_FRAME_BYTES = 64 * 1024 * 1024;

export function withLength(body: Uint8Array): Buffer {
  const frame = Buffer.allocUnsafe(LENGTH_BYTES + body.length);
  frame.writeInt32BE(body.length);
  frame.set(body, LENGTH_BYTES);
  return frame;
}

export function encodePreamble(method: keyof typeof AUTH_CODES): Buffer {
  return Buffer.from([...Buffer.from('HBas'), 0, AUTH_CODES[method]]);
}

/** @param user absent after Kerberos, where another name would mean acting on its behalf */
export function encodeHeader(user: string | undefined, serviceName: string): Buffer {
  const userInfo = user === undefined ? undefined : { effectiveUser: user };
  const header: Messages['ConnectionHeader'] = { userInfo, serviceName };
  return withLength(messageType('ConnectionHeader').encode(header).finish());
}

export function encodeRequest<N extends keyof Messages>(
  header: Messages['RequestHeader'],
  name: N,
  parameter: Messages[N],
): Buffer {
  const writer = Writer.create();
  writer.bytes(messageType('RequestHeader').encode(header).finish());
  writer.bytes(messageType(name).encode(parameter).finish());
  return withLength(writer.finish());
}

export function garbled(subject: string, reason: string, cause?: unknown): BulkLoadError {
  return new BulkLoadError('Unavailable', {
    subject,
    reason: `its answer is not HBase's protocol (${reason})`,
    remedy: 'Check the addresses and ports in hbase-site.xml.',
    cause,
  });
}

function decoding<T>(subject: string, decode: () => unknown): T {
  try {
    return decode() as T;
  } catch (error) {
    throw garbled(subject, messageOf(error), error);
  }
}

/** Reads the delimited messages of one frame in turn. */
export class Frame {
  private readonly reader: Reader;

  constructor(
    private readonly subject: string,
    readonly bytes: Buffer,
  ) {
    this.reader = Reader.create(bytes);
  }

  next<N extends keyof Messages>(name: N): Messages[N] {
    return decoding(this.subject, () => messageType(name).decode(this.reader.bytes()));
  }
}

/** Cuts a byte stream into frames, joining chunks only once a frame is whole. */
export class FrameSplitter {
  private chunks: Buffer[] = [];
  private heldBytes = 0;
  private neededBytes = LENGTH_BYTES;

  constructor(private readonly subject: string) {}

  push(chunk: Buffer): Frame[] {
    this.chunks.push(chunk);
    this.heldBytes += chunk.length;
    if (this.heldBytes < this.neededBytes) return [];

    const frames: Frame[] = [];
    let rest = Buffer.concat(this.chunks);
    for (;;) {
      this.neededBytes = LENGTH_BYTES + (rest.length < LENGTH_BYTES ? 0 : this.lengthOf(rest));
      if (rest.length < this.neededBytes) break;
      frames.push(new Frame(this.subject, rest.subarray(LENGTH_BYTES, this.neededBytes)));
      rest = rest.subarray(this.neededBytes);
    }
    this.chunks = [rest];
    this.heldBytes = rest.length;
    return frames;
  }

  private lengthOf(bytes: Buffer): number {
    const length = bytes.readInt32BE();
    if (length <= 0 || length > MAX_FRAME_BYTES) {
      throw garbled(this.subject, `a frame of ${length} bytes`);
    }
    return length;
  }
}

/** Decodes "PBUF" and a message, as stored in hbase:meta. */
export function decodeMarked<N extends keyof Messages>(
  subject: string,
  name: N,
  bytes: Buffer,
): Messages[N] {
  if (!bytes.subarray(0, PBUF.length).equals(PBUF)) throw garbled(subject, 'no PBUF marker');
  return decoding(subject, () => messageType(name).decode(bytes.subarray(PBUF.length)));
}

export function decodeZnode<N extends keyof Messages>(
  subject: string,
  name: N,
  bytes: Buffer,
): Messages[N] {
  const hasWriterId = bytes.length > LENGTH_BYTES && bytes[0] === 0xff;
  const start = hasWriterId ? 1 + LENGTH_BYTES + bytes.readUInt32BE(1) : 0;
  return decodeMarked(subject, name, bytes.subarray(start));
}
