// The functions of MIT's GSSAPI library (RFC 2744) that we call. It is loaded at first use.
import type * as Koffi from 'koffi' with { 'resolution-mode': 'import' };
import { BulkLoadError, messageOf } from '../errors';
import { loadKoffi } from '../native';

const LIBRARY = 'libgssapi_krb5.so.2';

/** Where the library puts a pointer that only it looks into. */
export type Handle = [unknown];
/** gss_buffer_desc */
export interface GssBuffer {
  length?: number;
  value?: unknown;
}

/** Each also takes a first parameter for the minor status, and returns the major one. */
const PARAMETERS = {
  gss_import_name: 'gss_buffer *, gss_oid *, _Out_ void **',
  gss_display_name: 'void *, _Out_ gss_buffer *, void *',
  gss_release_name: '_Inout_ void **',
  gss_acquire_cred_from:
    'void *, uint32_t, gss_oid_set *, int, gss_store *, _Out_ void **, void *, void *',
  gss_inquire_cred: 'void *, _Out_ void **, _Out_ uint32_t *, void *, void *',
  gss_release_cred: '_Inout_ void **',
  gss_init_sec_context:
    'void *, _Inout_ void **, void *, void *, uint32_t, uint32_t, void *, gss_buffer *, void *, _Out_ gss_buffer *, void *, void *',
  gss_delete_sec_context: '_Inout_ void **, void *',
  gss_wrap: 'void *, int, uint32_t, gss_buffer *, _Out_ int *, _Out_ gss_buffer *',
  gss_unwrap: 'void *, gss_buffer *, _Out_ gss_buffer *, _Out_ int *, void *',
  gss_release_buffer: 'gss_buffer *',
  gss_display_status: 'uint32_t, int, void *, _Inout_ uint32_t *, _Out_ gss_buffer *',
};
type Name = keyof typeof PARAMETERS;

interface NativeFunction {
  (...args: unknown[]): number;
  async(...args: unknown[]): void;
}

const ERROR_BITS = 0xffff0000;
const [GSS_CODE, MECH_CODE] = [1, 2];

/** What a call throws. `minor` is one of Kerberos's own error codes. */
export class GssError extends Error {
  constructor(
    readonly major: number,
    readonly minor: number,
  ) {
    super(describeStatus(major, minor));
  }
}

let loaded: { koffi: typeof Koffi; functions: Record<Name, NativeFunction> } | undefined;

function library(): NonNullable<typeof loaded> {
  if (loaded) return loaded;
  try {
    const koffi = loadKoffi();
    const native = koffi.load(LIBRARY);
    koffi.struct('gss_buffer', { length: 'size_t', value: 'void *' });
    koffi.struct('gss_oid', { length: 'uint32_t', elements: 'void *' });
    koffi.struct('gss_oid_set', { count: 'size_t', elements: 'gss_oid *' });
    koffi.struct('gss_store_entry', { key: 'const char *', value: 'const char *' });
    koffi.struct('gss_store', { count: 'uint32_t', elements: 'gss_store_entry *' });
    const functions = Object.entries(PARAMETERS).map(([name, parameters]) => [
      name,
      native.func(`uint32_t ${name}(_Out_ int32_t *, ${parameters})`),
    ]);
    return (loaded = {
      koffi,
      functions: Object.fromEntries(functions) as Record<Name, NativeFunction>,
    });
  } catch (cause) {
    throw new BulkLoadError('MissingTool', {
      subject: 'Kerberos',
      reason: `its library cannot be loaded (${messageOf(cause).split('\n')[0]})`,
      remedy: `Install ${LIBRARY} (libgssapi-krb5-2 or krb5-libs), and the optional npm package koffi.`,
      cause,
    });
  }
}

/** Returns the major status, unless it is an error. */
export function call(name: Name, ...args: unknown[]): number {
  const minor = [0];
  const major = library().functions[name](minor, ...args);
  if (major & ERROR_BITS) throw new GssError(major, minor[0]!);
  return major;
}

/** The same on another thread, for a call that may wait for the KDC. */
export function callAside(name: Name, ...args: unknown[]): Promise<number> {
  const minor = [0];
  return new Promise((resolve, reject) =>
    library().functions[name].async(minor, ...args, (error: Error | null, major: number) => {
      if (error ?? major & ERROR_BITS) reject(error ?? new GssError(major, minor[0]!));
      else resolve(major);
    }),
  );
}

export function bufferOf(value: Buffer): GssBuffer {
  return { length: value.length, value };
}

/** Copies a buffer that the library has filled, and frees it. */
export function take(buffer: GssBuffer): Buffer {
  if (!buffer.value) return Buffer.alloc(0);
  const bytes = library().koffi.decode(buffer.value, 'uint8_t', buffer.length!) as Uint8Array;
  call('gss_release_buffer', buffer);
  return Buffer.from(bytes);
}

function describeStatus(major: number, minor: number): string {
  const [code, kind] = minor === 0 ? [major, GSS_CODE] : [minor >>> 0, MECH_CODE];
  const text: GssBuffer = {};
  library().functions.gss_display_status([0], code, kind, null, [0], text);
  return take(text)
    .toString()
    .replace(/[.\0\s]+$/, '');
}
