export type { ImportRecord, Mapper, Mutation } from '../lib/mapping/mapper';
export type { AllowLists } from '../contract/allow-lists';
export type { SettingsOptions } from '../lib/settings';
export { HBaseBulkLoadPlugin, type HBaseBulkLoadPluginOptions } from './plugin';
