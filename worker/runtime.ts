import { Runtime, type Logger, type LogLevel, type LogMetadata } from '@temporalio/worker';
import pino from 'pino';
import { cannotListen } from './health';

export type Level = Lowercase<LogLevel>;

/**
 * Sends Temporal's logs and ours to standard error through pino. Once per process.
 * @param metricsAddress where to serve Prometheus metrics
 */
export function installRuntime(level: Level, metricsAddress?: string): Logger {
  const log = pino(
    { level, serializers: { error: pino.stdSerializers.err }, redact: ['taskToken'] },
    pino.destination({ fd: 2, sync: true }),
  );
  const at =
    (method: Level) =>
    (message: string, meta: LogMetadata = {}): void =>
      log[method](meta, '%s', message);
  const logger: Logger = {
    log: (name, message, meta) => at(name.toLowerCase() as Level)(message, meta),
    trace: at('trace'),
    debug: at('debug'),
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
  };
  try {
    Runtime.install({
      logger,
      // The commands decide what a signal means.
      shutdownSignals: [],
      telemetryOptions: {
        logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} },
        ...(metricsAddress && { metrics: { prometheus: { bindAddress: metricsAddress } } }),
      },
    });
  } catch (cause) {
    if (!metricsAddress) throw cause;
    throw cannotListen(`--metrics ${metricsAddress}`, cause);
  }
  return logger;
}
