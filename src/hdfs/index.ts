export { FileSystems, locateLocal, type Location } from './file-systems';
export { Hdfs, type HdfsOptions } from './hdfs';
export { LocalFileSystem } from './local';
export type { Access, FileSink, FileStatus, ReadableFileSystem, WritableFileSystem } from './types';
