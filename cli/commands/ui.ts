import { setTimeout as sleep } from 'node:timers/promises';
import { acquireEmbeddedTemporal } from '../embedded';
import { EXIT, print, tell } from '../output/output';
import { watchForInterruption } from '../session/interruption';

const START_POLLS = 100;
const POLL_MS = 100;

export async function run(id: string | undefined): Promise<number> {
  const { happened } = watchForInterruption();
  const temporal = await acquireEmbeddedTemporal();
  await untilServing(temporal.uiUrl);
  const workflows = `${temporal.uiUrl}/namespaces/${temporal.namespace}/workflows`;
  print(id === undefined ? workflows : `${workflows}/${encodeURIComponent(id)}`);
  tell('This shows the loads run without a Temporal address. Press Ctrl-C to stop.');
  await happened.catch(() => temporal.release());
  return EXIT.ok;
}

/** The server starts its UI a moment after it takes calls. */
async function untilServing(url: string): Promise<void> {
  for (let poll = 0; poll < START_POLLS; poll++) {
    if (await fetch(url, { method: 'HEAD' }).catch(() => undefined)) return;
    await sleep(POLL_MS);
  }
}
