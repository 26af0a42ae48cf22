import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.util.Bytes;

/** A table's schema as it crosses JSON, in both directions. */
final class TableSpec {
  String table;
  List<Family> families;
  List<String> splitKeys = List.of();
  boolean compaction;
  Map<String, String> attributes = Map.of();

  static final class Family {
    String name;
    Compression.Algorithm compression = Compression.Algorithm.NONE;
    DataBlockEncoding encoding = DataBlockEncoding.NONE;
    BloomType bloom = BloomType.ROW;
    int maxVersions = 1;
    boolean replicated;
    /** Only for creating. */
    Integer blockSize;
    /** Only for creating. */
    Map<String, String> attributes;

    static Family of(ColumnFamilyDescriptor descriptor) {
      Family family = new Family();
      family.name = descriptor.getNameAsString();
      family.compression = descriptor.getCompressionType();
      family.encoding = descriptor.getDataBlockEncoding();
      family.bloom = descriptor.getBloomFilterType();
      family.maxVersions = descriptor.getMaxVersions();
      family.replicated = descriptor.getScope() > 0;
      return family;
    }

    ColumnFamilyDescriptor toDescriptor() {
      ColumnFamilyDescriptorBuilder builder = ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(name));
      if (attributes != null) attributes.forEach(builder::setValue);
      return builder
          .setCompressionType(compression)
          .setDataBlockEncoding(encoding)
          .setBloomFilterType(bloom)
          .setBlocksize(blockSize == null ? HConstants.DEFAULT_BLOCKSIZE : blockSize)
          .setMaxVersions(maxVersions)
          .setScope(replicated ? 1 : 0)
          .build();
    }
  }

  TableDescriptor toDescriptor() {
    TableDescriptorBuilder builder =
        TableDescriptorBuilder.newBuilder(TableName.valueOf(table)).setCompactionEnabled(compaction);
    families.forEach(family -> builder.setColumnFamily(family.toDescriptor()));
    attributes.forEach(builder::setValue);
    return builder.build();
  }
}
