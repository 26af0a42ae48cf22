export { resolveClassPath } from './class-path';
export type { Daemon } from './daemons';
export { clientJvmFlags } from './jvm-flags';
export type { Mode } from './mode';
export { Sandbox } from './sandbox';
