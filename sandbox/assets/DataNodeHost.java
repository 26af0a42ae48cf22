import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.net.StandardSocketFactory;

/**
 * Runs a DataNode whose connections come from its own loopback address, because a NameNode knows
 * a DataNode by the address that it calls from. It runs from source.
 */
public final class DataNodeHost {
  public static void main(String[] args) {
    // Hadoop looks for the factory with this loader.
    Thread.currentThread().setContextClassLoader(DataNodeHost.class.getClassLoader());
    DataNode.main(args);
  }

  public static final class Sockets extends StandardSocketFactory {
    @Override
    public Socket createSocket() throws IOException {
      Socket socket = super.createSocket();
      socket.bind(new InetSocketAddress(System.getProperty("sandbox.address"), 0));
      return socket;
    }
  }
}
