import { lookup } from 'node:dns/promises';
import { within } from '../../deadline';
import { BulkLoadError, messageOf } from '../../errors';

const LOOKUP_TIMEOUT_MS = 20_000;

async function systemLookup(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

/** Tells whether two names are the same machine. */
export class Hosts {
  constructor(private readonly lookup = systemLookup) {}

  async same(a: string, b: string): Promise<boolean> {
    if (a === b) return true;
    const [ofA, ofB] = await Promise.all([this.addressesOf(a), this.addressesOf(b)]);
    return ofA.some((address) => ofB.includes(address));
  }

  async addressesOf(host: string): Promise<string[]> {
    try {
      return await within(LOOKUP_TIMEOUT_MS, this.lookup(host), () => {
        throw new Error(`no answer within ${LOOKUP_TIMEOUT_MS} ms`);
      });
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code === 'ENOTFOUND') return [];
      // A guess could take HBase's own HDFS for another, and give the same load a second name.
      throw new BulkLoadError('Unavailable', {
        subject: `host ${host}`,
        reason: `its address cannot be looked up (${messageOf(cause)})`,
        remedy: 'Check the name. A nameservice must be described in hdfs-site.xml.',
        cause,
      });
    }
  }
}
