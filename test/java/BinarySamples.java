import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import net.jpountz.lz4.LZ4FrameOutputStream;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hbase.thirdparty.com.google.gson.JsonObject;
import org.xerial.snappy.SnappyFramedOutputStream;
import org.xerial.snappy.SnappyOutputStream;

/** Puts text into the format that `op` names, with that format's own writer. Replies in hex. */
public final class BinarySamples extends JsonLines {
  private final Configuration conf = new Configuration();

  public static void main(String[] args) throws Exception {
    new BinarySamples().serve();
  }

  @Override
  protected Object handle(String op, JsonObject args) throws Exception {
    String text = args.get("text").getAsString();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    switch (op) {
      case "sequence" -> writeSequenceFile(text, out);
      case "avro" -> writeAvro(text, out);
      default -> {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        try (OutputStream packed = open(op, out, bytes.length)) {
          packed.write(bytes);
          if (packed instanceof TarArchiveOutputStream tar) tar.closeArchiveEntry();
        }
      }
    }
    return toHex(out.toByteArray());
  }

  private OutputStream open(String format, OutputStream out, int sizeBytes) throws Exception {
    return switch (format) {
      case "zstd" -> new ZstdOutputStream(out);
      case "lz4-frame" -> new LZ4FrameOutputStream(out);
      case "snappy-frame" -> new SnappyFramedOutputStream(out);
      case "snappy-java" -> new SnappyOutputStream(out);
      case "zip" -> {
        ZipOutputStream zip = new ZipOutputStream(out);
        zip.putNextEntry(new ZipEntry("rows.tsv"));
        yield zip;
      }
      case "tar" -> {
        TarArchiveOutputStream tar = new TarArchiveOutputStream(out);
        TarArchiveEntry entry = new TarArchiveEntry("rows.tsv");
        entry.setSize(sizeBytes);
        tar.putArchiveEntry(entry);
        yield tar;
      }
      default -> new CompressionCodecFactory(conf).getCodecByName(format).createOutputStream(out);
    };
  }

  private void writeSequenceFile(String text, OutputStream out) throws Exception {
    try (SequenceFile.Writer writer =
        SequenceFile.createWriter(
            conf,
            SequenceFile.Writer.stream(new FSDataOutputStream(out, null)),
            SequenceFile.Writer.keyClass(LongWritable.class),
            SequenceFile.Writer.valueClass(Text.class))) {
      for (String line : text.split("\n")) writer.append(new LongWritable(0), new Text(line));
    }
  }

  private static void writeAvro(String text, OutputStream out) throws Exception {
    try (DataFileWriter<String> writer = new DataFileWriter<>(new GenericDatumWriter<String>())) {
      writer.create(Schema.create(Schema.Type.STRING), out);
      for (String line : text.split("\n")) writer.append(line);
    }
  }
}
