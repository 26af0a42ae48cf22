import { Option } from 'commander';
import { DEFAULT_TASK_QUEUE } from '../../contract/names';
import {
  collect,
  collectPairs,
  confOption,
  defineOption,
  logLevelOption,
  mappersOption,
  positiveInteger,
  temporalOptions,
} from './options';

export const workerOptions = (): Option[] => [
  new Option('--task-queue <name>', 'task queue to serve').default(DEFAULT_TASK_QUEUE),
  new Option(
    '--cluster <name=dir>',
    'serve a named cluster from its site files; repeatable',
  ).argParser(collectPairs),
  new Option(
    '--allow-table <name>',
    'load only these tables, or NAMESPACE:*; repeatable',
  ).argParser(collect),
  new Option(
    '--allow-source <dir>',
    'take paths only below these directories; repeatable',
  ).argParser(collect),
  new Option(
    '--allow-host <host>',
    'let paths name this NameNode, which the site files lack; repeatable',
  ).argParser(collect),
  new Option('--slots <n>', 'most activities at once, over all loads')
    .argParser(positiveInteger)
    .default(16),
  new Option('--metrics <ip:port>', 'serve Prometheus metrics at /metrics on this address'),
  new Option('--health <ip:port>', 'answer health checks at /health on this address'),
  mappersOption(),
  confOption(),
  defineOption(),
  ...temporalOptions(),
  logLevelOption('info'),
];
