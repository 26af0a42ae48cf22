export type { ImportRecord, Mapper, Mutation } from './cells/mapper';
export type { AllowLists } from './load/allow-lists';
export type { SettingsOptions } from './settings';
export { HBaseBulkLoadPlugin, type HBaseBulkLoadPluginOptions } from './worker/plugin';
