<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars of a Master and RegionServers of the version in -Dhbase.build. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>temporal-hbase-bulkload</groupId>
  <artifactId>other-hbase</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <!-- First on the class path, so that every version logs alike. -->
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-reload4j</artifactId>
      <version>1.7.36</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-server</artifactId>
      <version>${hbase.build}</version>
    </dependency>
    <dependency>
      <groupId>org.lz4</groupId>
      <artifactId>lz4-java</artifactId>
      <version>1.8.0</version>
    </dependency>
  </dependencies>
</project>
