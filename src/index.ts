export type { ImportRecord, Mapper, Mutation } from './cells/mapper';
export type { AllowLists } from './allow-lists';
export type { SettingsOptions } from './settings';
export { HBaseBulkLoadPlugin, type HBaseBulkLoadPluginOptions } from './worker/plugin';
