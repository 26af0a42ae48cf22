// A program: has the Temporal SDK download its server into the directory given as the argument.
// It runs apart from the command, because a process can set up the SDK's runtime only once.
import { Runtime } from '@temporalio/worker';
import sdk from '@temporalio/worker/lib/pkg';
import { messageOf } from '../../lib/errors';

async function download(downloadDir: string): Promise<void> {
  const runtime = Runtime.instance();
  // The SDK downloads only as part of starting a server. @temporalio/testing makes this same call,
  // but depending on it could install a second copy of the SDK's 150 MB native library.
  const server = await runtime.createEphemeralServer({
    type: 'dev-server',
    exe: {
      type: 'cached-download',
      downloadDir,
      version: 'default',
      ttl: 24 * 60 * 60_000,
      sdkName: 'sdk-typescript',
      sdkVersion: sdk.version,
    },
    namespace: 'default',
    ip: '127.0.0.1',
    port: null,
    ui: false,
    uiPort: null,
    dbFilename: null,
    log: { format: 'pretty', level: 'never' },
    extraArgs: ['--dynamic-config-value', 'frontend.enableServerVersionCheck=false'],
  });
  await runtime.shutdownEphemeralServer(server);
}

download(process.argv[2]!).catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
