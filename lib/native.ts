import type * as Koffi from 'koffi' with { 'resolution-mode': 'import' };

/** The optional package that calls C libraries. Throws if it is not installed. */
export function loadKoffi(): typeof Koffi {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const koffi = require('koffi') as typeof Koffi;
  try {
    // Kerberos runs name look-ups and plug-ins on these, which expect a thread's usual stack.
    koffi.config({ async_stack_size: 2 * 1024 * 1024 });
  } catch {
    // A library has been loaded already, by us or by the host application, and that choice stands.
  }
  return koffi;
}
